// The CUDA driver, opened at run time so that programs start without one.
#pragma once

#include <axle/error.h>

#include <cuda.h>

// Every driver has this, but cuda.h hides it from CUDA 13 on.
extern "C" CUresult
cuStreamGetCaptureInfo_v2( // NOLINT(readability-identifier-naming,readability-redundant-declaration)
    CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, const CUgraphNode **, size_t *);

// NOLINTBEGIN(readability-identifier-naming,readability-redundant-declaration): likewise
extern "C" CUresult cuGraphAddNode_v2(CUgraphNode *, CUgraph, const CUgraphNode *,
                                      const CUgraphEdgeData *, size_t, CUgraphNodeParams *);
extern "C" CUresult cuStreamGetCaptureInfo_v3(CUstream, CUstreamCaptureStatus *, cuuint64_t *,
                                              CUgraph *, const CUgraphNode **,
                                              const CUgraphEdgeData **, size_t *);
// cudaGL.h has these, but needs OpenGL's headers.
extern "C" CUresult cuGLGetDevices_v2(unsigned *, CUdevice *, unsigned, int);
extern "C" CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource *, unsigned, unsigned);
// NOLINTEND(readability-identifier-naming,readability-redundant-declaration)

namespace axle::runtime {

// The names are the exported ones: dlsym knows nothing of cuda.h's renaming macros.

/// Those that a capture on another stream does not mind.
#define AXLE_DRIVER_FUNCTIONS(ENTRY)                                                               \
  ENTRY(cuInit)                                                                                    \
  ENTRY(cuCtxGetCurrent)                                                                           \
  ENTRY(cuCtxGetDevice)                                                                            \
  ENTRY(cuCtxPopCurrent_v2)                                                                        \
  ENTRY(cuCtxPushCurrent_v2)                                                                       \
  ENTRY(cuDeviceGet)                                                                               \
  ENTRY(cuDeviceGetAttribute)                                                                      \
  ENTRY(cuDeviceGetCount)                                                                          \
  ENTRY(cuDeviceGetName)                                                                           \
  ENTRY(cuDriverGetVersion)                                                                        \
  ENTRY(cuEventCreate)                                                                             \
  ENTRY(cuEventDestroy_v2)                                                                         \
  ENTRY(cuEventRecord)                                                                             \
  ENTRY(cuFuncGetAttribute)                                                                        \
  ENTRY(cuGetErrorName)                                                                            \
  ENTRY(cuGetErrorString)                                                                          \
  ENTRY(cuGraphLaunch)                                                                             \
  ENTRY(cuGraphRetainUserObject)                                                                   \
  ENTRY(cuLaunchKernel)                                                                            \
  ENTRY(cuMemcpyDtoDAsync_v2)                                                                      \
  ENTRY(cuMemsetD8Async)                                                                           \
  ENTRY(cuPointerGetAttributes)                                                                    \
  ENTRY(cuStreamBeginCapture_v2)                                                                   \
  ENTRY(cuStreamEndCapture)                                                                        \
  ENTRY(cuStreamGetCaptureInfo_v2)                                                                 \
  ENTRY(cuStreamGetCtx)                                                                            \
  ENTRY(cuStreamIsCapturing)                                                                       \
  ENTRY(cuStreamWaitEvent)                                                                         \
  ENTRY(cuThreadExchangeStreamCaptureMode)                                                         \
  ENTRY(cuUserObjectCreate)                                                                        \
  ENTRY(cuUserObjectRelease)

/// Those that may allocate or wait.
#define AXLE_RELAXED_DRIVER_FUNCTIONS(ENTRY)                                                       \
  ENTRY(cuArray3DCreate_v2)                                                                        \
  ENTRY(cuArrayDestroy)                                                                            \
  ENTRY(cuDevicePrimaryCtxRetain)                                                                  \
  ENTRY(cuEventElapsedTime)                                                                        \
  ENTRY(cuEventQuery)                                                                              \
  ENTRY(cuEventSynchronize)                                                                        \
  ENTRY(cuFuncSetAttribute)                                                                        \
  ENTRY(cuGLGetDevices_v2)                                                                         \
  ENTRY(cuGraphDestroy)                                                                            \
  ENTRY(cuGraphExecDestroy)                                                                        \
  ENTRY(cuGraphInstantiateWithFlags)                                                               \
  ENTRY(cuGraphicsGLRegisterBuffer)                                                                \
  ENTRY(cuGraphicsMapResources)                                                                    \
  ENTRY(cuGraphicsResourceGetMappedPointer_v2)                                                     \
  ENTRY(cuGraphicsUnmapResources)                                                                  \
  ENTRY(cuGraphicsUnregisterResource)                                                              \
  ENTRY(cuLinkAddData_v2)                                                                          \
  ENTRY(cuLinkAddFile_v2)                                                                          \
  ENTRY(cuLinkComplete)                                                                            \
  ENTRY(cuLinkCreate_v2)                                                                           \
  ENTRY(cuLinkDestroy)                                                                             \
  ENTRY(cuMemAllocFromPoolAsync)                                                                   \
  ENTRY(cuMemAlloc_v2)                                                                             \
  ENTRY(cuMemFreeAsync)                                                                            \
  ENTRY(cuMemFreeHost)                                                                             \
  ENTRY(cuMemFree_v2)                                                                              \
  ENTRY(cuMemGetInfo_v2)                                                                           \
  ENTRY(cuMemHostAlloc)                                                                            \
  ENTRY(cuMemPoolCreate)                                                                           \
  ENTRY(cuMemPoolSetAttribute)                                                                     \
  ENTRY(cuMemPoolTrimTo)                                                                           \
  ENTRY(cuMemcpy3DAsync_v2)                                                                        \
  ENTRY(cuMemcpyDtoHAsync_v2)                                                                      \
  ENTRY(cuMemcpyHtoDAsync_v2)                                                                      \
  ENTRY(cuMemcpyPeerAsync)                                                                         \
  ENTRY(cuModuleGetFunction)                                                                       \
  ENTRY(cuModuleLoadDataEx)                                                                        \
  ENTRY(cuModuleUnload)                                                                            \
  ENTRY(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                               \
  ENTRY(cuOccupancyMaxPotentialBlockSize)                                                          \
  ENTRY(cuStreamCreate)                                                                            \
  ENTRY(cuStreamDestroy_v2)                                                                        \
  ENTRY(cuStreamSynchronize)                                                                       \
  ENTRY(cuTexObjectCreate)                                                                         \
  ENTRY(cuTexObjectDestroy)

/// Those that are null in an older driver. All are there from CUDA 12.4 on.
#define AXLE_OPTIONAL_DRIVER_FUNCTIONS(ENTRY)                                                      \
  ENTRY(cuFuncGetParamInfo)                                                                        \
  ENTRY(cuGraphAddNode_v2)                                                                         \
  ENTRY(cuGraphConditionalHandleCreate)                                                            \
  ENTRY(cuLaunchKernelEx)                                                                          \
  ENTRY(cuStreamBeginCaptureToGraph)                                                               \
  ENTRY(cuStreamGetCaptureInfo_v3)                                                                 \
  ENTRY(cuStreamGetId)                                                                             \
  ENTRY(cuStreamUpdateCaptureDependencies_v2)

/// While other code captures a graph, CUDA takes a call that allocates or waits, on any stream and
/// in any thread, for a mistake, and ruins the capture. A thread can say that it knows better.
template <typename Pointer> struct Relaxed;
template <typename... Parameters> struct Relaxed<CUresult (*)(Parameters...)> {
  CUresult operator()(Parameters... Arguments) const {
    CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    const bool IsExchanged = ExchangeMode(&Mode) == CUDA_SUCCESS;
    const CUresult Result = Function(Arguments...);
    if (IsExchanged)
      ExchangeMode(&Mode);
    return Result;
  }

  CUresult (*Function)(Parameters...) = nullptr;
  decltype(&::cuThreadExchangeStreamCaptureMode) ExchangeMode = nullptr;
};

struct CudaApi {
// NOLINTBEGIN(bugprone-macro-parentheses): they declare members
#define AXLE_DECLARE(Name) decltype(&::Name) Name = nullptr;
  AXLE_DRIVER_FUNCTIONS(AXLE_DECLARE)
  AXLE_OPTIONAL_DRIVER_FUNCTIONS(AXLE_DECLARE)
#undef AXLE_DECLARE
#define AXLE_DECLARE(Name) Relaxed<decltype(&::Name)> Name;
  AXLE_RELAXED_DRIVER_FUNCTIONS(AXLE_DECLARE)
#undef AXLE_DECLARE
  // NOLINTEND(bugprone-macro-parentheses)

  /// Opens the library that AXLE_DRIVER names, or libcuda.so.1, and initialises it. Throws
  /// `errc::no_device` if there is no driver or no GPU, and `errc::driver` if they do not work.
  static CudaApi open();

  /// The GPU that alone can reach an address, or -1. Needs no context.
  int deviceHolding(CUdeviceptr Address) const;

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
