// The entry points for allocating, copying and filling memory.

#include "Driver.h"

#include <cinttypes>
#include <cstdio>

using namespace axle::sim;

namespace {

Heap &heap() { return driver().Memory; }

uint64_t addressOf(const void *Pointer) { return reinterpret_cast<uintptr_t>(Pointer); }

/// The allocation that holds the range, unless it has been passed to a free.
Allocation *findLive(uint64_t Address, uint64_t Size = 1) {
  Allocation *Found = heap().find(Address, Size);
  return Found && !Found->FreeCalled ? Found : nullptr;
}

Allocation *findFreeable(uint64_t Address, bool Pinned) {
  Allocation *Found = findLive(Address);
  return Found && Found->Begin == Address && Found->isPinned() == Pinned ? Found : nullptr;
}

/// Finds a range when a queued operation's turn has come. It was valid at the call, so a miss is
/// an early free or a missing wait.
std::byte *resolveQueued(const char *Call, uint64_t Address, uint64_t Size) {
  if (Allocation *Found = heap().find(Address, Size); Found && Found->Bytes)
    return Found->at(Address);
  std::fprintf(stderr, "axle-sim: %s: by the time it runs, 0x%" PRIx64 " is %s\n", Call, Address,
               heap().explainMiss(Address, Size).c_str());
  return nullptr;
}

template <typename Body>
CUresult enqueueOnRange(const char *Call, Context &Current, Queue &Stream, uint64_t Address,
                        uint64_t Size, Body Use) {
  if (Size == 0)
    return CUDA_SUCCESS;
  if (!findLive(Address, Size))
    return CUDA_ERROR_INVALID_VALUE;
  Current.Work.enqueue(Stream, [Call, Address, Size, Use = std::move(Use)] {
    std::byte *Bytes = resolveQueued(Call, Address, Size);
    return Bytes && Use(Bytes) ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
  });
  return CUDA_SUCCESS;
}

/// Copies between ranges that are each device or pinned memory.
CUresult enqueueCopy(const char *Call, Context &Current, Queue &Stream, uint64_t To, uint64_t From,
                     uint64_t Size) {
  if (Size && !findLive(From, Size))
    return CUDA_ERROR_INVALID_VALUE;
  return enqueueOnRange(Call, Current, Stream, To, Size, [=](std::byte *Target) {
    std::byte *Source = resolveQueued(Call, From, Size);
    return Source && std::memmove(Target, Source, Size);
  });
}

bool isPageable(const void *Pointer) {
  return Pointer && addressOf(Pointer) < DeviceBase && !heap().find(addressOf(Pointer));
}

/// \p Found is null for an unknown pointer, which gets null answers and no error.
CUresult describePointer(const Allocation *Found, uint64_t Address, CUpointer_attribute Attribute,
                         void *Out) {
  auto Answer = [&]<typename T>(T Value) { return give(static_cast<T *>(Out), Value); };
  switch (Attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT: {
    bool HasContext = Found && Found->Kind != MemoryKind::Pooled;
    return Answer(HasContext ? addressOf(&driver().Contexts[Found->Device]) : 0);
  }
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    if (!Found)
      return Answer(0U);
    return Answer(Found->isPinned() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return Answer(Found ? Address : 0);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    return Answer(Found && Found->isPinned() ? Address : 0);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return Answer(0U);
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return Answer(Found ? Found->Device : CU_DEVICE_INVALID);
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return Answer(Found ? Found->Begin : 0);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return Answer(Found ? Found->Size : 0);
  default:
    return CUDA_ERROR_INVALID_VALUE;
  }
}

/// Pools cache nothing, so there is nothing to tune or trim.
CUresult checkPool(const char *Name, CUmemoryPool Handle) {
  return callInitialized(
      Name, [&] { return driver().Pools.find(Handle) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; });
}

} // namespace

CUresult cuMemGetInfo_v2(size_t *Free, size_t *Total) {
  return callInContext(__func__, [&](Context &Current) {
    give(Free, heap().freeBytes(Current.Device));
    give(Total, settings().MemoryBytes);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr *Address, size_t Size) {
  return callInContext(__func__, [&](Context &Current) {
    if (!Address || Size == 0)
      return CUDA_ERROR_INVALID_VALUE;
    if (CUresult Conflict = Current.checkUnsafeCall())
      return Conflict;
    Allocation *Fresh = heap().reserve(MemoryKind::Device, Current.Device, Size);
    if (!Fresh)
      return CUDA_ERROR_OUT_OF_MEMORY;
    heap().commit(Fresh->Begin);
    return give(Address, Fresh->Begin);
  });
}

CUresult cuMemFree_v2(CUdeviceptr Address) {
  return callInContext(__func__, [&](Context &) {
    Allocation *Found = findFreeable(Address, /*Pinned=*/false);
    if (!Found)
      return Address ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    // The driver waits for the device first, except for memory from a pool.
    CUresult Result = Found->Kind == MemoryKind::Pooled
                          ? CUDA_SUCCESS
                          : driver().Contexts[Found->Device].Work.waitForAll();
    heap().release(Address);
    return Result;
  });
}

CUresult cuMemPoolCreate(CUmemoryPool *Handle, const CUmemPoolProps *Properties) {
  return callInitialized(__func__, [&] {
    if (!Handle || !Properties || Properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        Properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
        !driver().hasDevice(Properties->location.id))
      return CUDA_ERROR_INVALID_VALUE;
    return give(Handle, driver().Pools.add({Properties->location.id}));
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool Handle, CUmemPool_attribute, void *) {
  return checkPool(__func__, Handle);
}

CUresult cuMemPoolTrimTo(CUmemoryPool Handle, size_t) { return checkPool(__func__, Handle); }

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *Address, size_t Size, CUmemoryPool Handle,
                                 CUstream Stream) {
  return callOutsideCapture(__func__, Stream, [&](Context &Current, Queue &Target) {
    Pool *From = driver().Pools.find(Handle);
    if (!Address || !From)
      return CUDA_ERROR_INVALID_VALUE;
    if (Size == 0)
      return give(Address, 0);
    // A real pool would reuse what this stream has freed.
    if (Size > heap().freeBytes(From->Device))
      if (CUresult Fault = Current.Work.wait(Target.end()))
        return Fault;
    Allocation *Fresh = heap().reserve(MemoryKind::Pooled, From->Device, Size);
    if (!Fresh)
      return CUDA_ERROR_OUT_OF_MEMORY;
    *Address = Fresh->Begin;
    Current.Work.enqueue(Target, [Begin = Fresh->Begin] {
      heap().commit(Begin);
      return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
  });
}

CUresult cuMemFreeAsync(CUdeviceptr Address, CUstream Stream) {
  return callOutsideCapture(__func__, Stream, [&](Context &Current, Queue &Target) {
    Allocation *Found = findFreeable(Address, /*Pinned=*/false);
    if (!Found)
      return Address ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    Found->FreeCalled = true;
    Current.Work.enqueue(Target, [Address] {
      if (!resolveQueued("cuMemFreeAsync", Address, 1))
        return CUDA_ERROR_ILLEGAL_ADDRESS;
      heap().release(Address);
      return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
  });
}

CUresult cuMemHostAlloc(void **Pointer, size_t Size, unsigned /*Flags*/) {
  return callInContext(__func__, [&](Context &Current) {
    if (!Pointer || Size == 0)
      return give(Pointer, nullptr);
    if (CUresult Conflict = Current.checkUnsafeCall())
      return Conflict;
    Allocation *Fresh = heap().allocatePinned(Current.Device, Size);
    return Fresh ? give(Pointer, Fresh->Bytes.get()) : CUDA_ERROR_OUT_OF_MEMORY;
  });
}

CUresult cuMemFreeHost(void *Pointer) {
  return callInContext(__func__, [&](Context &Current) {
    if (!findFreeable(addressOf(Pointer), /*Pinned=*/true))
      return Pointer ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    if (CUresult Conflict = Current.checkUnsafeCall())
      return Conflict;
    const CUresult Result = Current.Work.waitForAll();
    heap().release(addressOf(Pointer));
    return Result;
  });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr To, const void *From, size_t Size, CUstream Stream) {
  const char *Call = __func__;
  return callOnStream(Call, Stream, [&](Context &Current, Queue &Target) {
    if (!isPageable(From) || !findLive(To, Size))
      return enqueueCopy(Call, Current, Target, To, addressOf(From), Size);
    // A real graph would read it at each replay, when it may be long gone.
    if (Target.Captured)
      return Target.Captured->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    // CUDA does not promise to have read it when the call returns.
    return enqueueOnRange(Call, Current, Target, To, Size, [=](std::byte *Bytes) {
      std::memcpy(Bytes, From, Size);
      return true;
    });
  });
}

CUresult cuMemcpyDtoHAsync_v2(void *To, CUdeviceptr From, size_t Size, CUstream Stream) {
  const char *Call = __func__;
  return callOnStream(Call, Stream, [&](Context &Current, Queue &Target) {
    if (!isPageable(To))
      return enqueueCopy(Call, Current, Target, addressOf(To), From, Size);
    if (Target.Captured)
      return Target.Captured->invalidate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    // A copy to pageable memory is done when the call returns.
    CUresult Refused = enqueueOnRange(Call, Current, Target, From, Size, [=](std::byte *Bytes) {
      std::memcpy(To, Bytes, Size);
      return true;
    });
    return Refused ? Refused : Current.Work.wait(Target.end());
  });
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr To, CUdeviceptr From, size_t Size, CUstream Stream) {
  const char *Call = __func__;
  return callOnStream(Call, Stream, [&](Context &Current, Queue &Target) {
    // Memory from another device's pool needs cuMemcpyPeerAsync.
    for (const Allocation *Side : {findLive(To), findLive(From)})
      if (Side && Side->Kind == MemoryKind::Pooled && Side->Device != Current.Device)
        return CUDA_ERROR_INVALID_VALUE;
    return enqueueCopy(Call, Current, Target, To, From, Size);
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr To, CUcontext ToContext, CUdeviceptr From,
                           CUcontext FromContext, size_t Size, CUstream Stream) {
  const char *Call = __func__;
  return callOutsideCapture(Call, Stream, [&](Context &Current, Queue &Target) {
    auto IsIn = [](CUdeviceptr Address, CUcontext Named) {
      const Allocation *Found = findLive(Address);
      return Found && addressOf(&driver().Contexts[Found->Device]) == addressOf(Named);
    };
    if (Size > 0 && (!IsIn(To, ToContext) || !IsIn(From, FromContext)))
      return CUDA_ERROR_INVALID_VALUE;
    return enqueueCopy(Call, Current, Target, To, From, Size);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr To, unsigned char Value, size_t Size, CUstream Stream) {
  const char *Call = __func__;
  return callOnStream(Call, Stream, [&](Context &Current, Queue &Target) {
    return enqueueOnRange(Call, Current, Target, To, Size, [=](std::byte *Bytes) {
      std::memset(Bytes, Value, Size);
      return true;
    });
  });
}

CUresult cuPointerGetAttributes(unsigned Count, CUpointer_attribute *Attributes, void **Values,
                                CUdeviceptr Address) {
  return callInitialized(__func__, [&] {
    if (!Attributes || !Values)
      return CUDA_ERROR_INVALID_VALUE;
    for (unsigned I = 0; I < Count; ++I)
      if (CUresult Error = describePointer(findLive(Address), Address, Attributes[I], Values[I]))
        return Error;
    return CUDA_SUCCESS;
  });
}
