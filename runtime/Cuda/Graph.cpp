#include "Graph.h"

#include "Allocations.h"
#include "Errors/Origin.h"
#include "Event.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace axle::runtime {
namespace {

const Origin &originOfGraph(const std::vector<const Origin *> &Kernels) {
  constexpr std::size_t MostNames = 3;
  std::string Name = "graph";
  for (std::size_t I = 0; I < std::min(Kernels.size(), MostNames); ++I)
    Name += (I == 0 ? " of " : ", ") + Kernels[I]->Name;
  if (Kernels.size() > MostNames)
    Name += " and " + std::to_string(Kernels.size() - MostNames) + " more";
  return Origin::of(Name, "a " + Name);
}

/// A handle may be borrowed anew for each launch, but one of them names a stream for each thread.
const void *queueBehind(const Stream &User) {
  return User.Handle == CU_STREAM_PER_THREAD ? static_cast<const void *>(&User) : User.Handle;
}

} // namespace

Graph::Graph(Device &Gpu, bool IsForeign)
    : IsForeign(IsForeign), Gpu(Gpu), Home(std::make_shared<Stream>(Gpu, nullptr)) {}

Graph::~Graph() {
  const bool IsOrdered = cleanUp(Gpu, [&] {
    if (Executable)
      Gpu.Api.cuGraphExecDestroy(Executable);
    for (const std::shared_ptr<Stream> &User : Users.take())
      User->precede(Home->Handle);
    for (const Block &Owned : Blocks)
      Gpu.free(Owned.Address, Home->Handle);
  });
  for (const Block &Owned : IsOrdered ? std::span<Block>() : Blocks)
    Gpu.freeWhenIdle(Owned.Address);
  for (const auto &[Address, Writes] : Arrays)
    allocations().free(Address);
  cleanUp(Gpu, [&] { Home->retire(); });
}

std::shared_ptr<Graph> Graph::capture(Stream &First, Recorder Work) {
  std::shared_ptr<Graph> Fresh;
  {
    Stream::Turn Turn(First);
    if (First.graph())
      throw error(errc::argument, "the stream is already being captured");
    Fresh = std::make_shared<Graph>(First.Gpu, /*IsForeign=*/false);
    Fresh->begin(First);
  }
  try {
    Fresh->record(Work);
  } catch (...) {
    cleanUp(First.Gpu, [&] { First.Gpu.Api.cuGraphDestroy(Fresh->end(First)); });
    throw;
  }
  ContextScope Scope(First.Gpu);
  Fresh->instantiate(Fresh->end(First));
  return Fresh;
}

void Graph::begin(Stream &First) {
  First.enterCapture(*this);
  // Relaxed, since launches load code and allocate, and so that other threads are not restricted.
  if (const CUresult Result =
          Gpu.Api.cuStreamBeginCapture_v2(First.Handle, CU_STREAM_CAPTURE_MODE_RELAXED)) {
    First.leaveCapture();
    Gpu.Api.fail(Result, "cuStreamBeginCapture");
  }
  Streams = {First.shared_from_this()};
}

void Graph::fork(Stream &Fork, CUevent Recorded) {
  if (&Fork.Gpu != &Gpu || Fork.Handle == CU_STREAM_LEGACY)
    throw error(errc::argument, "only streams of the same GPU can join a capture, and not the "
                                "default stream");
  if (IsForeign) {
    Fork.expose(); // so that its turns look for the capture
    return AXLE_CHECKED(Gpu.Api, cuStreamWaitEvent, Fork.Handle, Recorded, 0);
  }
  std::lock_guard Guard(Lock);
  if (!isOpen())
    throw error(errc::argument, "the event's capture has ended");
  Fork.enterCapture(*this);
  if (const CUresult Result = Gpu.Api.cuStreamWaitEvent(Fork.Handle, Recorded, 0)) {
    Fork.leaveCapture();
    Gpu.Api.fail(Result, "cuStreamWaitEvent");
  }
  Streams.push_back(Fork.shared_from_this());
}

CUgraph Graph::end(Stream &First) {
  std::unique_lock Guard(Lock);
  std::vector<std::shared_ptr<Stream>> Captured = std::exchange(Streams, {});
  Guard.unlock();
  std::ranges::sort(Captured); // one order for their locks
  std::deque<Stream::Turn> Turns;
  for (const std::shared_ptr<Stream> &Queue : Captured)
    Turns.emplace_back(*Queue);

  // The driver wants every fork joined. If that fails, so does the end of the capture.
  cleanUp(Gpu, [&] {
    for (const std::shared_ptr<Stream> &Fork : Captured)
      if (Fork.get() != &First)
        AXLE_CHECKED(Gpu.Api, cuStreamWaitEvent, First.Handle, Event(*Fork).Handle, 0);
  });
  CUgraph Result = nullptr;
  const CUresult Ended = Gpu.Api.cuStreamEndCapture(First.Handle, &Result);
  for (const std::shared_ptr<Stream> &Queue : Captured)
    Queue->leaveCapture();
  Gpu.Api.check(Ended, "cuStreamEndCapture");
  return Result;
}

