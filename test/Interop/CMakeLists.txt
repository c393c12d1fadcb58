find_path(AXLE_DLPACK_INCLUDE_DIR dlpack/dlpack.h DOC "Holds dlpack/dlpack.h, from version 1.0")
find_program(AXLE_NVCC nvcc HINTS ${cuda_roots} PATH_SUFFIXES bin)
find_library(AXLE_CUDART libcudart_static.a HINTS ${cuda_roots} PATH_SUFFIXES lib64 lib)
find_path(AXLE_THRUST thrust/device_vector.h HINTS ${AXLE_CUDA_INCLUDE_DIR} PATH_SUFFIXES cccl)

set(versioned "")
if(AXLE_DLPACK_INCLUDE_DIR)
  file(STRINGS ${AXLE_DLPACK_INCLUDE_DIR}/dlpack/dlpack.h versioned REGEX "DLPACK_MAJOR_VERSION")
endif()

# Adds the tests that only a GPU can run to the folder of axle-gpu-tests. Nothing else builds them.
add_custom_target(axle-gpu-interop-tests)
add_dependencies(axle-gpu-interop-tests axle-gpu-tests)
function(gather file name)
  add_custom_command(TARGET axle-gpu-interop-tests POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${file} ${PROJECT_BINARY_DIR}/gpu-tests/${name})
endfunction()

add_executable(interop-npy Inputs/Npy.cpp)
target_link_libraries(interop-npy PRIVATE Axle::runtime)

find_package(OpenGL COMPONENTS EGL OpenGL)
if(OpenGL_EGL_FOUND)
  add_executable(interop-gl)
  axle_add_kernels(interop-gl SOURCES GlBuffers.cpp FLAGS --embed-ir)
  target_include_directories(interop-gl PRIVATE ../Execution)
  target_link_libraries(interop-gl PRIVATE execution-check OpenGL::EGL OpenGL::OpenGL)
  add_dependencies(axle-gpu-interop-tests interop-gl)
  gather($<TARGET_FILE:interop-gl> execution-gl)
else()
  message(STATUS "EGL was not found, so the test of OpenGL's buffers is left out")
endif()

find_package(PkgConfig)
pkg_check_modules(openmpi IMPORTED_TARGET ompi-cxx)
pkg_check_modules(mpich IMPORTED_TARGET mpich)
function(add_mpi_test name source mpi)
  add_executable(interop-${name})
  axle_add_kernels(interop-${name} SOURCES ${source} FLAGS --embed-ir)
  target_include_directories(interop-${name} PRIVATE ../Execution)
  target_link_libraries(interop-${name} PRIVATE execution-check axle-runtime-headers PkgConfig::${mpi})
endfunction()
if(mpich_FOUND)
  add_mpi_test(mpich Shards.cpp mpich)
endif()
if(openmpi_FOUND)
  add_mpi_test(openmpi Shards.cpp openmpi)
  add_mpi_test(sharded-kernels ShardedKernels.cpp openmpi)
  add_mpi_test(sharded-launches ShardedLaunches.cpp openmpi)
  foreach(name sharded-kernels sharded-launches)
    add_dependencies(axle-gpu-interop-tests interop-${name})
    gather($<TARGET_FILE:interop-${name}> ${name})
  endforeach()

  add_library(interop-nccl MODULE Inputs/Nccl.cpp)
  set_target_properties(interop-nccl PROPERTIES CXX_VISIBILITY_PRESET default)
  target_link_libraries(interop-nccl PRIVATE axle-cuda-header PkgConfig::openmpi ${CMAKE_DL_LIBS})
endif()
set(mpi_directory ${openmpi_INCLUDEDIR} PARENT_SCOPE)

if(versioned)
  add_library(interop-dlpack-header INTERFACE)
  target_include_directories(interop-dlpack-header SYSTEM INTERFACE ${AXLE_DLPACK_INCLUDE_DIR})
  set(dlpack_directory ${AXLE_DLPACK_INCLUDE_DIR} PARENT_SCOPE)

  add_executable(interop-dlpack)
  axle_add_kernels(interop-dlpack SOURCES dlpack.cpp FLAGS --embed-ir)
  target_include_directories(interop-dlpack PRIVATE ../Execution ../Runtime)
  target_link_libraries(interop-dlpack PRIVATE execution-check interop-dlpack-header)

  add_library(interop-torch MODULE EXCLUDE_FROM_ALL)
  axle_add_kernels(interop-torch SOURCES TorchBridge.cpp)
  target_link_libraries(interop-torch PRIVATE interop-dlpack-header)

  add_dependencies(axle-gpu-interop-tests interop-dlpack interop-torch)
  gather($<TARGET_FILE:interop-dlpack> execution-dlpack)
  gather($<TARGET_FILE:interop-torch> libinterop-torch.so)
  gather(${CMAKE_CURRENT_SOURCE_DIR}/exchange.py execution-torch)
else()
  message(STATUS "DLPack 1.0 or later was not found, so its tests are left out")
endif()

if(AXLE_NVCC AND AXLE_CUDART AND AXLE_THRUST)
  # A plain command spares every configuration CMake's test of a CUDA compiler.
  add_custom_command(OUTPUT CudaCode.o
    COMMAND ${AXLE_NVCC} -std=c++20 -diag-suppress 1301,3189 -Xcompiler -fPIC
            -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_90,code=sm_90
            -I ${PROJECT_SOURCE_DIR}/include -I ${PROJECT_SOURCE_DIR}/test/Execution
            -MD -MF CudaCode.d -c ${CMAKE_CURRENT_SOURCE_DIR}/CudaCode.cu
            -o ${CMAKE_CURRENT_BINARY_DIR}/CudaCode.o
    DEPENDS CudaCode.cu DEPFILE CudaCode.d VERBATIM)
  add_executable(interop-cuda EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/CudaCode.o)
  axle_add_kernels(interop-cuda SOURCES Kernels.cpp FLAGS --cubin -g --arch=sm_75,sm_90)
  target_link_libraries(interop-cuda PRIVATE execution-check ${AXLE_CUDART} rt)

  add_dependencies(axle-gpu-interop-tests interop-cuda)
  gather($<TARGET_FILE:interop-cuda> execution-cuda)
else()
  message(STATUS "nvcc, cudart or Thrust was not found, so the test with CUDA code is left out")
endif()
