// What an `axle::stream` points to.
#pragma once

#include "Cuda/ForeignCaptures.h"
#include "Cuda/Session.h"
#include "Launch/CpuGraph.h"

#include <axle/detail/owner.h>

#include <map>
#include <thread>

struct axle::detail::stream_state {
  /// Null on the CPU, and for `cudaStreamPerThread`.
  std::shared_ptr<runtime::Stream> Queue;

  std::mutex Lock{};

  /// `cudaStreamPerThread` is another stream in each thread. A later thread may get the id of one
  /// that has ended, but never its number.
  struct OfThread {
    std::uint64_t Number;
    std::shared_ptr<runtime::Stream> Queue;
  };
  runtime::Device *PerThreadOn = nullptr;
  std::map<std::thread::id, OfThread> ByThread{};

  /// On the CPU all work is done at once, unless it is being captured.
  std::weak_ptr<runtime::CpuGraph> LastCapture{};
};

namespace axle::runtime {

using OwnedArray = detail::owner<void, detail::free_array>;

Stream &queueOfThisThread(detail::stream_state &State);

/// Null on the CPU. Call outside any turn.
inline Stream *queueOf(detail::stream_state *State) {
  releaseForeignGraphs();
  if (State)
    return State->PerThreadOn ? &queueOfThisThread(*State) : State->Queue.get();
  Session *Current = Session::get();
  return Current ? Current->DefaultStream.get() : nullptr;
}

/// On the stream's device. \p Users is that of a module, whose kernels have no \p Reference.
void launchOn(detail::stream_state *State, Kernel &Code, detail::cpu_call Reference,
              Arguments Given, std::span<detail::result> Results,
              const std::shared_ptr<StreamSet> &Users = nullptr);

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
