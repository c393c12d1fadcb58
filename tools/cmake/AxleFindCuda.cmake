# Finds the three files that Axle uses from CUDA. Defines the interface target axle-cuda-header,
# AXLE_LIBDEVICE and AXLE_PTXAS, and `cuda_roots` for those who need more.

# axlec gives the same advice, and searches the same folder.
set(axle_wheels_folder .local/share/axle)
set(axle_wheels_command "python3 -m pip install --upgrade --target ~/${axle_wheels_folder} \
nvidia-nvvm==13.0.88 nvidia-cuda-nvcc==13.0.88 nvidia-cuda-runtime==13.0.96")

if(AXLE_CUDA_PATH)
  set(cuda_roots ${AXLE_CUDA_PATH})
  set(only NO_DEFAULT_PATH)
else()
  set(cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} $ENV{HOME}/${axle_wheels_folder}/nvidia/cu13
                 $ENV{CONDA_PREFIX} /usr/local/cuda /opt/cuda /usr/lib/cuda)
  # Where pip has put the wheels that the Python package is built with.
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cu13 OUTPUT_VARIABLE beside_packages)
  list(PREPEND cuda_roots ${beside_packages})
  set(only "")
endif()
# Declarations and programs for this machine: none is in a cross build's system root.
set(where HINTS ${cuda_roots} ${only} NO_CMAKE_FIND_ROOT_PATH)
find_path(AXLE_CUDA_INCLUDE_DIR cuda.h ${where} PATH_SUFFIXES include targets/x86_64-linux/include)
find_file(AXLE_LIBDEVICE libdevice.10.bc ${where} PATH_SUFFIXES nvvm/libdevice)
find_program(AXLE_PTXAS ptxas ${where} PATH_SUFFIXES bin)

set(missing "")
if(NOT AXLE_CUDA_INCLUDE_DIR)
  list(APPEND missing cuda.h)
else()
  file(STRINGS ${AXLE_CUDA_INCLUDE_DIR}/cuda.h version REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${version}")
  if(NOT version GREATER_EQUAL 12040)
    list(APPEND missing "a cuda.h as new as 12.4 (${AXLE_CUDA_INCLUDE_DIR} has an older one)")
  endif()
endif()
if(NOT AXLE_LIBDEVICE AND NOT AXLE_PREBUILT_COMPILER)
  list(APPEND missing libdevice)
endif()
if(NOT AXLE_PTXAS AND AXLE_BUILD_TESTS)
  list(APPEND missing ptxas)
endif()
if(missing)
  # The next attempt must not keep a part of this toolkit.
  unset(AXLE_CUDA_INCLUDE_DIR CACHE)
  unset(AXLE_LIBDEVICE CACHE)
  unset(AXLE_PTXAS CACHE)
  list(JOIN missing " and " missing)
  list(JOIN cuda_roots "\n   " tried)
  message(FATAL_ERROR " Axle cannot find ${missing} in\n   ${tried}\n"
    " Set AXLE_CUDA_PATH to a CUDA toolkit, or leave it empty and get NVIDIA's wheels:\n"
    "   ${axle_wheels_command}")
endif()

add_library(axle-cuda-header INTERFACE)
target_include_directories(axle-cuda-header SYSTEM INTERFACE ${AXLE_CUDA_INCLUDE_DIR})
