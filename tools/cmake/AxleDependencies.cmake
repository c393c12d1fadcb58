# Finds LLVM, Clang and the three files that Axle needs from CUDA. Defines the interface targets
# axle-llvm, axle-clang and axle-cuda-header, and AXLE_LIBDEVICE and AXLE_PTXAS.

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_library(AXLE_CLANG_LIBRARY NAMES clang-cpp libclang-cpp.so.22.1
             HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)

add_library(axle-llvm INTERFACE)
target_include_directories(axle-llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(axle-llvm INTERFACE LLVM)

add_library(axle-clang INTERFACE)
target_link_libraries(axle-clang INTERFACE ${AXLE_CLANG_LIBRARY} axle-llvm)

set(AXLE_CUDA_PATH "" CACHE PATH "A CUDA toolkit, or a folder with cuda.h, libdevice and ptxas laid out like one")
set(cuda_roots ${AXLE_CUDA_PATH})
if(NOT AXLE_CUDA_PATH)
  set(cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda)
endif()
find_path(AXLE_CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_roots}
          PATH_SUFFIXES include targets/x86_64-linux/include REQUIRED)
find_file(AXLE_LIBDEVICE libdevice.10.bc HINTS ${cuda_roots} PATH_SUFFIXES nvvm/libdevice REQUIRED)
find_program(AXLE_PTXAS ptxas HINTS ${cuda_roots} PATH_SUFFIXES bin)

add_library(axle-cuda-header INTERFACE)
target_include_directories(axle-cuda-header SYSTEM INTERFACE ${AXLE_CUDA_INCLUDE_DIR})
