#include "Driver.h"

#include "Control.h"

namespace axle::sim {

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

} // namespace axle::sim

using namespace axle::sim;

namespace {

template <typename Body> auto inspect(Body Read) {
  std::lock_guard Guard(driver().Lock);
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

uint64_t axleSimLiveEvents() {
  return inspect([](Driver &D) { return D.Events.size(); });
}

uint64_t axleSimLiveModules() {
  return inspect([](Driver &D) { return D.Modules.size(); });
}
