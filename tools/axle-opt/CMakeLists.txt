add_executable(axle-opt Main.cpp)
target_link_libraries(axle-opt PRIVATE axle-transforms axle-plan)
