#include "Stream.h"

#include "Allocations.h"
#include "Errors/Origin.h"
#include "Graph.h"

#include <algorithm>
#include <utility>

namespace axle::runtime {
namespace {

void addOnce(std::vector<std::shared_ptr<Stream>> &Set, Stream &New) {
  if (std::ranges::find(Set, &New, &std::shared_ptr<Stream>::get) != Set.end())
    return;
  std::erase_if(Set, [](const std::shared_ptr<Stream> &Old) { return Old->isSpent(); });
  Set.push_back(New.shared_from_this());
}

} // namespace

Stream::Stream(Device &Gpu, CUstream Borrowed)
    : Gpu(Gpu), Handle(Borrowed), OwnsHandle(!Borrowed),
      IsExposed(Borrowed && Borrowed != CU_STREAM_LEGACY) {
  AXLE_CHECKED(Gpu.Api, cuEventCreate, &End, CU_EVENT_DISABLE_TIMING);
  try {
    Page = Gpu.takePinnedPage();
    *ownRecord() = {};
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

CUstream Stream::expose() {
  if (Handle != CU_STREAM_LEGACY)
    IsExposed = true;
  return Handle;
}

// Waiting.

void Stream::wait() {
  if (Capturing)
    refuseInCapture("waiting for the stream");
  checkWait(Gpu.Api.cuStreamSynchronize(Handle), "cuStreamSynchronize");
  throwFault();
}

void Stream::waitForEnd() {
  if (endIsRecorded())
    checkWait(Gpu.Api.cuEventSynchronize(End), "cuEventSynchronize");
  else
    checkWait(Gpu.Api.cuStreamSynchronize(Handle), "cuStreamSynchronize");
}

void Stream::join() {
  std::lock_guard Guard(Lock);
  waitForEnd();
  throwFault();
}

void Stream::drain() noexcept {
  cleanUp(Gpu, [&] {
    std::lock_guard Guard(Lock);
    waitForEnd();
  });
}

void Stream::await(CUevent Recorded) {
  const CUresult Result = Gpu.Api.cuEventSynchronize(Recorded);
  std::lock_guard Guard(Lock);
  checkWait(Result, "cuEventSynchronize");
  if (hasFault()) {
    waitForEnd(); // a later kernel may still be writing the record
    throwFault();
  }
}

void Stream::checkWait(CUresult Result, const char *Call) const {
  if (Result == CUDA_SUCCESS)
    return;
  std::string Text = Gpu.Api.explain(Result, Call);
  if (LastLaunch)
    Text += "; the stream last ran " + LastLaunch->Title;
  if (Result == CUDA_ERROR_LAUNCH_TIMEOUT)
    Text += "; a lower AXLE_MAX_LAUNCH_MS makes launches shorter";
  throw error(errc::driver, Text);
}

// Faults.

format::FaultRecord *Stream::faultRecord() const {
  return (Capturing ? &Capturing->home() : this)->ownRecord();
}

void Stream::watch(const std::shared_ptr<Stream> &Other) { addOnce(Watched, *Other); }

bool Stream::hasFault() const {
  return __atomic_load_n(&ownRecord()->Site, __ATOMIC_RELAXED) != 0 ||
         std::ranges::any_of(Watched, [](const std::shared_ptr<Stream> &Other) {
           return __atomic_load_n(&Other->ownRecord()->Site, __ATOMIC_RELAXED) != 0;
         });
}

void Stream::throwFault() {
  // Several streams may watch one record, and only one of them reports it.
  auto Check = [](format::FaultRecord &Record) {
    if (__atomic_load_n(&Record.Site, __ATOMIC_RELAXED) == 0)
      return;
    format::FaultRecord Taken{0, Record.A, Record.B};
    Taken.Site = __atomic_exchange_n(&Record.Site, 0, __ATOMIC_ACQ_REL);
    if (Taken.Site != 0)
      throw Origin::explainFault(Taken);
  };
  Check(*ownRecord());
  for (; !Watched.empty(); Watched.pop_back())
    Check(*Watched.back()->ownRecord());
}

void Stream::noteLaunch(const Origin &Code) {
  if (Capturing)
    Capturing->noteLaunch(Code);
  else
    LastLaunch = &Code;
}

// Memory.

void Stream::use(const region &Elements, bool Writes) {
  if (Capturing)
    Capturing->use(Elements, Writes);
  else
    allocations().use(Elements, Gpu, *this, Writes);
}

CUdeviceptr Stream::allocate(std::uint64_t Bytes) {
  return Capturing ? Capturing->allocate(Bytes, *this) : Gpu.allocate(Bytes, Handle);
}

void Stream::free(CUdeviceptr Address) noexcept {
  if (Capturing)
    Capturing->free(Address, *this);
  else
    Gpu.free(Address, Handle);
}

CUdeviceptr Stream::allocateArray(const region &Layout) {
  return Capturing ? Capturing->allocateArray(Layout)
                   : allocations().allocate(rangeOf(Layout).size(), *this);
}

void Stream::release(Area &Old) noexcept { free(std::exchange(Old, {}).Address); }

CUdeviceptr Stream::reserve(Area &Old, std::uint64_t Bytes) {
  if (Bytes > Old.Bytes) {
    release(Old);
    Old = {allocate(Bytes), Bytes};
  }
  return Old.Address;
}

CUdeviceptr Stream::arena(std::uint64_t Bytes) {
  Area &Arena = Kept.Arena;
  if (Bytes > Arena.Bytes) {
    release(Arena);
    Arena.Address = allocate(Bytes);
    AXLE_CHECKED(Gpu.Api, cuMemsetD8Async, Arena.Address, 0, Bytes, Handle);
    Arena.Bytes = Bytes;
  }
  return Arena.Address;
}

std::uint32_t Stream::nextEpoch() {
  if (Epoch == UINT32_MAX) {
    if (Kept.Arena.Bytes > 0)
      AXLE_CHECKED(Gpu.Api, cuMemsetD8Async, Kept.Arena.Address, 0, Kept.Arena.Bytes, Handle);
    Epoch = 0;
  }
  return ++Epoch;
}

// Capture. The stream starts it with no arena, so the memset of a new one becomes part of the
// graph, and each replay can use the same epochs.

void Stream::enterCapture(Graph &Into) {
  std::lock_guard Guard(EndLock);
  AXLE_CHECKED(Gpu.Api, cuEventRecord, End, Handle);
  Capturing = &Into;
  KeptBeforeCapture = std::exchange(Kept, {});
  EpochBeforeCapture = std::exchange(Epoch, 0);
}

void Stream::leaveCapture() noexcept {
  Kept = KeptBeforeCapture;
  Epoch = EpochBeforeCapture;
  {
    std::lock_guard Guard(EndLock);
    Capturing = nullptr;
  }
  if (RetiresAfterCapture)
    retireNow();
}

bool Stream::isCapturedElsewhere() const {
  if (Capturing || !IsExposed.load(std::memory_order_relaxed))
    return false;
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  AXLE_CHECKED(Gpu.Api, cuStreamIsCapturing, Handle, &Status);
  return Status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// The end of the work.

void Stream::retire() noexcept {
  std::lock_guard Guard(Lock);
  if (Capturing)
    RetiresAfterCapture = true;
  else
    retireNow();
}

void Stream::retireNow() noexcept {
  std::lock_guard Guard(EndLock);
  for (Area *Old : {&Kept.Scratch, &Kept.Small, &Kept.Arena})
    Gpu.free(std::exchange(*Old, {}).Address, Handle);
  if (Gpu.Api.cuEventRecord(End, Handle) != CUDA_SUCCESS)
    Gpu.Api.cuStreamSynchronize(Handle);
  if (OwnsHandle)
    Gpu.Api.cuStreamDestroy_v2(Handle);
  Retired = true;
}

void Stream::precede(CUstream Other) {
  std::lock_guard Guard(EndLock);
  if (!endIsRecorded()) {
    ContextScope Own(Gpu);
    AXLE_CHECKED(Gpu.Api, cuEventRecord, End, Handle);
  }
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
  return Guard && Retired && Gpu.Api.cuEventQuery(End) == CUDA_SUCCESS && !hasFault();
}

void StreamSet::add(Stream &User) {
  std::lock_guard Guard(Lock);
  addOnce(Members, User);
}

std::vector<std::shared_ptr<Stream>> StreamSet::take() {
  std::lock_guard Guard(Lock);
  return std::exchange(Members, {});
}

} // namespace axle::runtime
