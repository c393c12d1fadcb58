find_package(Threads REQUIRED)

# Programs link this one archive, so it holds the format's code too, and no LLVM.
add_library(axle-runtime STATIC
  Allocations.cpp ArrayEntries.cpp Capture.cpp Chooser.cpp ChooserAlongAxis.cpp CpuGraph.cpp
  CpuLaunch.cpp Describe.cpp Device.cpp DeviceCopy.cpp DeviceEntries.cpp Driver.cpp Eager.cpp
  EventEntries.cpp Faults.cpp ForeignFile.cpp ForeignModule.cpp GpuLaunch.cpp Graph.cpp
  HostArrays.cpp IndexSpace.cpp Kernel.cpp LaunchEntry.cpp Loader.cpp ModuleEntries.cpp Nvtx.cpp
  Origin.cpp Overlap.cpp Preconditions.cpp Profile.cpp Region.cpp Resources.cpp Session.cpp
  Signature.cpp Stream.cpp StreamEntries.cpp Strides.cpp Transfer.cpp Watchdog.cpp
  $<TARGET_OBJECTS:axle-format-objects>)
add_library(Axle::runtime ALIAS axle-runtime)
set_target_properties(axle-runtime PROPERTIES OUTPUT_NAME axle EXPORT_NAME runtime)

# The simulated device runs a kernel's IR.
axle_add_kernels(axle-runtime SOURCES CopyKernels.cpp FLAGS $<$<BOOL:${AXLE_BUILD_TESTS}>:--embed-ir>)

target_compile_features(axle-runtime PUBLIC cxx_std_20)
target_compile_options(axle-runtime PRIVATE -O2 -fno-semantic-interposition)
target_include_directories(axle-runtime PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(axle-runtime SYSTEM PRIVATE ${AXLE_CUDA_INCLUDE_DIR})
target_link_libraries(axle-runtime PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
