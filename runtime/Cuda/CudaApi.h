// The CUDA driver, opened at run time so that programs start without one.
#pragma once

#include <axle/error.h>

#include <cuda.h>

namespace axle::runtime {

// The names are the exported ones: dlsym knows nothing of cuda.h's renaming macros.
#define AXLE_DRIVER_FUNCTIONS(ENTRY)                                                               \
  ENTRY(cuInit)                                                                                    \
  ENTRY(cuCtxGetCurrent)                                                                           \
  ENTRY(cuCtxGetDevice)                                                                            \
  ENTRY(cuCtxPopCurrent_v2)                                                                        \
  ENTRY(cuCtxPushCurrent_v2)                                                                       \
  ENTRY(cuCtxSynchronize)                                                                          \
  ENTRY(cuDeviceGet)                                                                               \
  ENTRY(cuDeviceGetAttribute)                                                                      \
  ENTRY(cuDeviceGetCount)                                                                          \
  ENTRY(cuDeviceGetName)                                                                           \
  ENTRY(cuDevicePrimaryCtxRetain)                                                                  \
  ENTRY(cuDriverGetVersion)                                                                        \
  ENTRY(cuEventCreate)                                                                             \
  ENTRY(cuEventDestroy_v2)                                                                         \
  ENTRY(cuEventElapsedTime)                                                                        \
  ENTRY(cuEventQuery)                                                                              \
  ENTRY(cuEventRecord)                                                                             \
  ENTRY(cuEventSynchronize)                                                                        \
  ENTRY(cuFuncGetAttribute)                                                                        \
  ENTRY(cuFuncSetAttribute)                                                                        \
  ENTRY(cuGetErrorName)                                                                            \
  ENTRY(cuGetErrorString)                                                                          \
  ENTRY(cuGraphDestroy)                                                                            \
  ENTRY(cuGraphExecDestroy)                                                                        \
  ENTRY(cuGraphInstantiateWithFlags)                                                               \
  ENTRY(cuGraphLaunch)                                                                             \
  ENTRY(cuLaunchKernel)                                                                            \
  ENTRY(cuLinkAddData_v2)                                                                          \
  ENTRY(cuLinkAddFile_v2)                                                                          \
  ENTRY(cuLinkComplete)                                                                            \
  ENTRY(cuLinkCreate_v2)                                                                           \
  ENTRY(cuLinkDestroy)                                                                             \
  ENTRY(cuMemAllocFromPoolAsync)                                                                   \
  ENTRY(cuMemAlloc_v2)                                                                             \
  ENTRY(cuMemFreeAsync)                                                                            \
  ENTRY(cuMemFree_v2)                                                                              \
  ENTRY(cuMemGetInfo_v2)                                                                           \
  ENTRY(cuMemHostAlloc)                                                                            \
  ENTRY(cuMemPoolCreate)                                                                           \
  ENTRY(cuMemPoolSetAttribute)                                                                     \
  ENTRY(cuMemPoolTrimTo)                                                                           \
  ENTRY(cuMemcpyDtoDAsync_v2)                                                                      \
  ENTRY(cuMemcpyDtoHAsync_v2)                                                                      \
  ENTRY(cuMemcpyHtoDAsync_v2)                                                                      \
  ENTRY(cuMemcpyPeerAsync)                                                                         \
  ENTRY(cuMemsetD8Async)                                                                           \
  ENTRY(cuModuleGetFunction)                                                                       \
  ENTRY(cuModuleLoadDataEx)                                                                        \
  ENTRY(cuModuleUnload)                                                                            \
  ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                               \
  ENTRY(cuOccupancyMaxPotentialBlockSize)                                                          \
  ENTRY(cuPointerGetAttributes)                                                                    \
  ENTRY(cuStreamBeginCapture_v2)                                                                   \
  ENTRY(cuStreamCreate)                                                                            \
  ENTRY(cuStreamDestroy_v2)                                                                        \
  ENTRY(cuStreamEndCapture)                                                                        \
  ENTRY(cuStreamGetCtx)                                                                            \
  ENTRY(cuStreamIsCapturing)                                                                       \
  ENTRY(cuStreamSynchronize)                                                                       \
  ENTRY(cuStreamWaitEvent)

struct CudaApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define AXLE_DECLARE(Name) decltype(&::Name) Name = nullptr;
  AXLE_DRIVER_FUNCTIONS(AXLE_DECLARE)
#undef AXLE_DECLARE
  decltype(&::cuFuncGetParamInfo) cuFuncGetParamInfo = nullptr; // null before CUDA 12.4
  decltype(&::cuLaunchKernelEx) cuLaunchKernelEx = nullptr;     // null before CUDA 11.8

  /// Opens the library that AXLE_DRIVER names, or libcuda.so.1, and initialises it. Throws
  /// `errc::no_device` if there is no driver or no GPU, and `errc::driver` if they do not work.
  static CudaApi open();

  /// As in "cuInit failed: CUDA_ERROR_NO_DEVICE (no CUDA-capable device is detected)".
  std::string explain(CUresult Result, const char *Call) const;

  void check(CUresult Result, const char *Call) const {
    if (Result != CUDA_SUCCESS)
      fail(Result, Call);
  }
  [[noreturn]] void fail(CUresult Result, const char *Call) const;
};

/// As in "CUDA 12.4" for 12040.
std::string nameOfCuda(int Version);

/// Calls a function of the driver \p Api, and throws if it fails.
#define AXLE_CHECKED(Api, Name, ...) (Api).check((Api).Name(__VA_ARGS__), #Name)

} // namespace axle::runtime
