// Runs the threads of one launch in an adversarial order, and makes them meet.

#pragma once

#include "Fiber.h"
#include "Kernel.h"
#include "SharedMemory.h"

#include <memory>

namespace axle::sim {

using LaneMask = uint32_t;
using WarpMask = uint32_t;
using LaneValues = std::array<uint32_t, WarpSize>;

/// A call of a primitive at which threads meet.
struct Site {
  const void *Address = nullptr;
  const char *Name = nullptr;
};

struct AsyncCopy {
  uint64_t Target;
  size_t Size;
  std::array<std::byte, 16> Bytes;
  unsigned Commits = 0; // since it started
};

struct Thread {
  Fiber Context;
  std::vector<AsyncCopy> CopiesInFlight;
  /// For each batch of products, some shared addresses that it reads. The last is still open.
  std::vector<std::vector<uint64_t>> ProductsInFlight{1};
  uint64_t ClusterBarriers = 0; // at which it has arrived
};

/// A member lane that is not ready, asleep or exited is waiting at the meeting.
struct Warp {
  LaneMask Members = 0, Ready = 0, Asleep = 0, Exited = 0;
  Site Meeting;
  bool AtBarrier = false;
  /// Two copies, since a lane may reach the next meeting before another has read this one's.
  LaneValues Offered{}, Agreed{};
};

struct Block {
  unsigned Index = 0;
  std::vector<Thread> Threads;
  std::vector<Warp> Warps;
  SharedMemory Shared;
  WarpMask Live = 0, Ready = 0, Asleep = 0, AtBarrier = 0;
  Site Barrier;
  /// Starved blocks and warps are seldom run while others can be.
  bool Starved = false;
  WarpMask StarvedWarps = 0;
  uint64_t ProgressAtLastWake = 0;
};

class Scheduler {
public:
  explicit Scheduler(const Launch &Work);
  CUresult run();

  // The rest is for the running thread.

  Block &block() const { return *CurrentBlock; }
  Thread &thread() const { return CurrentBlock->Threads[CurrentThread]; }
  Warp &warp() const { return CurrentBlock->Warps[warpIndex()]; }
  unsigned threadIndex() const { return CurrentThread; }
  unsigned warpIndex() const { return CurrentThread / WarpSize; }
  unsigned lane() const { return CurrentThread % WarpSize; }
  Random &random() { return Choices; }

  /// Lets any other thread run.
  void yield();
  /// Yields from a spin loop, until there is a reason to look again.
  void sleep();
  /// Reports something that could end another thread's spin loop.
  void noteProgress();

  /// Waits for the warp's other lanes, and returns what each of them offered.
  const LaneValues &exchange(Site Where, uint32_t Value);
  /// Whether no other lane of the warp has yet to arrive at its next meeting.
  bool isLastToArrive() const { return (warp().Ready | warp().Asleep) == laneBit(); }
  void barrier(Site Where);
  void arriveInCluster();
  void waitForCluster();

  /// Reports the running thread's fault and abandons the launch.
  [[noreturn, gnu::cold, gnu::format(printf, 3, 4)]] void fault(CUresult Code, const char *Format,
                                                                ...);

private:
  LaneMask laneBit() const { return LaneMask{1} << lane(); }
  WarpMask warpBit() const { return WarpMask{1} << warpIndex(); }

  void startBlock(Block &Slot);
  void wake(Block &Sleeper);
  void runBlock(Block &Chosen);
  void runWarp(unsigned Index);

  static void threadMain();
  void arrive(Site Where, bool AtBarrier);
  void stopLane();
  void settleWarp();
  void settleBarrier();

  const Launch &Work;
  Random Choices;
  std::vector<unsigned> Unstarted;
  std::vector<uint64_t> Arrivals; // of threads at each cluster's barriers
  std::vector<std::unique_ptr<Block>> Resident;
  Block *CurrentBlock = nullptr;
  unsigned CurrentThread = 0;
  bool TurnIsOver = false;
  uint64_t Progress = 0;
  unsigned FruitlessWakes = 0;
  CUresult Result = CUDA_SUCCESS;
};

} // namespace axle::sim
