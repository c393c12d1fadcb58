// Stream capture: work that is recorded instead of queued, and the rules that come with it.

#pragma once

#include <cuda.h>
#include <functional>
#include <map>
#include <memory>
#include <thread>
#include <vector>

namespace axle::sim {

struct Queue;

/// How many of each captured queue's operations come before some point.
using Frontier = std::map<const Queue *, uint64_t>;

/// Calls a user's destructor when the last graph that holds it is gone.
using UserObject = std::shared_ptr<void>;

struct Capture {
  Queue *Origin;
  CUstreamCaptureMode Mode;
  std::thread::id Thread;
  CUgraph Target;
  /// In the order of the calls, which respects every dependency.
  std::vector<std::function<CUresult()>> Operations = {};
  std::map<std::shared_ptr<Queue>, Frontier> Members = {};
  bool Invalidated = false;

  /// Ruins the capture, as any broken rule does.
  CUresult invalidate(CUresult Why) {
    Invalidated = true;
    return Why;
  }
};

} // namespace axle::sim
