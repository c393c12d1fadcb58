add_executable(axle-bench Main.cpp Shapes.cpp Timer.cpp)
axle_add_kernels(axle-bench SOURCES AxisWorkloads.cpp Samples.cpp Workloads.cpp)
target_link_libraries(axle-bench PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(axle-bench PRIVATE -O2)
