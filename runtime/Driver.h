// The CUDA driver, opened at run time so that programs start without one.
#pragma once

#include <axle/error.h>

#include <cuda.h>

namespace axle::runtime {

// The names are the exported ones: dlsym knows nothing of cuda.h's renaming macros.
#define AXLE_DRIVER_FUNCTIONS(REQUIRED, OPTIONAL)                                                  \
  REQUIRED(cuInit)                                                                                 \
  REQUIRED(cuDriverGetVersion)                                                                     \
  REQUIRED(cuGetErrorName)                                                                         \
  REQUIRED(cuGetErrorString)                                                                       \
  REQUIRED(cuDeviceGet)                                                                            \
  REQUIRED(cuDeviceGetAttribute)                                                                   \
  REQUIRED(cuDeviceGetCount)                                                                       \
  REQUIRED(cuDevicePrimaryCtxRetain)                                                               \
  REQUIRED(cuCtxGetCurrent)                                                                        \
  REQUIRED(cuCtxPopCurrent_v2)                                                                     \
  REQUIRED(cuCtxPushCurrent_v2)                                                                    \
  REQUIRED(cuCtxSynchronize)                                                                       \
  REQUIRED(cuEventCreate)                                                                          \
  REQUIRED(cuEventDestroy_v2)                                                                      \
  REQUIRED(cuEventQuery)                                                                           \
  REQUIRED(cuEventRecord)                                                                          \
  REQUIRED(cuEventSynchronize)                                                                     \
  REQUIRED(cuFuncGetAttribute)                                                                     \
  REQUIRED(cuFuncSetAttribute)                                                                     \
  REQUIRED(cuLaunchKernel)                                                                         \
  REQUIRED(cuMemAlloc_v2)                                                                          \
  REQUIRED(cuMemAllocFromPoolAsync)                                                                \
  REQUIRED(cuMemFree_v2)                                                                           \
  REQUIRED(cuMemFreeAsync)                                                                         \
  REQUIRED(cuMemGetInfo_v2)                                                                        \
  REQUIRED(cuMemHostAlloc)                                                                         \
  REQUIRED(cuMemPoolCreate)                                                                        \
  REQUIRED(cuMemPoolSetAttribute)                                                                  \
  REQUIRED(cuMemPoolTrimTo)                                                                        \
  OPTIONAL(cuMemcpy2DAsync_v2)                                                                     \
  REQUIRED(cuMemcpyDtoDAsync_v2)                                                                   \
  REQUIRED(cuMemcpyDtoHAsync_v2)                                                                   \
  REQUIRED(cuMemcpyHtoDAsync_v2)                                                                   \
  REQUIRED(cuMemsetD8Async)                                                                        \
  REQUIRED(cuModuleGetFunction)                                                                    \
  REQUIRED(cuModuleLoadDataEx)                                                                     \
  REQUIRED(cuModuleUnload)                                                                         \
  REQUIRED(cuPointerGetAttributes)                                                                 \
  REQUIRED(cuStreamCreate)                                                                         \
  REQUIRED(cuStreamDestroy_v2)                                                                     \
  REQUIRED(cuStreamSynchronize)                                                                    \
  REQUIRED(cuStreamWaitEvent)

struct Driver {
#define AXLE_DECLARE(Name) decltype(&::Name) Name = nullptr;
  AXLE_DRIVER_FUNCTIONS(AXLE_DECLARE, AXLE_DECLARE)
#undef AXLE_DECLARE

  /// Opens the library that AXLE_DRIVER names, or libcuda.so.1, and initialises it. Throws
  /// `errc::no_device` if there is no driver or no GPU, and `errc::driver` if they do not work.
  static Driver open();

  /// As in "cuInit failed: CUDA_ERROR_NO_DEVICE (no CUDA-capable device is detected)".
  std::string explain(CUresult Result, const char *Call) const;

  void check(CUresult Result, const char *Call) const {
    if (Result != CUDA_SUCCESS)
      fail(Result, Call);
  }
  [[noreturn]] void fail(CUresult Result, const char *Call) const;
};

/// Calls a function of the driver \p Api, and throws if it fails.
#define AXLE_CHECKED(Api, Name, ...) (Api).check((Api).Name(__VA_ARGS__), #Name)

} // namespace axle::runtime
