# The target axle-bench-peers exists only where nvcc does, and is built only when it is asked for.
# It calls nvcc itself, since enabling CMake's CUDA language would make every build depend on it.

set(AXLE_BENCH_ARCH sm_90 CACHE STRING "The GPU that the benchmark's peers are compiled for")
find_program(AXLE_NVCC nvcc HINTS ${cuda_roots} PATH_SUFFIXES bin)
if(NOT AXLE_NVCC)
  return()
endif()

set(nvcc ${AXLE_NVCC} -arch=${AXLE_BENCH_ARCH})
set(objects)
foreach(name Cub CubFastMath CubSorting Library Thrust)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cu)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${nvcc} -O3 -std=c++17 $<$<STREQUAL:${name},CubFastMath>:--use_fast_math>
            -Xcompiler=-fPIC,-fvisibility=hidden -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Compiling the peers in ${name}.cu"
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND objects ${object})
endforeach()

set(library ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libaxle-bench-peers.so)
add_custom_command(
  OUTPUT ${library}
  COMMAND ${nvcc} -shared ${objects} -o ${library}
  DEPENDS ${objects}
  VERBATIM)
add_custom_target(axle-bench-peers DEPENDS ${library})
