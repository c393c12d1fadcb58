add_library(axle-simulator SHARED
  Driver.cpp DriverConditions.cpp DriverDevice.cpp DriverGl.cpp DriverGraphs.cpp DriverKernels.cpp
  DriverLinker.cpp DriverMemory.cpp DriverStreams.cpp DriverTextures.cpp
  Fiber.cpp GlobalMemory.cpp Heap.cpp HostMath.cpp InjectedFaults.cpp Lowering.cpp Module.cpp
  Primitives.cpp Scheduler.cpp Settings.cpp SharedMemory.cpp Streams.cpp)
target_link_libraries(axle-simulator PRIVATE
  axle-llvm axle-cuda-header Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(axle-simulator PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/runtime)
# Optimised in every configuration, since each access of a kernel passes through here. Sanitizers
# and shadow stacks cannot follow a fiber switch.
target_compile_options(axle-simulator PRIVATE
  -O2 -fno-semantic-interposition -fno-sanitize=all -fcf-protection=none)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(axle-simulator PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(axle-simulator PROPERTIES LINK_DEPENDS ${exports})

add_executable(axle-simulator-test
  SelfTest/DriverTests.cpp SelfTest/FaultTests.cpp SelfTest/Harness.cpp SelfTest/KernelTests.cpp)
target_link_libraries(axle-simulator-test PRIVATE
  axle-simulator axle-llvm axle-cuda-header Threads::Threads)
