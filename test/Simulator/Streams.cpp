#include "Streams.h"

namespace axle::sim {

constexpr size_t MaxPendingOperations = 1024;

bool Marker::reached() const { return !Where || Where->Finished >= Count; }

Queue &Streams::perThread() {
  auto &Own = PerThread[std::this_thread::get_id()];
  if (!Own)
    Own = std::make_shared<Queue>();
  return *Own;
}

std::vector<Marker> Streams::implicitOrder(const Queue &Stream) {
  std::vector<Marker> Earlier;
  for (const auto &Other : Busy)
    if (&Stream == Legacy.get() ? Other != Legacy && Other->Blocking
                                : Other == Legacy && Stream.Blocking)
      Earlier.push_back(Other->end());
  return Earlier;
}

void Streams::enqueue(Queue &Stream, std::function<CUresult()> Run, Marker After) {
  if (Stream.Captured) {
    Stream.Captured->Operations.push_back(std::move(Run));
    ++Stream.Captured->Members[Stream.shared_from_this()][&Stream];
    return;
  }
  Operation Next{implicitOrder(Stream), std::move(Run)};
  if (!After.reached())
    Next.After.push_back(std::move(After));
  if (Stream.Pending.empty())
    Busy.push_back(Stream.shared_from_this());
  Stream.Pending.push_back(std::move(Next));
  if (Stream.Pending.size() > MaxPendingOperations)
    step(Stream);
}

Marker Streams::mark(Queue &Stream, Marker After) {
  // Adding nothing where the last operation already waits for it all lets a polling loop end.
  auto IsAwaited = [&](const Marker &Earlier) {
    return !Stream.Pending.empty() && std::ranges::count(Stream.Pending.back().After, Earlier) > 0;
  };
  if (!After.reached() || !std::ranges::all_of(implicitOrder(Stream), IsAwaited))
    enqueue(Stream, nullptr, std::move(After));
  return Stream.end();
}

Marker Streams::endOf(Queue &Stream) {
  return &Stream == Legacy.get() ? mark(Stream) : Stream.end();
}

void Streams::step(Queue &Stream) {
  for (const Marker &Earlier : Stream.Pending.front().After)
    wait(Earlier);
  if (auto &Run = Stream.Pending.front().Run; Run && !Fault)
    Fault = Run();
  Stream.Pending.pop_front();
  ++Stream.Finished;
  if (Stream.Pending.empty())
    std::erase(Busy, Stream.shared_from_this());
}

CUresult Streams::wait(const Marker &Goal) {
  while (!Goal.reached())
    step(*Goal.Where);
  return Fault;
}

CUresult Streams::waitForAll() {
  while (!Busy.empty())
    wait(Busy[Choices.below(Busy.size())]->end());
  return Fault;
}

CUresult Streams::poll(const Marker &Goal) {
  if (Goal.reached())
    return Fault;
  step(*Goal.Where);
  return Fault ? Fault : CUDA_ERROR_NOT_READY;
}

} // namespace axle::sim
