add_executable(axlec axlec.cpp)
add_executable(Axle::axlec ALIAS axlec)
target_link_libraries(axlec PRIVATE axle-driver)
