// What an `axle::stream` points to.
#pragma once

#include "Cuda/Session.h"
#include "Reference/CpuGraph.h"

struct axle::detail::stream_state {
  std::shared_ptr<runtime::Stream> Queue; // null on the CPU

  // On the CPU all work is done at once, unless it is being captured.
  std::mutex Lock{};
  std::weak_ptr<runtime::CpuGraph> LastCapture{};
};

namespace axle::runtime {

/// Null on the CPU.
inline Stream *queueOf(detail::stream_state *State) {
  if (State)
    return State->Queue.get();
  Session *Current = Session::get();
  return Current ? Current->DefaultStream.get() : nullptr;
}

/// The graph that a stream on the CPU records into, if any.
inline std::shared_ptr<CpuGraph> cpuGraphOf(detail::stream_state *State) {
  if (!State)
    return nullptr;
  std::lock_guard Guard(State->Lock);
  const std::shared_ptr<CpuGraph> Last = State->LastCapture.lock();
  return Last && Last->isOpen() ? Last : nullptr;
}

inline void setCpuGraph(detail::stream_state &State, const std::shared_ptr<CpuGraph> &Into) {
  std::lock_guard Guard(State.Lock);
  State.LastCapture = Into;
}

} // namespace axle::runtime
