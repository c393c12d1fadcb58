# Programs link this one archive, so it holds the format's code too, and no LLVM.
add_library(axle-runtime STATIC
  Allocations.cpp ArrayEntries.cpp Capture.cpp Chooser.cpp ChooserAlongAxis.cpp CpuGraph.cpp
  CpuLaunch.cpp Describe.cpp Device.cpp DeviceCopy.cpp DeviceEntries.cpp Driver.cpp Eager.cpp
  EventEntries.cpp Faults.cpp ForeignFile.cpp ForeignModule.cpp GpuLaunch.cpp Graph.cpp
  HostArrays.cpp IndexSpace.cpp Kernel.cpp LaunchEntry.cpp Loader.cpp ModuleEntries.cpp Nvtx.cpp
  Origin.cpp Overlap.cpp Preconditions.cpp Profile.cpp Region.cpp Resources.cpp Session.cpp
  Signature.cpp Stream.cpp StreamEntries.cpp Strides.cpp Transfer.cpp Watchdog.cpp
  $<TARGET_OBJECTS:axle-format-objects>)
set_target_properties(axle-runtime PROPERTIES OUTPUT_NAME axle EXPORT_NAME static_runtime)
# With its symbols visible, shared libraries that each hold a copy all end up using the first.
target_compile_options(axle-runtime PRIVATE -O2 -fno-semantic-interposition -fvisibility=default)
set_target_properties(axle-runtime PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(axle-runtime SYSTEM PRIVATE ${AXLE_CUDA_INCLUDE_DIR})

# The simulated device runs a kernel's IR.
_axle_compile_kernels(axle-runtime CopyKernels.cpp $<$<BOOL:${AXLE_BUILD_TESTS}>:--embed-ir>)

# For plug-ins, which cannot see each other's symbols. Its state is never torn down, so it stays
# loaded. Any minor release may change the entry points in axle::detail.
add_library(axle-shared-runtime SHARED
  $<TARGET_OBJECTS:axle-runtime> $<TARGET_OBJECTS:axle-format-objects>)
add_dependencies(axle-shared-runtime axle-runtime)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" interface ${AXLE_VERSION})
set_target_properties(axle-shared-runtime PROPERTIES
  OUTPUT_NAME axle-shared EXPORT_NAME shared_runtime VERSION ${AXLE_VERSION} SOVERSION ${interface})
target_link_options(axle-shared-runtime PRIVATE LINKER:-z,nodelete)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT AXLE_INSTALL)
  set_target_properties(axle-shared-runtime PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# As with an installed Axle, a parent's warnings do not apply to the headers.
set(system SYSTEM)
if(PROJECT_IS_TOP_LEVEL)
  set(system "")
endif()
foreach(library axle-runtime axle-shared-runtime)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} ${system} PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

if(AXLE_SHARED_RUNTIME)
  add_library(Axle::runtime ALIAS axle-shared-runtime)
else()
  add_library(Axle::runtime ALIAS axle-runtime)
endif()
