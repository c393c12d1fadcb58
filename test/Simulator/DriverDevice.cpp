// The entry points for initialisation, errors, devices and contexts.

#include "Driver.h"

#include <cstdio>
#include <optional>

using namespace axle::sim;

namespace {

struct ErrorText {
  CUresult Code;
  const char *Name;
  const char *Description;
};

#define ERROR(Name, Description) {CUDA_ERROR_##Name, "CUDA_ERROR_" #Name, Description}
constexpr ErrorText Errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "initialization error"),
    ERROR(DEINITIALIZED, "driver shutting down"),
    ERROR(STUB_LIBRARY, "CUDA driver is a stub library"),
    ERROR(DEVICE_UNAVAILABLE, "device is busy or unavailable"),
    ERROR(NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(INVALID_DEVICE, "invalid device ordinal"),
    ERROR(INVALID_IMAGE, "device kernel image is invalid"),
    ERROR(INVALID_CONTEXT, "invalid device context"),
    ERROR(NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device"),
    ERROR(ECC_UNCORRECTABLE, "uncorrectable ECC error encountered"),
    ERROR(INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR(JIT_COMPILER_NOT_FOUND, "PTX JIT compiler library not found"),
    ERROR(UNSUPPORTED_PTX_VERSION, "the provided PTX was compiled with an unsupported toolchain"),
    ERROR(FILE_NOT_FOUND, "file not found"),
    ERROR(ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    ERROR(INVALID_HANDLE, "invalid resource handle"),
    ERROR(NOT_FOUND, "named symbol not found"),
    ERROR(NOT_READY, "device not ready"),
    ERROR(ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    ERROR(LAUNCH_TIMEOUT, "the launch timed out and was terminated"),
    ERROR(CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR(ASSERT, "device-side assert triggered"),
    ERROR(ILLEGAL_INSTRUCTION, "an illegal instruction was encountered"),
    ERROR(MISALIGNED_ADDRESS, "misaligned address"),
    ERROR(LAUNCH_FAILED, "unspecified launch failure"),
    ERROR(NOT_PERMITTED, "operation not permitted"),
    ERROR(NOT_SUPPORTED, "operation not supported"),
    ERROR(SYSTEM_DRIVER_MISMATCH, "unsupported display driver / CUDA driver combination"),
    ERROR(STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    ERROR(STREAM_CAPTURE_INVALIDATED, "operation failed due to a previous error during capture"),
    ERROR(STREAM_CAPTURE_MERGE, "operation would merge separate capture sequences"),
    ERROR(STREAM_CAPTURE_UNMATCHED, "capture was not ended in the stream where it began"),
    ERROR(STREAM_CAPTURE_UNJOINED, "capturing stream has unjoined work"),
    ERROR(STREAM_CAPTURE_ISOLATION, "dependency created on uncaptured work in another stream"),
    ERROR(STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capturing stream"),
    ERROR(CAPTURED_EVENT, "the event was last recorded in a capturing stream"),
    ERROR(STREAM_CAPTURE_WRONG_THREAD, "capture was not ended by the thread that began it"),
    ERROR(UNKNOWN, "unknown error"),
};
#undef ERROR

CUresult describe(CUresult Code, const char *ErrorText::*Part, const char **Out) {
  const ErrorText *Found = std::ranges::find(Errors, Code, &ErrorText::Code);
  if (Found != std::end(Errors))
    return give(Out, Found->*Part);
  give(Out, nullptr);
  return CUDA_ERROR_INVALID_VALUE;
}

std::optional<unsigned> attributeOf(const Settings &S, CUdevice_attribute Attribute) {
  switch (Attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return S.Arch / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return S.Arch % 10;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return S.Multiprocessors;
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
    return S.Multiprocessors << 18;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH:
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH:
    return 131072;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT:
    return 65536;
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH:
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT:
  case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH:
    return 16384;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    return WarpSize;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    return S.MaxGrid;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    return S.MaxThreadsPerBlock;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    return S.ThreadsPerMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
    return S.BlocksPerMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return S.DefaultSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return S.OptInSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
    return S.sharedBytesPerMultiprocessor();
  case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
    return S.ReservedSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    return RegistersPerMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT:
    return S.Watchdog;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
  case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    return 1;
  default:
    return std::nullopt;
  }
}

template <typename Body> CUresult callOnDevice(const char *Name, CUdevice Device, Body Run) {
  return callInitialized(
      Name, [&] { return driver().hasDevice(Device) ? Run() : CUDA_ERROR_INVALID_DEVICE; });
}

CUcontext handleOf(Context *C) { return reinterpret_cast<CUcontext>(C); }

} // namespace

CUresult cuInit(unsigned Flags) {
  return call(__func__, [&] {
    if (Flags)
      return CUDA_ERROR_INVALID_VALUE;
    if (settings().Devices == 0)
      return CUDA_ERROR_NO_DEVICE;
    Driver &D = driver();
    while (D.Contexts.size() < settings().Devices)
      D.Contexts.push_back({static_cast<int>(D.Contexts.size()), Streams(D.Seeds.next())});
    D.Initialized = true;
    return CUDA_SUCCESS;
  });
}

CUresult cuDriverGetVersion(int *Version) {
  return call(__func__, [&] { return give(Version, settings().DriverVersion); });
}

CUresult cuGetErrorName(CUresult Code, const char **Name) {
  return call(__func__, [&] { return describe(Code, &ErrorText::Name, Name); });
}

CUresult cuGetErrorString(CUresult Code, const char **Description) {
  return call(__func__, [&] { return describe(Code, &ErrorText::Description, Description); });
}

CUresult cuDeviceGetCount(int *Count) {
  return callInitialized(__func__, [&] { return give(Count, settings().Devices); });
}

CUresult cuDeviceGet(CUdevice *Device, int Ordinal) {
  return callOnDevice(__func__, Ordinal, [&] { return give(Device, Ordinal); });
}

CUresult cuDeviceGetName(char *Name, int Capacity, CUdevice Device) {
  return callOnDevice(__func__, Device, [&] {
    if (!Name || Capacity <= 0)
      return CUDA_ERROR_INVALID_VALUE;
    std::snprintf(Name, Capacity, "Axle simulated sm_%u", settings().Arch);
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Attribute, CUdevice Device) {
  return callOnDevice(__func__, Device, [&] {
    std::optional<unsigned> Known = attributeOf(settings(), Attribute);
    return Known ? give(Value, *Known) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *Handle, CUdevice Device) {
  return callOnDevice(__func__, Device,
                      [&] { return give(Handle, handleOf(&driver().Contexts[Device])); });
}

CUresult cuCtxGetCurrent(CUcontext *Handle) {
  return callInitialized(__func__, [&] { return give(Handle, handleOf(contextStack().top())); });
}

CUresult cuCtxPushCurrent_v2(CUcontext Handle) {
  return callInitialized(__func__, [&] {
    ContextStack &Stack = contextStack();
    if (Stack.Depth == Stack.Entries.size())
      return CUDA_ERROR_OUT_OF_MEMORY;
    for (Context &Known : driver().Contexts) {
      if (handleOf(&Known) == Handle) {
        Stack.Entries[Stack.Depth++] = &Known;
        return CUDA_SUCCESS;
      }
    }
    return CUDA_ERROR_INVALID_CONTEXT;
  });
}

CUresult cuCtxPopCurrent_v2(CUcontext *Handle) {
  return callInitialized(__func__, [&] {
    ContextStack &Stack = contextStack();
    if (!Stack.top())
      return CUDA_ERROR_INVALID_CONTEXT;
    if (Handle)
      *Handle = handleOf(Stack.top());
    --Stack.Depth;
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetDevice(CUdevice *Device) {
  return callInContext(__func__, [&](Context &Current) { return give(Device, Current.Device); });
}

CUresult cuCtxSynchronize() {
  return callInContext(__func__, [](Context &Current) {
    if (Current.invalidateCaptures([](const Capture &) { return true; }))
      return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return Current.Work.waitForAll();
  });
}
