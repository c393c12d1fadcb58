// The entry points of `event`.

#include "Cuda/Event.h"
#include "Cuda/Graph.h"
#include "StreamState.h"

#include <axle/detail/duration.h>

#include <optional>

using namespace axle::runtime;

namespace axle::detail {

struct event_state {
  // On a GPU:
  std::shared_ptr<Stream> Queue;
  std::optional<Event> Recorded;
  // On the CPU:
  std::chrono::steady_clock::time_point Time;

  /// A captured event never happens. It only orders the streams of its capture.
  bool IsCaptured = false;
  std::weak_ptr<Capture> Within;
};

namespace {

void checkNotCaptured(const event_state &Marker) {
  if (Marker.IsCaptured)
    throw error(errc::argument, "an event that was recorded during a capture never happens; only "
                                "the streams of that capture can wait for it");
}

/// The capture that a stream must join in order to wait for \p Marker, if any. \p Own is the one
/// that it is part of.
std::shared_ptr<Capture> captureToJoin(const Capture *Own, const event_state &Marker) {
  const std::shared_ptr<Capture> Theirs = Marker.Within.lock();
  if (!Theirs || !Theirs->isOpen())
    checkNotCaptured(Marker);
  if (Own && Own != Theirs.get())
    throw error(errc::argument, "a captured stream cannot wait for an event from outside its "
                                "capture; wait for it before launching the graph");
  return Own ? nullptr : Theirs;
}

} // namespace

event_state *record_event(stream_state *State) {
  auto Fresh = std::make_unique<event_state>();
  std::shared_ptr<Capture> Within;
  if (Stream *Queue = queueOf(State)) {
    Stream::Turn Turn(*Queue);
    Fresh->Queue = Queue->shared_from_this();
    Fresh->Recorded.emplace(*Queue);
    Within = Queue->graph() ? Queue->graph()->shared_from_this() : nullptr;
  } else {
    Fresh->Time = std::chrono::steady_clock::now();
    Within = cpuGraphOf(State);
  }
  Fresh->IsCaptured = Within != nullptr;
  Fresh->Within = Within;
  return Fresh.release();
}

void destroy_event(event_state *Marker) noexcept { delete Marker; }

void wait_for_event(stream_state *State, event_state *Marker) {
  if (!Marker)
    return;
  std::shared_ptr<Capture> Joined; // outlives the turn, since a graph's end takes other locks
  if (Stream *Queue = queueOf(State)) {
    Stream::Turn Turn(*Queue);
    Joined = captureToJoin(Queue->graph(), *Marker);
    if (Joined)
      static_cast<Graph &>(*Joined).fork(*Queue, Marker->Recorded->Handle);
    else
      AXLE_CHECKED(Queue->Gpu.Api, cuStreamWaitEvent, Queue->Handle, Marker->Recorded->Handle, 0);
    return;
  }
  Joined = captureToJoin(cpuGraphOf(State).get(), *Marker);
  if (Joined && !State)
    throw error(errc::argument, "the default stream cannot join a capture");
  if (Joined)
    setCpuGraph(*State, std::static_pointer_cast<CpuGraph>(Joined));
}

bool query_event(event_state *Marker) {
  if (!Marker)
    return true;
  checkNotCaptured(*Marker);
  if (!Marker->Queue)
    return true;
  ContextScope Scope(Marker->Queue->Gpu);
  return Marker->Recorded->hasHappened();
}

void synchronize_event(event_state *Marker) {
  if (!Marker)
    return;
  checkNotCaptured(*Marker);
  if (!Marker->Queue)
    return;
  ContextScope Scope(Marker->Queue->Gpu);
  Marker->Queue->await(Marker->Recorded->Handle);
}

double milliseconds_between(event_state *From, event_state *To) {
  if (!From || !To)
    throw error(errc::argument, "elapsed needs two events that a stream recorded");
  if (From->Queue && &From->Queue->Gpu != &To->Queue->Gpu)
    throw error(errc::argument, "elapsed needs two events of one GPU, not of cuda:" +
                                    std::to_string(From->Queue->Gpu.Ordinal) +
                                    " and cuda:" + std::to_string(To->Queue->Gpu.Ordinal));
  synchronize_event(From);
  synchronize_event(To);
  if (!From->Queue)
    return std::chrono::duration<double, std::milli>(To->Time - From->Time).count();
  ContextScope Scope(To->Queue->Gpu);
  return To->Recorded->millisecondsSince(*From->Recorded);
}

CUevent native_event(event_state *Marker) {
  return Marker && Marker->Queue ? Marker->Recorded->Handle : nullptr;
}

} // namespace axle::detail