void Graph::instantiate(CUgraph Captured) {
  // From here on, the graph's memory is ready for any stream.
  const CUresult Allocated = Gpu.Api.cuStreamSynchronize(Home->Handle);
  CUgraphExec Made = nullptr;
  const CUresult Result =
      Allocated ? CUDA_SUCCESS : Gpu.Api.cuGraphInstantiateWithFlags(&Made, Captured, 0);
  Gpu.Api.cuGraphDestroy(Captured);
  Gpu.Api.check(Allocated, "cuStreamSynchronize");
  Gpu.Api.check(Result, "cuGraphInstantiateWithFlags");
  Executable = Made;
  Identity = &originOfGraph(Kernels);
  CanFault = std::ranges::any_of(Kernels, [](const Origin *Code) { return !Code->Sites.empty(); });
}

void Graph::replay(Stream &Queue) {
  if (&Queue.Gpu != &Gpu)
    throw error(errc::argument,
                "the graph was captured on cuda:" + std::to_string(Gpu.Ordinal) +
                    ", but the stream is on cuda:" + std::to_string(Queue.Gpu.Ordinal));
  if (Queue.graph())
    refuseInCapture("launching a graph");

  std::lock_guard Guard(Lock); // the driver's graphs are not thread-safe
  for (const auto &[Address, Writes] : Arrays)
    allocations().use(Address, Queue, Writes);
  for (const std::shared_ptr<StreamSet> &Code : Modules)
    Code->add(Queue);
  Users.add(Queue);
  if (CanFault)
    Queue.watch(Home);

  // The driver orders it after the graph's earlier replays, so they can share its memory.
  Identity->blaming([&] { AXLE_CHECKED(Gpu.Api, cuGraphLaunch, Executable, Queue.Handle); });
  ++Queue.Grids;
  Queue.noteLaunch(*Identity);
}

void Graph::use(const region &Elements, bool Writes) {
  const ByteRange Held = allocations().hold(Elements, Gpu);
  if (Writes)
    noteWrite(Elements);
  if (Held.size() == 0)
    return;
  std::lock_guard Guard(Lock);
  const auto [Entry, IsNew] = Arrays.emplace(Held.Begin, Writes);
  Entry->second |= Writes;
  if (!IsNew)
    allocations().free(Held.Begin);
}

void Graph::noteLaunch(const Origin &Code) {
  std::lock_guard Guard(Lock);
  if (std::ranges::count(Kernels, &Code) == 0)
    Kernels.push_back(&Code);
}

void Graph::keep(std::shared_ptr<StreamSet> Code) {
  std::lock_guard Guard(Lock);
  if (std::ranges::count(Modules, Code) == 0)
    Modules.push_back(std::move(Code));
}

CUdeviceptr Graph::allocate(std::uint64_t Bytes, const Stream &User) {
  if (Bytes == 0)
    return 0;
  std::lock_guard Guard(Lock);
  Block *Best = nullptr;
  for (Block &Spare : Blocks)
    if (Spare.FreedBy == queueBehind(User) && Spare.Bytes >= Bytes &&
        (!Best || Spare.Bytes < Best->Bytes))
      Best = &Spare;
  if (!Best)
    Best = &Blocks.emplace_back(Block{Gpu.allocate(Bytes, Home->Handle), Bytes, nullptr});
  Best->FreedBy = nullptr;
  return Best->Address;
}

void Graph::free(CUdeviceptr Address, const Stream &User) noexcept {
  std::lock_guard Guard(Lock);
  if (const auto Found = std::ranges::find(Blocks, Address, &Block::Address); Found != Blocks.end())
    Found->FreedBy = queueBehind(User);
}

CUdeviceptr Graph::zeros(std::uint64_t Count) {
  const CUdeviceptr Address = allocate(Count, *Home);
  AXLE_CHECKED(Gpu.Api, cuMemsetD8Async, Address, 0, Count, Home->Handle);
  return Address;
}

CUdeviceptr Graph::freeze(const void *Bytes, std::uint64_t Count) {
  // A block that was freed is written again by each replay, and `Home` has freed none.
  const CUdeviceptr Address = allocate(Count, *Home);
  AXLE_CHECKED(Gpu.Api, cuMemcpyHtoDAsync_v2, Address, Bytes, Count, Home->Handle);
  AXLE_CHECKED(Gpu.Api, cuStreamSynchronize, Home->Handle);
  return Address;
}

} // namespace axle::runtime
