# For the runtime's own sources, and the tests and tools that look inside it.
add_library(axle-runtime-headers INTERFACE)
target_include_directories(axle-runtime-headers INTERFACE . ../lib)
target_include_directories(axle-runtime-headers SYSTEM INTERFACE ${AXLE_CUDA_INCLUDE_DIR})

# Programs link this one archive, so it holds the format's code too, and no LLVM.
add_library(axle-runtime STATIC
    Api/ArrayEntries.cpp Api/Describe.cpp Api/DeviceEntries.cpp Api/EventEntries.cpp
    Api/FileEntries.cpp Api/GlEntries.cpp Api/LambdaEntry.cpp Api/LaunchEntry.cpp
    Api/ModuleEntries.cpp Api/PrintEntry.cpp Api/ShardEntries.cpp Api/ShardedLaunchEntry.cpp
    Api/StreamEntries.cpp Api/TextureEntries.cpp
    Choice/ByProgram.cpp Choice/Chooser.cpp
    CInterface/Launch.cpp CInterface/Module.cpp CInterface/Streams.cpp
    Control/HostWalk.cpp Control/Recording.cpp Control/Rehearsal.cpp Control/StepTraits.cpp
    Control/Variables.cpp
    Cpu/Blocks.cpp Cpu/Cores.cpp Cpu/MachineCode.cpp Cpu/Pool.cpp Cpu/Runner.cpp Cpu/Sort.cpp
    Cpu/Workspace.cpp
    Cuda/Allocations.cpp Cuda/CudaApi.cpp Cuda/Device.cpp Cuda/ForeignCaptures.cpp Cuda/Graph.cpp
    Cuda/Grid.cpp Cuda/Loader.cpp Cuda/PinnedPieces.cpp Cuda/Resources.cpp Cuda/Session.cpp
    Cuda/Stream.cpp
    Errors/Faults.cpp Errors/Origin.cpp
    Files/Conversion.cpp Files/File.cpp Files/NpyHeader.cpp
    Format1/Chooser.cpp Format1/ChooserAlongAxis.cpp Format1/IndexSpace.cpp Format1/Load.cpp
    Launch/BlockRunner.cpp Launch/CpuGraph.cpp Launch/CpuLaunch.cpp Launch/DeviceCopy.cpp
    Launch/ForeignFile.cpp Launch/ForeignModule.cpp Launch/GpuLaunch.cpp Launch/Images.cpp
    Launch/Kernel.cpp Launch/StagedCopy.cpp Launch/StepRunner.cpp Launch/Transfer.cpp
    Launch/Watchdog.cpp
    Memory/HostArrays.cpp Memory/Overlap.cpp Memory/Region.cpp Memory/Strides.cpp
    Profile/Nvtx.cpp Profile/Profile.cpp
    Ranks/Agreement.cpp Ranks/Exchange.cpp Ranks/MpiLink.cpp Ranks/NcclLink.cpp Ranks/Partition.cpp
    Ranks/SameLaunch.cpp Ranks/Schedule.cpp Ranks/SharedRun.cpp
    Reference/Eager.cpp Reference/Launch.cpp Reference/Sort.cpp
    Rules/Buffers.cpp Rules/Capture.cpp Rules/Preconditions.cpp Rules/Signature.cpp
    $<TARGET_OBJECTS:axle-format-objects>)
set_target_properties(axle-runtime PROPERTIES OUTPUT_NAME axle EXPORT_NAME static_runtime)
# With its symbols visible, shared libraries that each hold a copy all end up using the first.
target_compile_options(axle-runtime PRIVATE -O2 -fno-semantic-interposition -fvisibility=default)
set_target_properties(axle-runtime PROPERTIES CXX_VISIBILITY_PRESET default)
target_link_libraries(axle-runtime PRIVATE $<BUILD_INTERFACE:axle-runtime-headers>)

# The simulated device runs a kernel's IR.
_axle_compile_kernels(axle-runtime Launch/CopyKernels.cpp
                      "--no-cpu;$<$<BOOL:${AXLE_BUILD_TESTS}>:--embed-ir>")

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
