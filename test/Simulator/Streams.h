// The queues of one device. Work runs as late as the rules allow: when something waits for it.

#pragma once

#include "Capture.h"
#include "Random.h"

#include <cuda.h>
#include <deque>
#include <functional>
#include <memory>
#include <thread>
#include <unordered_map>

namespace axle::sim {

struct Queue;

/// The moment at which a queue has finished its first Count operations.
struct Marker {
  std::shared_ptr<Queue> Where;
  uint64_t Count = 0;

  bool reached() const;
  bool operator==(const Marker &) const = default;
};

struct Operation {
  std::vector<Marker> After;
  std::function<CUresult()> Run;
};

struct Queue : std::enable_shared_from_this<Queue> {
  /// Whether it is ordered with the legacy stream.
  bool Blocking = true;
  uint64_t Finished = 0;
  std::deque<Operation> Pending;
  /// Where its work goes instead, if anywhere.
  std::shared_ptr<Capture> Captured;

  Marker end() { return {shared_from_this(), Finished + Pending.size()}; }
};

class Streams {
public:
  explicit Streams(uint64_t Seed) : Choices(Seed) {}

  Queue &legacy() { return *Legacy; }
  Queue &perThread();

  /// Queues \p Run, to follow \p After as well as what the stream's order demands.
  void enqueue(Queue &Stream, std::function<CUresult()> Run, Marker After = {});
  /// The moment at which an operation queued now could start.
  Marker mark(Queue &Stream, Marker After = {});
  /// What synchronising with \p Stream waits for. For the legacy stream that includes the others.
  Marker endOf(Queue &Stream);

  /// Runs what \p Goal depends on, and nothing else.
  CUresult wait(const Marker &Goal);
  CUresult waitForAll();
  /// Says whether \p Goal was reached. If not it takes a step, so that a polling loop ends.
  CUresult poll(const Marker &Goal);

  /// The first fault. It is sticky: no work runs after it.
  CUresult fault() const { return Fault; }

private:
  std::vector<Marker> implicitOrder(const Queue &Stream);
  void step(Queue &Stream);

  std::shared_ptr<Queue> Legacy = std::make_shared<Queue>();
  std::unordered_map<std::thread::id, std::shared_ptr<Queue>> PerThread;
  /// The queues with pending work, which outlives a destroyed stream.
  std::vector<std::shared_ptr<Queue>> Busy;
  Random Choices;
  CUresult Fault = CUDA_SUCCESS;
};

} // namespace axle::sim
