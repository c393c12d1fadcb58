#include "Stream.h"

#include "Allocations.h"
#include "Errors/Origin.h"
#include "ForeignCaptures.h"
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

bool isCapturing(const Device &Gpu, CUstream Handle) {
  CUstreamCaptureStatus Status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult Result = Gpu.Api.cuStreamIsCapturing(Handle, &Status);
  return Result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
         (Result == CUDA_SUCCESS && Status != CU_STREAM_CAPTURE_STATUS_NONE);
}

Stream::Stream(Device &Gpu, CUstream Borrowed)
    : Gpu(Gpu), Handle(Borrowed), HasWork(Borrowed == CU_STREAM_LEGACY), OwnsHandle(!Borrowed),
      IsExposed(Borrowed != nullptr) {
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

Stream::~Stream() {
  if (!Discarded.empty())
    cleanUp(Gpu, [&] { discardGraphs(/*AlsoRunning=*/true); });
  for (const Area *Left : {&Kept.Scratch, &Kept.Small, &Kept.Arena}) // if it could not retire
    Gpu.freeWhenIdle(Left->Address);
  Gpu.returnPinnedPage(Page, End);
}

CUstream Stream::expose() {
  IsExposed = true;
  return Handle;
}

// Waiting.

void Stream::wait() {
  if (Capturing)
    refuseInCapture("waiting for the stream");
  checkWait(Gpu.Api.cuStreamSynchronize(Handle), "cuStreamSynchronize");
  Gpu.freeLeftovers();
  discardGraphs(/*AlsoRunning=*/true);
  throwFault();
}

void Stream::waitForEnd() {
  if (endIsRecorded())
    checkWait(Gpu.Api.cuEventSynchronize(End), "cuEventSynchronize");
  else if (isOutOfReach())
    Gpu.waitUntilIdle();
  else
    checkWait(Gpu.Api.cuStreamSynchronize(Handle), "cuStreamSynchronize");
}

void Stream::join(const region &Elements) {
  std::lock_guard Guard(Lock);
  if (!endIsRecorded() && Handle != CU_STREAM_LEGACY && !IsFleeting && isCapturedElsewhere())
    adoptCapture(Gpu, Handle)->checkUnwritten(Elements);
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
  if (hasOwnOrWatchedFault() || hasOwnOrSharedFault()) {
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

static bool isSet(const format::FaultRecord &Record) {
  return __atomic_load_n(&Record.Site, __ATOMIC_RELAXED) != 0;
}

format::FaultRecord *Stream::faultRecord() const {
  if (ForeignCapture)
    return Gpu.sharedFaultRecord();
  return (Capturing ? &Capturing->home() : this)->ownRecord();
}

void Stream::watch(const std::shared_ptr<Stream> &Other) { addOnce(Watched, *Other); }

bool Stream::hasOwnOrWatchedFault() const {
  return isSet(*ownRecord()) ||
         std::ranges::any_of(Watched, [](const std::shared_ptr<Stream> &Other) {
           return isSet(*Other->ownRecord());
         });
}

bool Stream::hasOwnOrSharedFault() const {
  const format::FaultRecord *Shared = Gpu.sharedFaultRecordIfAny();
  return isSet(*ownRecord()) || (Shared && isSet(*Shared));
}

void Stream::throwFault() {
  // Several streams may watch one record, and only one of them reports it.
  auto Check = [](format::FaultRecord &Record) {
    if (!isSet(Record))
      return;
    format::FaultRecord Taken{0, Record.A, Record.B};
    Taken.Site = __atomic_exchange_n(&Record.Site, 0, __ATOMIC_ACQ_REL);
    if (Taken.Site != 0)
      throw Origin::explainFault(Taken);
  };
  Check(*ownRecord());
  if (format::FaultRecord *Shared = Gpu.sharedFaultRecordIfAny())
    Check(*Shared);
  for (; !Watched.empty(); Watched.pop_back())
    Check(*Watched.back()->ownRecord());
}

void Stream::noteLaunch(const Origin &Code) {
  if (Capturing)
    Capturing->noteLaunch(Code);
  else
    LastLaunch = &Code;
}

void Stream::discardLater(CUgraphExec Used) noexcept {
  discardGraphs(/*AlsoRunning=*/false);
  CUevent Done = nullptr;
  if (Gpu.Api.cuEventCreate(&Done, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS)
    Gpu.Api.cuEventRecord(Done, Handle);
  Discarded.emplace_back(Used, Done);
}

void Stream::discardGraphs(bool AlsoRunning) noexcept {
  for (; !Discarded.empty(); Discarded.pop_front()) {
    const auto [Used, Done] = Discarded.front();
    if (!AlsoRunning && Gpu.Api.cuEventQuery(Done) == CUDA_ERROR_NOT_READY)
      return;
    Gpu.Api.cuGraphExecDestroy(Used);
    Gpu.Api.cuEventDestroy_v2(Done);
  }
}

// Memory.

void Stream::use(const region &Elements, bool Writes) {
  // Only a graph of Axle's own can put off the ordering until it is replayed.
  if (!Capturing || ForeignCapture)
    allocations().use(Elements, Gpu, *this, Writes);
  if (Capturing)
    Capturing->use(Elements, Writes);
}

CUstream Stream::uncapturedHandle() const { return Capturing ? Capturing->home().Handle : Handle; }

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
  if (!Capturing)
    return allocations().allocate(rangeOf(Layout).size(), *this);
  const CUdeviceptr Address =
      allocations().allocate(rangeOf(Layout).size(), Capturing->home(), /*Initialises=*/false);
  use(movedTo(Layout, Address), /*Writes=*/true);
  return Address;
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

void Stream::switchTo(Graph *Into) noexcept {
  Kept = std::exchange(KeptBeforeCapture, Into ? Kept : KeptAreas{});
  Epoch = std::exchange(EpochBeforeCapture, Into ? Epoch : 0);
  Capturing = Into;
}

void Stream::enterCapture(Graph &Into) {
  std::lock_guard Guard(EndLock);
  AXLE_CHECKED(Gpu.Api, cuEventRecord, End, Handle);
  switchTo(&Into);
}

void Stream::leaveCapture() noexcept {
  {
    std::lock_guard Guard(EndLock);
    switchTo(nullptr);
  }
  if (RetiresAfterCapture)
    retireNow();
}

void Stream::checkUncaptured() const {
  if (isCapturedElsewhere())
    throw error(errc::argument,
                "the default stream cannot be used while a stream that blocks on it "
                "is captured; create that one with cudaStreamNonBlocking");
}

void Stream::enterForeignCapture() {
  if (Handle == CU_STREAM_LEGACY)
    return checkUncaptured();
  std::shared_ptr<Graph> Adopted = adoptCapture(Gpu, Handle);
  std::lock_guard Guard(EndLock);
  ForeignCapture = std::move(Adopted);
  switchTo(ForeignCapture.get());
}

void Stream::leaveForeignCapture() noexcept {
  for (Area *Used : {&Kept.Scratch, &Kept.Small, &Kept.Arena})
    release(*Used);
  // The graph may be replayed at any time from now on, on any stream.
  Gpu.Api.cuStreamSynchronize(uncapturedHandle());
  std::lock_guard Guard(EndLock);
  switchTo(nullptr);
  ForeignCapture = nullptr;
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
  const bool IsMarked =
      Handle == CU_STREAM_PER_THREAD ||
      (!isCapturedElsewhere() && Gpu.Api.cuEventRecord(End, Handle) == CUDA_SUCCESS);
  cleanUp(Gpu, [&] {
    if (!IsMarked && HasWork)
      Gpu.waitUntilIdle();
    for (Area *Old : {&Kept.Scratch, &Kept.Small, &Kept.Arena})
      if (Old->Address) {
        AXLE_CHECKED(Gpu.Api, cuStreamWaitEvent, Gpu.reclaimer(), End, 0);
        Gpu.free(std::exchange(*Old, {}).Address, Gpu.reclaimer());
      }
  });
  if (OwnsHandle)
    Gpu.Api.cuStreamDestroy_v2(Handle);
  Retired = true;
}

void Stream::precede(CUstream Other) {
  std::lock_guard Guard(EndLock);
  if (!endIsRecorded()) {
    ContextScope Own(Gpu);
    if (ForeignCapture || isOutOfReach())
      return HasWork ? Gpu.waitUntilIdle() : void();
    AXLE_CHECKED(Gpu.Api, cuEventRecord, End, Handle);
  }
  AXLE_CHECKED(Gpu.Api, cuStreamWaitEvent, Other, End, 0);
}

void Stream::precedeInTurn(CUstream Other) {
  std::lock_guard Guard(EndLock);
  AXLE_CHECKED(Gpu.Api, cuEventRecord, End, Handle);
  AXLE_CHECKED(Gpu.Api, cuStreamWaitEvent, Other, End, 0);
}

bool Stream::tryFree(CUdeviceptr Address) {
  std::lock_guard Guard(EndLock);
  if (endIsRecorded() || ForeignCapture || isOutOfReach())
    return false;
  Gpu.free(Address, Handle);
  return true;
}

bool Stream::isSpent() {
  // Whoever holds the lock may be waiting for a long time, and the answer can wait.
  std::unique_lock Guard(Lock, std::try_to_lock);
  return Guard && Retired && Gpu.Api.cuEventQuery(End) == CUDA_SUCCESS && !hasOwnOrWatchedFault();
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
