// The entry points of `stream` and `graph`.

#include "Cuda/Graph.h"
#include "Profile/Profile.h"
#include "StreamState.h"

using namespace axle::runtime;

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

Session &ownerOf(CUstream Handle, Session &Current) {
  const CudaApi &Api = Current.Gpu.Api;
  ContextScope Scope(Current.Gpu); // which the per-thread stream then belongs to
  CUcontext Context = nullptr;
  AXLE_CHECKED(Api, cuStreamGetCtx, Handle, &Context);
  if (Context == Current.Gpu.Context)
    return Current;

  ContextScope Theirs(Api, Context);
  CUdevice Ordinal = 0;
  AXLE_CHECKED(Api, cuCtxGetDevice, &Ordinal);
  Session &Owner = Session::of(Ordinal);
  if (Context != Owner.Gpu.Context)
    throw error(errc::argument, "cannot borrow a stream that is not of the primary context of "
                                "cuda:" +
                                    std::to_string(Ordinal));
  return Owner;
}

} // namespace

stream_state *create_stream() { return openStream(Session::get(), nullptr); }

stream_state *borrow_stream(CUstream Handle) {
  if (!Handle || Handle == CU_STREAM_LEGACY)
    return nullptr;
  Session *Current = Session::get();
  return openStream(Current ? &ownerOf(Handle, *Current) : nullptr, Handle);
}

void destroy_stream(stream_state *State) noexcept {
  if (State && State->Queue)
    cleanUp(State->Queue->Gpu, [&] { State->Queue->retire(); });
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
  if (State->Queue)
    return new graph_state{Graph::capture(*State->Queue, {RecordWork, Closure}), nullptr};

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
