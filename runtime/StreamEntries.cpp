// The entry points of `stream`. On the CPU all work is done at once, so a stream has no state.

#include "Session.h"

#include <axle/detail/runtime.h>

using namespace axle::runtime;

namespace axle::detail {
namespace {

stream_state *openStream(CUstream Borrowed) {
  Session *Owner = Session::get();
  if (!Owner)
    return nullptr;
  ContextScope Scope(Owner->Gpu);
  return new stream_state{std::make_shared<Stream>(Owner->Gpu, Borrowed)};
}

} // namespace

stream_state *create_stream() { return openStream(nullptr); }

stream_state *borrow_stream(CUstream Handle) {
  return !Handle || Handle == CU_STREAM_LEGACY ? nullptr : openStream(Handle);
}

void destroy_stream(stream_state *State) noexcept {
  if (!State)
    return;
  try {
    ContextScope Scope(State->Queue->Gpu);
    State->Queue->retire();
  } catch (const error &) { // NOLINT(bugprone-empty-catch): the driver is shutting down
  }
  delete State;
}

void synchronize_stream(stream_state *State) {
  if (Session *Owner = Session::get()) {
    Stream &Queue = Owner->streamOf(State);
    Stream::Turn Turn(Queue);
    Queue.wait();
  }
}

CUstream native_stream(stream_state *State) {
  Session *Owner = Session::get();
  return Owner ? Owner->streamOf(State).Handle : nullptr;
}

} // namespace axle::detail
