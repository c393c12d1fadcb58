#include "Scheduler.h"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <numeric>
#include <utility>

namespace axle::sim {
namespace {

/// Each stack takes two of the 65,530 mappings that Linux allows a process by default.
constexpr unsigned MaxResidentThreads = 16384;
/// How often all spinning threads look again in vain before that is a deadlock. More than once,
/// since a loop may back off, or give up by itself.
constexpr unsigned MaxFruitlessWakes = 256;
constexpr unsigned StarvationOdds = 32;

Scheduler *Running = nullptr;

uint32_t lowBits(unsigned Count) { return Count >= 32 ? ~0U : (1U << Count) - 1; }

} // namespace

Scheduler::Scheduler(const Launch &Work)
    : Work(Work), Choices(Work.Seed), Arrivals(Work.Blocks / Work.ClusterBlocks) {
  std::vector<unsigned> Clusters(Arrivals.size());
  std::iota(Clusters.begin(), Clusters.end(), 0);
  Choices.shuffle(Clusters);
  for (const unsigned Cluster : Clusters)
    for (unsigned Member = 0; Member < Work.ClusterBlocks; ++Member)
      Unstarted.push_back(Cluster * Work.ClusterBlocks + Member);

  const Settings &Machine = settings();
  unsigned Capacity = Machine.Multiprocessors * Machine.occupancy(Work.Threads, Work.SharedBytes);
  Resident.resize(std::max(std::min({Work.Blocks, Capacity, MaxResidentThreads / Work.Threads}),
                           Work.ClusterBlocks));
  for (auto &Slot : Resident) {
    Slot = std::make_unique<Block>();
    Slot->Threads = std::vector<Thread>(Work.Threads);
    Slot->Warps.resize((Work.Threads + WarpSize - 1) / WarpSize);
    startBlock(*Slot);
  }
}

void Scheduler::startBlock(Block &Slot) {
  Slot.Index = Unstarted.back();
  Unstarted.pop_back();
  Slot.Shared.reset(Work.SharedBytes, Choices);
  Slot.Live = Slot.Ready = lowBits(Slot.Warps.size());
  Slot.Starved = Choices.oneIn(4);
  Slot.StarvedWarps = Choices.next();
  for (unsigned Index = 0; Index < Slot.Warps.size(); ++Index) {
    Warp &Fresh = Slot.Warps[Index];
    Fresh.Members = Fresh.Ready = lowBits(Work.Threads - Index * WarpSize);
    Fresh.Exited = 0;
  }
}

CUresult Scheduler::run() {
  Running = this;
  while (!Resident.empty() && Result == CUDA_SUCCESS) {
    auto &Chosen = Resident[Choices.below(Resident.size())];
    if (Chosen->ProgressAtLastWake != Progress)
      wake(*Chosen);

    if (!Chosen->Ready) {
      auto IsStuck = [&](auto &B) { return !B->Ready && B->ProgressAtLastWake == Progress; };
      if (std::ranges::all_of(Resident, IsStuck)) {
        ++FruitlessWakes;
        for (auto &Stuck : Resident)
          wake(*Stuck);
      }
      continue;
    }
    if (Chosen->Starved && !Choices.oneIn(StarvationOdds))
      continue;

    runBlock(*Chosen);
    if (Chosen->Live)
      continue;
    if (Unstarted.empty()) {
      std::swap(Chosen, Resident.back());
      Resident.pop_back();
    } else {
      startBlock(*Chosen);
    }
  }
  Running = nullptr;
  return Result;
}

void Scheduler::wake(Block &Sleeper) {
  Sleeper.ProgressAtLastWake = Progress;
  Sleeper.Ready |= Sleeper.Asleep;
  for (; Sleeper.Asleep; Sleeper.Asleep &= Sleeper.Asleep - 1) {
    Warp &Woken = Sleeper.Warps[std::countr_zero(Sleeper.Asleep)];
    Woken.Ready |= std::exchange(Woken.Asleep, 0);
  }
}

// Turns have log-uniform lengths, which mixes fine interleaving with long solo runs.
void Scheduler::runBlock(Block &Chosen) {
  CurrentBlock = &Chosen;
  for (unsigned Turns = 1U << Choices.below(9); Turns && Chosen.Ready && !Result; --Turns) {
    WarpMask Favoured = Chosen.Ready & ~Chosen.StarvedWarps;
    runWarp(Choices.pickBit(Favoured && !Choices.oneIn(StarvationOdds) ? Favoured : Chosen.Ready));
    if (TurnIsOver && Choices.oneIn(2))
      return;
  }
}

void Scheduler::runWarp(unsigned Index) {
  Warp &Chosen = block().Warps[Index];
  TurnIsOver = false;
  for (unsigned Steps = 1U << Choices.below(12); Steps && Chosen.Ready && !TurnIsOver; --Steps) {
    CurrentThread = Index * WarpSize + Choices.pickBit(Chosen.Ready);
    Fiber &Context = thread().Context;
    if (!Context.started())
      Context.start(threadMain);
    Context.resume();
    if (Chosen.Exited & laneBit())
      Context.release();
  }
}

void Scheduler::threadMain() {
  Scheduler &Self = *Running;
  Self.Work.Code->Entry(Self.Work.Arguments.data());
  Self.thread().CopiesInFlight.clear();
  Self.thread().ClusterBarriers = 0;
  Self.warp().Exited |= Self.laneBit();
  Self.FruitlessWakes = 0;
  Self.stopLane();
}

void Scheduler::yield() {
  TurnIsOver = Choices.oneIn(4);
  thread().Context.suspend();
}

void Scheduler::sleep() {
  if (FruitlessWakes > MaxFruitlessWakes)
    fault(CUDA_ERROR_LAUNCH_TIMEOUT,
          "deadlock: this thread spins, all %zu resident blocks are stuck, and %zu cannot start",
          Resident.size(), Unstarted.size());
  warp().Asleep |= laneBit();
  block().Asleep |= warpBit();
  stopLane();
}

void Scheduler::noteProgress() {
  ++Progress;
  FruitlessWakes = 0;
}

const LaneValues &Scheduler::exchange(Site Where, uint32_t Value) {
  warp().Offered[lane()] = Value;
  arrive(Where, /*AtBarrier=*/false);
  return warp().Agreed;
}

void Scheduler::barrier(Site Where) { arrive(Where, /*AtBarrier=*/true); }

void Scheduler::arriveInCluster() {
  ++thread().ClusterBarriers;
  if (++Arrivals[block().Index / Work.ClusterBlocks] % (Work.ClusterBlocks * Work.Threads) == 0)
    noteProgress();
}

void Scheduler::waitForCluster() {
  while (Arrivals[block().Index / Work.ClusterBlocks] <
         thread().ClusterBarriers * Work.ClusterBlocks * Work.Threads)
    sleep();
}

void Scheduler::arrive(Site Where, bool AtBarrier) {
  Warp &Own = warp();
  LaneMask Waiting = Own.Members & ~(Own.Ready | Own.Asleep | Own.Exited);
  if (Waiting && Own.Meeting.Address != Where.Address)
    fault(CUDA_ERROR_ILLEGAL_INSTRUCTION,
          "divergent %s: lane %d of the warp waits at a different %s", Where.Name,
          std::countr_zero(Waiting), Own.Meeting.Name);
  Own.Meeting = Where;
  Own.AtBarrier = AtBarrier;
  stopLane();
}

void Scheduler::stopLane() {
  Warp &Own = warp();
  Own.Ready &= ~laneBit();
  if (!Own.Ready) {
    block().Ready &= ~warpBit();
    if (!Own.Asleep)
      settleWarp();
  }
  thread().Context.suspend();
}

/// Decides what follows once each lane has either exited or arrived.
void Scheduler::settleWarp() {
  Block &B = block();
  Warp &Own = warp();
  if (Own.Exited == Own.Members) {
    B.Live &= ~warpBit();
    settleBarrier();
  } else if (Own.Exited) {
    fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "divergent %s: lane %d waits for lane %d, which exited",
          Own.Meeting.Name, std::countr_zero(Own.Members & ~Own.Exited),
          std::countr_zero(Own.Exited));
  } else if (Own.AtBarrier) {
    if (B.AtBarrier && B.Barrier.Address != Own.Meeting.Address)
      fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "divergent barrier: warp %d waits at a different one",
            std::countr_zero(B.AtBarrier));
    B.Barrier = Own.Meeting;
    B.AtBarrier |= warpBit();
    settleBarrier();
  } else {
    Own.Agreed = Own.Offered;
    Own.Ready = Own.Members;
    B.Ready |= warpBit();
  }
}

void Scheduler::settleBarrier() {
  Block &B = block();
  if (B.AtBarrier != B.Live)
    return;
  B.Shared.syncBlock();
  B.Ready = std::exchange(B.AtBarrier, 0);
  for (Warp &Released : B.Warps)
    Released.Ready = Released.Members & ~Released.Exited;
  if (Choices.oneIn(2))
    B.StarvedWarps = Choices.next();
}

void Scheduler::fault(CUresult Code, const char *Format, ...) {
  char What[512];
  va_list Arguments;
  va_start(Arguments, Format);
  std::vsnprintf(What, sizeof What, Format, Arguments);
  va_end(Arguments);
  std::fprintf(stderr, "axle-sim: kernel %s, block %u, thread %u: %s (AXLE_SIM_SEED=%" PRIu64 ")\n",
               Work.Code->Name.c_str(), block().Index, CurrentThread, What, settings().Seed);
  Result = Code;
  TurnIsOver = true;
  thread().Context.suspend();
  __builtin_unreachable();
}

} // namespace axle::sim
