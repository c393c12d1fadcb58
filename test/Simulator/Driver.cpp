#include "Driver.h"

#include "Control.h"

#include <utility>

// ThreadSanitizer's, if the program has it.
extern "C" {
[[gnu::weak]] void AnnotateIgnoreSyncBegin(const char *File, int Line);
[[gnu::weak]] void AnnotateIgnoreSyncEnd(const char *File, int Line);
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char *File, int Line); // and reads
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char *File, int Line);
}

namespace axle::sim {

DriverTurn::DriverTurn() {
  if (AnnotateIgnoreSyncBegin) {
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  }
  driver().Lock.lock();
}

DriverTurn::~DriverTurn() {
  driver().Lock.unlock();
  if (AnnotateIgnoreSyncEnd) {
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
  }
}

// Never destroyed, since a program's static destructors may still make calls.
Driver &driver() {
  static Driver *Instance = new Driver;
  return *Instance;
}

ContextStack &contextStack() {
  thread_local ContextStack Stack;
  return Stack;
}

Queue *findQueue(Context &Current, CUstream Handle) {
  if (!Handle || Handle == CU_STREAM_LEGACY)
    return &Current.Work.legacy();
  if (Handle == CU_STREAM_PER_THREAD)
    return &Current.Work.perThread();
  Stream *Found = driver().UserStreams.find(Handle);
  return Found && Found->Owner == &Current ? Found->Work.get() : nullptr;
}

CUstreamCaptureMode &captureModeOfThread() {
  thread_local CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return Mode;
}

CUresult Context::checkUnsafeCall() {
  if (captureModeOfThread() == CU_STREAM_CAPTURE_MODE_RELAXED)
    return CUDA_SUCCESS;
  const bool Refused = invalidateCaptures([](const Capture &Open) {
    return Open.Mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
           (Open.Mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
            Open.Thread == std::this_thread::get_id());
  });
  return Refused ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

static bool hasBlockingMember(const Capture &Open) {
  return std::ranges::any_of(Open.Members, [](auto &Member) { return Member.first->Blocking; });
}

bool isBlockedByCapture(Context &Current, Queue &Target) {
  return &Target == &Current.Work.legacy() &&
         std::ranges::any_of(Current.Captures, [](auto &Open) { return hasBlockingMember(*Open); });
}

CUresult checkCaptures(Context &Current, Queue &Target) {
  if (Target.Captured && Target.Captured->Invalidated)
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (&Target == &Current.Work.legacy() && Current.invalidateCaptures(hasBlockingMember))
    return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  return CUDA_SUCCESS;
}

} // namespace axle::sim

using namespace axle::sim;

namespace {

template <typename Body> auto inspect(Body Read) {
  const DriverTurn Turn;
  return Read(driver());
}

template <typename Measure> uint64_t sumOverLiveAllocations(Measure Weigh) {
  return inspect([&](Driver &D) {
    uint64_t Sum = 0;
    for (const auto &[Begin, A] : D.Memory.allocations())
      Sum += A.FreeCalled ? 0 : Weigh(A);
    return Sum;
  });
}

} // namespace

void axleSimFail(const char *Name, int Code, int Skip, int Count) {
  inspect([&](Driver &D) { D.Injected.set(Name, static_cast<CUresult>(Code), Skip, Count); });
}

uint64_t axleSimCallCount(const char *Name) {
  return inspect([&](Driver &D) { return D.Injected.callCount(Name); });
}

uint64_t axleSimLiveAllocations() {
  return sumOverLiveAllocations([](const Allocation &A) { return A.isPinned() ? 0 : 1; });
}

uint64_t axleSimLiveBytes() {
  return sumOverLiveAllocations([](const Allocation &A) { return A.isPinned() ? 0 : A.Size; });
}

uint64_t axleSimLivePinnedAllocations() {
  return sumOverLiveAllocations([](const Allocation &A) { return A.isPinned() ? 1 : 0; });
}

uint64_t axleSimLiveStreams() {
  return inspect([](Driver &D) { return D.UserStreams.size(); });
}

uint64_t axleSimLiveGraphics() {
  return inspect(
      [](Driver &D) { return D.Arrays.size() + D.Textures.size() + D.GlResources.size(); });
}

uint64_t axleSimLiveEvents() {
  return inspect([](Driver &D) { return D.Events.size(); });
}

uint64_t axleSimLiveModules() {
  return inspect([](Driver &D) { return D.Modules.size(); });
}

uint64_t axleSimLiveGraphs() {
  return inspect([](Driver &D) { return D.Graphs.size() + D.Executables.size(); });
}

uint64_t axleSimLiveLinks() {
  return inspect([](Driver &D) { return D.Links.size(); });
}

uint64_t axleSimLoadsWithLineInfo() {
  return inspect([](Driver &D) { return D.LoadsWithLineInfo; });
}

const char *axleSimTakeEntries() {
  return inspect([](Driver &D) {
    D.TakenEntries.clear();
    for (const std::string &Name : std::exchange(D.LaunchedEntries, {}))
      D.TakenEntries.append(D.TakenEntries.empty() ? "" : " ").append(Name);
    return D.TakenEntries.c_str();
  });
}

uint64_t axleSimEarlyStarts() {
  return inspect([](Driver &D) { return D.EarlyStarts; });
}

void axleSimSetBlockTime(uint64_t Nanoseconds) {
  inspect([&](Driver &D) { D.BlockNanoseconds = Nanoseconds; });
}

uint64_t axleSimTakeLongestLaunch() {
  return inspect([](Driver &D) { return std::exchange(D.LongestLaunch, 0); });
}
