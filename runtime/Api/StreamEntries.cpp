// The entry points of `stream` and `graph`.

#include "Cuda/Graph.h"
#include "Profile/Profile.h"
#include "StreamState.h"

#include <utility>

using namespace axle::runtime;

namespace {

void retire(const std::shared_ptr<Stream> &Queue) noexcept {
  if (Queue)
    cleanUp(Queue->Gpu, [&] { Queue->retire(); });
}

} // namespace

Stream &axle::runtime::queueOfThisThread(detail::stream_state &State) {
  static constinit std::atomic<std::uint64_t> Threads = 0;
  static thread_local const std::uint64_t OwnNumber = ++Threads;
  std::lock_guard Guard(State.Lock);
  auto &[Number, Queue] = State.ByThread[std::this_thread::get_id()];
  if (Number != OwnNumber) {
    retire(std::exchange(Queue, nullptr));
    ContextScope Scope(*State.PerThreadOn);
    Queue = std::make_shared<Stream>(*State.PerThreadOn, CU_STREAM_PER_THREAD);
    Number = OwnNumber;
  }
  return *Queue;
}

namespace axle::detail {

struct graph_state {
  std::shared_ptr<Graph> OnGpu;
  std::shared_ptr<CpuGraph> OnCpu;
};

namespace {

stream_state *openStream(Session *Owner, CUstream Borrowed) {
  if (!Owner)
    return new stream_state{};
  ContextScope Scope(Owner->Gpu);
  return new stream_state{std::make_shared<Stream>(Owner->Gpu, Borrowed)};
}

Session &ownerOf(CUstream Handle) {
  const CudaApi &Api = Session::api();
  CUcontext Context = nullptr;
  AXLE_CHECKED(Api, cuStreamGetCtx, Handle, &Context);
  ContextScope Theirs(Api, Context);
  CUdevice Ordinal = 0;
  AXLE_CHECKED(Api, cuCtxGetDevice, &Ordinal);
  Session &Owner = Session::of(Ordinal);
  Owner.Gpu.checkOwns(Handle);
  return Owner;
}

} // namespace

stream_state *create_stream() { return openStream(Session::get(), nullptr); }

stream_state *borrow_stream(CUstream Handle) {
  if (!Handle || Handle == CU_STREAM_LEGACY)
    return nullptr;
  if (Session::count() == 0)
    return new stream_state{};
  if (Handle == CU_STREAM_PER_THREAD)
    return new stream_state{.Queue = nullptr, .PerThreadOn = &Session::get()->Gpu};
  return openStream(&ownerOf(Handle), Handle);
}

void destroy_stream(stream_state *State) noexcept {
  if (!State)
    return;
  retire(State->Queue);
  for (const auto &[Thread, Own] : State->ByThread)
    retire(Own.Queue);
  delete State;
}

void synchronize_stream(stream_state *State) {
  if (Stream *Queue = queueOf(State)) {
    Stream::Turn Turn(*Queue);
    Queue->wait();
  } else if (cpuGraphOf(State)) {
    refuseInCapture("waiting for the stream");
  }
}

int device_of_stream(stream_state *State) {
  const Stream *Queue = queueOf(State);
  return Queue ? Queue->Gpu.Ordinal : -1;
}

CUstream native_stream(stream_state *State) {
  Stream *Queue = queueOf(State);
  return Queue ? Queue->expose() : nullptr;
}

graph_state *capture_graph(stream_state *State, void (*RecordWork)(void *), void *Closure) {
  if (!State)
    throw error(errc::argument, "the default stream cannot be captured; make an axle::stream");
  if (Stream *Queue = queueOf(State))
    return new graph_state{Graph::capture(*Queue, {RecordWork, Closure}), nullptr};

  if (cpuGraphOf(State))
    throw error(errc::argument, "the stream is already being captured");
  const auto Fresh = std::make_shared<CpuGraph>();
  setCpuGraph(*State, Fresh);
  Fresh->record({RecordWork, Closure});
  return new graph_state{nullptr, Fresh};
}

void destroy_graph(graph_state *Work) noexcept { delete Work; }

void launch_graph(stream_state *State, graph_state *Work) {
  if (!Work)
    return;
  if (Stream *Queue = queueOf(State)) {
    Stream::Turn Turn(*Queue);
    const NvtxRange Range(Work->OnGpu->identity());
    const ProfileScope Timed(Queue, Work->OnGpu->identity(), [] { return 0; });
    Work->OnGpu->replay(*Queue);
  } else if (cpuGraphOf(State)) {
    refuseInCapture("launching a graph");
  } else {
    Work->OnCpu->replay();
  }
}

} // namespace axle::detail
