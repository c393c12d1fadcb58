// Records a part of a launch as a graph, with conditional nodes for what the device decides.
#pragma once

#include "Cuda/Stream.h"
#include "Steering.h"

#include <functional>

namespace axle::runtime {

/// Serves one launch, within a turn on the stream. Its work goes to the stream's `target`.
class Recording {
public:
  using Work = std::function<void()>;
  using Handle = CUgraphConditionalHandle;

  explicit Recording(Stream &Queue) : Queue(Queue) {}
  ~Recording();
  Recording(const Recording &) = delete;
  Recording &operator=(const Recording &) = delete;

  /// Whether work goes to a graph: one of these, or one that the caller captures.
  bool isOn() const { return Queue.Recorder || Queue.graph(); }

  /// While it is not on. The graph is for `launch`, and then for `Stream::discardLater`.
  CUgraphExec record(const Work &Body);
  void launch(CUgraphExec Recorded);

  // While it is on:

  /// The graph or the body that work goes to now.
  CUgraph graph() const;
  /// Each must be given to one `addNode` in that graph.
  Handle newHandle(CUgraph Within);
  void addNode(Handle Condition, CUgraphConditionalNodeType Type, const Work &Body);
  void steer(Steering How);

private:
  /// Captures the work on a stream of its own, into \p Into or else a new graph.
  CUgraph capture(CUgraph Into, const Work &Body);

  Stream &Queue;
  std::vector<CUstream> Recorders; // for each depth
  std::size_t Depth = 0;
};

} // namespace axle::runtime
