#include "Stream.h"

#include "Kernel.h"

#include <utility>

namespace axle::runtime {

Stream::Stream(Device &Gpu, CUstream Borrowed) : Gpu(Gpu), Handle(Borrowed), OwnsHandle(!Borrowed) {
  AXLE_CHECKED(Gpu.Api, cuEventCreate, &End, CU_EVENT_DISABLE_TIMING);
  try {
    Page = Gpu.takePinnedPage();
    *faultRecord() = {};
    if (OwnsHandle)
      AXLE_CHECKED(Gpu.Api, cuStreamCreate, &Handle, CU_STREAM_NON_BLOCKING);
  } catch (...) {
    if (Page)
      Gpu.returnPinnedPage(Page, End);
    else
      Gpu.Api.cuEventDestroy_v2(End);
    throw;
  }
}

Stream::~Stream() { Gpu.returnPinnedPage(Page, End); }

void Stream::wait() { reportWait(Gpu.Api.cuStreamSynchronize(Handle), "cuStreamSynchronize"); }

void Stream::join() {
  std::lock_guard Guard(Lock);
  if (endIsRecorded())
    reportWait(Gpu.Api.cuEventSynchronize(End), "cuEventSynchronize");
  else
    wait();
}

void Stream::reportWait(CUresult Result, const char *Call) {
  if (Result != CUDA_SUCCESS) {
    std::string Text = Gpu.Api.explain(Result, Call);
    if (LastKernel)
      Text += "; the stream last ran " + LastKernel->title();
    throw error(errc::driver, Text);
  }
  if (faultRecord()->Site != 0)
    throw Kernel::explainFault(std::exchange(*faultRecord(), {}));
}

void Stream::release(Area &Old) noexcept { Gpu.free(std::exchange(Old, {}).Address, Handle); }

CUdeviceptr Stream::reserve(Area &Kept, std::uint64_t Bytes) {
  if (Bytes > Kept.Bytes) {
    release(Kept);
    Kept = {Gpu.allocate(Bytes, Handle), Bytes};
  }
  return Kept.Address;
}

CUdeviceptr Stream::arena(std::uint64_t Bytes) {
  if (Bytes > Arena.Bytes) {
    release(Arena);
    Arena.Address = Gpu.allocate(Bytes, Handle);
    AXLE_CHECKED(Gpu.Api, cuMemsetD8Async, Arena.Address, 0, Bytes, Handle);
    Arena.Bytes = Bytes;
  }
  return Arena.Address;
}

std::uint32_t Stream::nextEpoch() {
  if (Epoch == UINT32_MAX) {
    if (Arena.Bytes > 0)
      AXLE_CHECKED(Gpu.Api, cuMemsetD8Async, Arena.Address, 0, Arena.Bytes, Handle);
    Epoch = 0;
  }
  return ++Epoch;
}

void Stream::retire() noexcept {
  std::lock_guard Guard(Lock);
  std::lock_guard EndGuard(EndLock);
  release(Scratch);
  release(SmallArea);
  release(Arena);
  if (Gpu.Api.cuEventRecord(End, Handle) != CUDA_SUCCESS)
    Gpu.Api.cuStreamSynchronize(Handle);
  if (OwnsHandle)
    Gpu.Api.cuStreamDestroy_v2(Handle);
  Retired = true;
}

void Stream::precede(CUstream Other) {
  std::lock_guard Guard(EndLock);
  if (!endIsRecorded())
    AXLE_CHECKED(Gpu.Api, cuEventRecord, End, Handle);
  AXLE_CHECKED(Gpu.Api, cuStreamWaitEvent, Other, End, 0);
}

bool Stream::tryFree(CUdeviceptr Address) {
  std::lock_guard Guard(EndLock);
  if (endIsRecorded())
    return false;
  Gpu.free(Address, Handle);
  return true;
}

bool Stream::isSpent() {
  // Whoever holds the lock may be waiting for a long time, and the answer can wait.
  std::unique_lock Guard(Lock, std::try_to_lock);
  return Guard && Retired && Gpu.Api.cuEventQuery(End) == CUDA_SUCCESS && faultRecord()->Site == 0;
}

} // namespace axle::runtime
