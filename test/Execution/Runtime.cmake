# The programs that test the runtime on a real GPU too, and the files that they load. Adds to
# `programs`, and sets `data` to the folder of those files.

foreach(name graphs guest streams stress watchdog)
  add_execution_test(${name} ${name}.cpp)
endforeach()
add_execution_test(loops Loops.cpp)
add_execution_test(profiling profiling.cpp --cubin -g --arch=sm_75,sm_80,sm_90)
add_executable(execution-c-interface CInterface.cpp)
add_executable(execution-host-arrays HostArrays.cpp)
add_executable(execution-modules modules.cpp)
add_executable(execution-npy-files NpyFiles.cpp)
add_executable(execution-stored stored.cpp)
add_executable(execution-stored-order StoredOrder.cpp)
add_executable(execution-stored-two StoredTwo.cpp)
add_executable(execution-textures Textures.cpp)
set(runtime_programs c-interface graphs guest host-arrays loops modules npy-files profiling stored
                     stored-order stored-two streams stress textures watchdog)

set(data ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test-data)
set(inputs ${CMAKE_CURRENT_SOURCE_DIR}/Inputs)
set(data_files ${data}/plugin.axm ${data}/for-c.axm ${data}/foreign.ptx ${data}/foreign.cubin)
file(MAKE_DIRECTORY ${data})
foreach(archive stored-1 stored-1-folds stored-2)
  file(ARCHIVE_EXTRACT INPUT ${inputs}/${archive}.tar.xz DESTINATION ${data})
endforeach()

function(add_test_module name source)
  add_custom_command(OUTPUT ${data}/${name}.axm
    COMMAND Axle::axlec --emit=module --embed-ir -MD -MF ${name}.d ${inputs}/${source}
            -o ${data}/${name}.axm
    DEPENDS ${inputs}/${source} Axle::axlec DEPFILE ${name}.d VERBATIM)
endfunction()
add_test_module(plugin Plugin.cpp)
add_test_module(for-c ForC.cpp)

# The simulated device runs the IR in the PTX's last line.
add_custom_command(OUTPUT ${data}/foreign.ptx ${data}/foreign.cubin
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llc -mcpu=sm_75 ${inputs}/foreign.ll -o ${data}/foreign.ptx
  COMMAND ${AXLE_PTXAS} -arch=sm_90 ${data}/foreign.ptx -o ${data}/foreign.cubin
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-as ${inputs}/foreign.ll -o foreign.bc
  COMMAND sh -c "echo // axle-ir: `base64 -w0 foreign.bc` >> \"$0\"" ${data}/foreign.ptx
  DEPENDS ${inputs}/foreign.ll VERBATIM)

find_program(AXLE_NVCC nvcc HINTS ${cuda_roots} PATH_SUFFIXES bin)
find_library(AXLE_DEVICE_RUNTIME libcudadevrt.a HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib)
find_path(AXLE_CUDA_CRT crt/host_config.h HINTS ${AXLE_CUDA_INCLUDE_DIR})
if(AXLE_NVCC AND AXLE_DEVICE_RUNTIME AND AXLE_CUDA_CRT)
  add_custom_command(OUTPUT ${data}/nested.ptx ${data}/nested.cubin
    COMMAND ${AXLE_NVCC} -rdc=true -arch=sm_75 -ptx ${inputs}/Nested.cu -o ${data}/nested.ptx
    COMMAND ${AXLE_PTXAS} -c -arch=sm_90 ${data}/nested.ptx -o ${data}/nested.cubin
    COMMAND ${CMAKE_COMMAND} -E copy ${AXLE_DEVICE_RUNTIME} ${data}/lib64/libcudadevrt.a
    DEPENDS ${inputs}/Nested.cu VERBATIM)
  add_executable(execution-nested nested.cpp ${data}/nested.ptx)
  list(APPEND runtime_programs nested)
else()
  message(STATUS "nvcc or libcudadevrt.a was not found, so the test of child kernels is left out")
endif()

add_custom_target(execution-data DEPENDS ${data_files})
add_dependencies(execution-c-interface execution-data)
add_dependencies(execution-modules execution-data)
add_dependencies(execution-textures execution-data)

find_path(AXLE_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${AXLE_CUDA_INCLUDE_DIR})
if(AXLE_NVTX_INCLUDE_DIR)
  add_library(nvtx-tool MODULE Inputs/NvtxTool.cpp)
  target_include_directories(nvtx-tool SYSTEM PRIVATE ${AXLE_NVTX_INCLUDE_DIR})
  set_target_properties(nvtx-tool PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${data})
  target_compile_definitions(execution-profiling PRIVATE HAS_NVTX_TOOL)
  add_dependencies(execution-profiling nvtx-tool)
else()
  message(STATUS "NVTX's header was not found, so the test of its ranges is left out")
endif()

foreach(name IN LISTS runtime_programs)
  target_link_libraries(execution-${name} PRIVATE execution-check)
endforeach()
list(APPEND programs ${runtime_programs})

# ThreadSanitizer needs its own build of the runtime, which is quickest as one file. The linker then
# takes only the copy kernels and the format from the archive.
get_target_property(runtime_sources axle-runtime SOURCES)
list(FILTER runtime_sources EXCLUDE REGEX "^[$/]") # those, which are objects or generated
list(TRANSFORM runtime_sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
add_library(runtime-tsan OBJECT ${runtime_sources})
set_target_properties(runtime-tsan PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(runtime-tsan PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(runtime-tsan PUBLIC -fsanitize=thread -O0 -g1)
target_link_options(runtime-tsan PUBLIC -fsanitize=thread)
target_link_libraries(runtime-tsan PRIVATE axle-runtime-headers)
add_execution_test(stress-tsan stress.cpp)
target_link_libraries(execution-stress-tsan PRIVATE runtime-tsan axle-cuda-header)
