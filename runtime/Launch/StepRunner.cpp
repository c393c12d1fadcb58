// The host walks the steps, and queues each block that it comes to. Rounds that are all alike are
// recorded once and replayed. What the data decides is recorded with all its ways, as conditional
// nodes; where there are none, the host waits for the condition.
//
// A graph repeats addresses. So every way through such a step ends with each array in the buffer
// where it began, also on the host, since the layout of an array decides the order of its sums.
#include "StepRunner.h"

#include "Control/HostWalk.h"
#include "Control/Recording.h"
#include "Control/StepTraits.h"
#include "Control/Variables.h"

#include "Transfer.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

using namespace axle::format;

namespace axle::runtime {
namespace {

using Steps = std::span<const Step>;
using Binding = Variables::Binding;
using Handle = Recording::Handle;

/// A graph costs as much to make as some 40 launches, and saves two thirds of each.
constexpr std::uint64_t LeastReplayedGrids = 96, GridsInReplay = 24, MostGridsInRound = 1024;
/// A conditional node costs as much as three small grids, so several rounds share one. Those after
/// the last do nothing, which takes little time if their blocks are few.
constexpr std::uint64_t MostGuardedGrids = 32, MostGuardedRounds = 8, MostGuardedBlocks = 16384;

class StepRunner {
public:
  StepRunner(BlockRunner &Blocks, Arguments Given)
      : Blocks(Blocks), Queue(Blocks.Queue), Plan(Blocks.Code.Plan), Graphs(Queue),
        State(Plan, Given, Blocks.Space.Arrays,
              [&Blocks](std::uint64_t Bytes) { return Blocks.allocate(Bytes); }) {}
  ~StepRunner() {
    for (const auto &[Whose, Kept] : Recorded)
      if (Kept.Graph)
        Queue.discardLater(Kept.Graph);
  }
  StepRunner(const StepRunner &) = delete;
  StepRunner &operator=(const StepRunner &) = delete;

  void runAll() {
    const Binding AtFirst = State.binding();
    auto GiveBack = [&] {
      State.forgetOwn();
      restore(AtFirst);
    };
    try {
      run(Plan.Steps);
    } catch (const error &) {
      cleanUp(Queue.Gpu, GiveBack);
      throw;
    }
    GiveBack();
  }

private:
  struct KeptGraph {
    std::vector<std::int64_t> Key;
    CUgraphExec Graph = nullptr;
    std::uint64_t Grids = 0;
  };

  void run(Steps All) { walk(Plan, All, State, Actions); }

  void runBlock(const Block &Part) {
    State.enter(Part, Blocks.Space.Sizes);
    Blocks.prepare(Part);
    Blocks.run(Part, State.arguments());
  }

  bool takesOver(const Step &S) {
    const bool IsLoop = S.Kind == StepKind::Loop;
    if (!IsLoop && !S.IsOnDevice)
      return false;
    S.IsOnDevice ? decide(S) : count(S);
    if (IsLoop)
      throwFault();
    return true;
  }

  void copy(const region &From, const region &To) {
    ++Unguarded;
    Blocks.copy(From, To);
  }

  void restore(const Binding &Wanted) { State.restore(Wanted, Actions.Copy); }

  std::int64_t fetch(const region &From) {
    std::int64_t Value = 0;
    download(Queue, From, {reinterpret_cast<std::byte *>(&Value), From.element_size});
    throwFault();
    return Value;
  }

  /// Ends the launch if one of its rules is already known to be broken.
  void throwFault() {
    if (hasFaulted())
      Queue.wait();
  }

  bool hasFaulted() const {
    return !Plan.Sites.empty() && !Graphs.isOn() &&
           __atomic_load_n(&Queue.faultRecord()->Site, __ATOMIC_RELAXED) -
                   Blocks.Code.Source.FirstSite <
               Plan.Sites.size();
  }

  const StepTraits &traitsOf(const Step &Outer) {
    return AllTraits.try_emplace(&Outer, Plan, Outer).first->second;
  }

  /// The graph of some work for a step, which is recorded again if that would now be different.
  const KeptGraph &graphFor(const Step &S, const Recording::Work &Work) {
    std::vector<std::int64_t> Key;
    for (const std::uint32_t Index : traitsOf(S).Integers)
      Key.push_back(State.integer(Index));
    KeptGraph &Kept = Recorded[{&S, State.binding()}];
    auto WithAddresses = [&] {
      std::vector All = Key;
      for (const region &Each : Blocks.Space.Arrays)
        All.push_back(static_cast<std::int64_t>(addressOf(Each.data)));
      return All;
    };
    if (Kept.Graph && Kept.Key == WithAddresses())
      return Kept;
    if (Kept.Graph)
      Queue.discardLater(std::exchange(Kept.Graph, nullptr));
    const std::uint64_t Before = Queue.Grids;
    Kept.Graph = Graphs.record(Work);
    Kept.Grids = std::exchange(Queue.Grids, Before) - Before;
    Kept.Key = WithAddresses();
    return Kept;
  }

  void launch(const KeptGraph &Kept) {
    Graphs.launch(Kept.Graph);
    Queue.Grids += Kept.Grids;
  }

  // Loops that the host counts.

  bool hasAlikeRounds(const Step &Loop) {
    const StepTraits &Inner = traitsOf(Loop);
    return !Inner.Fetches && Queue.Gpu.MaxLaunchMs == 0 &&
           (!Inner.IsDecidedOnDevice || Queue.Gpu.hasConditionalNodes()) &&
           !Inner.readsCounterOf(Loop);
  }

  void count(const Step &Loop) {
    constexpr std::uint64_t MostAhead = 1 << 14;
    State.assign(Loop.Starts, State.evaluate(Loop));
    const Binding AtFirst = State.binding();
    const std::uint64_t GridsBefore = Queue.Grids;
    run(Loop.Body);
    if (!hasAlikeRounds(Loop)) {
      while (!hasFaulted() && State.advance(Loop))
        run(Loop.Body);
      return;
    }

    const std::uint64_t Grids = Queue.Grids - GridsBefore, Period = periodSince(AtFirst);
    for (bool GoesOn = true; GoesOn && !hasFaulted();) {
      std::uint64_t Rounds = 0;
      while ((Rounds < MostAhead || Graphs.isOn()) && (GoesOn = State.advance(Loop)))
        ++Rounds;
      repeat(Loop, Rounds, std::max<std::uint64_t>(Grids, 1), Period);
    }
  }

  /// After how many rounds like the last each array has the same buffer again.
  std::uint64_t periodSince(const Binding &Before) const {
    std::uint64_t Period = 1;
    for (std::uint32_t First = 0; First < Before.size(); ++First) {
      std::uint64_t Length = 1;
      for (std::uint32_t I = First; State.binding()[I] != Before[First]; ++Length)
        I = std::ranges::find(Before, State.binding()[I]) - Before.begin();
      Period = std::lcm(Period, Length);
    }
    return Period;
  }

  void repeat(const Step &Loop, std::uint64_t Rounds, std::uint64_t Grids, std::uint64_t Period) {
    const std::uint64_t Together = Period * ((GridsInReplay - 1) / (Period * Grids) + 1);
    auto RunSome = [&](std::uint64_t Count) {
      for (; Count > 0 && !hasFaulted(); --Count)
        run(Loop.Body);
    };
    const std::uint64_t Replays = Rounds / Together;
    // In a graph, small loops are cheaper as they are than with a node of their own.
    if (Replays < 2 || Rounds * Grids < LeastReplayedGrids * (Graphs.isOn() ? 4 : 1) ||
        (Graphs.isOn() ? !Queue.Gpu.hasConditionalNodes() : Grids > MostGridsInRound))
      return RunSome(Rounds);

    if (Graphs.isOn()) {
      repeatOnDevice(Replays, [&] { RunSome(Together); });
    } else if (const KeptGraph *Kept = tryRecording(Loop, [&] { RunSome(Together); })) {
      for (std::uint64_t I = 0; I < Replays && !hasFaulted(); ++I)
        launch(*Kept);
    } else {
      RunSome(Replays * Together);
    }
    RunSome(Rounds % Together);
  }

  void repeatOnDevice(std::uint64_t Times, const Recording::Work &Body) {
    const Handle Again = Graphs.newHandle(Graphs.graph());
    Steering How =
        untilFault({.Rounds = Blocks.allocate(sizeof Times), .HandleCount = 1, .Handles = {Again}});
    How.setMasks([](int Outcome) { return Outcome == 0; });
    Steering First = How;
    First.Start = Times;
    Graphs.steer(First);
    Graphs.addNode(Again, CU_GRAPH_COND_TYPE_WHILE, [&] {
      Body();
      Graphs.steer(How);
    });
  }

  Steering untilFault(Steering How) const {
    How.Fault = Plan.Sites.empty() ? 0 : addressOf(Queue.faultRecord());
    How.FirstSite = Blocks.Code.Source.FirstSite;
    How.Sites = Plan.Sites.size();
    return How;
  }

  // What the data decides.

  /// Null if a check fails, which only running shows to matter.
  const KeptGraph *tryRecording(const Step &S, const Recording::Work &Work) {
    const Binding Before = State.binding();
    try {
      return &graphFor(S, Work);
    } catch (const error &Cause) {
      Blocks.Guard = 0;
      State.rebind(Before);
      if (Cause.code() == errc::driver)
        throw;
      return nullptr;
    }
  }

  /// Stages that do nothing cost less than making a graph.
  void runGuarded(const Step &If) {
    Blocks.Guard = addressOf(State.array(If.Subject).data);
    try {
      run(If.Body);
    } catch (const error &Cause) {
      if (Cause.code() == errc::driver || Graphs.isOn() || fetch(State.array(If.Subject)))
        throw;
    }
    Blocks.Guard = 0;
  }

  void decide(const Step &S) {
    ++Unguarded;
    if (S.Kind == StepKind::If && traitsOf(S).AreJustStages && !Queue.Recorder &&
        Queue.Gpu.MaxLaunchMs == 0)
      return runGuarded(S);
    auto Record = [&] { S.Kind == StepKind::If ? recordBranch(S) : recordLoop(S); };
    if (Graphs.isOn() && !Queue.Gpu.hasConditionalNodes())
      throw error(errc::argument, "the data decides the way at " + formatLine(S.Where) +
                                      ", and to capture that takes a driver for CUDA 12.4");
    if (Graphs.isOn())
      return Record();
    if (Queue.Gpu.hasConditionalNodes() && Queue.Gpu.MaxLaunchMs == 0 && !traitsOf(S).Fetches)
      if (const KeptGraph *Kept = tryRecording(S, Record))
        return launch(*Kept);

    const Binding AtFirst = State.binding();
    if (S.Kind == StepKind::Loop) {
      do
        runRound(S, AtFirst);
      while (fetch(State.array(S.Subject)));
    } else if (fetch(State.array(S.Subject))) {
      run(S.Body);
    }
    restore(AtFirst);
  }

  void runRound(const Step &Loop, const Binding &AtFirst) {
    run(Loop.Body);
    if (periodSince(AtFirst) >= Steering::MostHandles)
      restore(AtFirst);
  }

  void recordBranch(const Step &If) {
    const Binding AtFirst = State.binding();
    Steering How{.Flags = addressOf(State.array(If.Subject).data),
                 .FlagCount = 1,
                 .HandleCount = 1,
                 .Handles = {Graphs.newHandle(Graphs.graph())}};
    How.setMasks([](int Outcome) { return Outcome == 1; });
    Graphs.steer(How);
    Graphs.addNode(How.Handles[0], CU_GRAPH_COND_TYPE_IF, [&] {
      run(If.Body);
      restore(AtFirst);
    });
  }

  /// A loop's node runs as many rounds as bring the arrays back to their buffers. If it ends after
  /// fewer, a branch for that *phase* copies them back.
  struct LoopNode {
    const Step &Loop;
    CUgraph Outer;
    Steering How;                // with the loop's handle, and then that of each later phase
    std::vector<Binding> Phases; // from its start on
  };

  void recordLoop(const Step &Loop) {
    LoopNode Node{Loop, Graphs.graph(), {}, {State.binding()}};
    Node.How = {.Flags = Blocks.allocate(Steering::MostFlags),
                .FlagCount = Steering::MostFlags,
                .HandleCount = 1,
                .Handles = {Graphs.newHandle(Node.Outer)}};
    Node.How.setMasks([](int) { return 1; });
    Graphs.steer(Node.How);
    Graphs.addNode(Node.How.Handles[0], CU_GRAPH_COND_TYPE_WHILE, [&] { recordRounds(Node, 0); });
    for (std::size_t Phase = 1; Phase < Node.Phases.size(); ++Phase) {
      State.rebind(Node.Phases[Phase]);
      Graphs.addNode(Node.How.Handles[Phase], CU_GRAPH_COND_TYPE_IF,
                     [&] { restore(Node.Phases.front()); });
    }
  }

  /// Each writes its condition to a flag that guards the next. Where a round has more than stages,
  /// the next lies in a branch instead.
  void recordRounds(LoopNode &Node, std::uint64_t Done) {
    auto Record = [&](std::uint64_t Index) {
      Blocks.Guard = Index > 0 ? Node.How.Flags + Index - 1 : 0;
      State.lend(Node.Loop.Subject, Node.How.Flags + Index);
      runRound(Node.Loop, Node.Phases.front());
      Blocks.Guard = 0;
      if (std::ranges::count(Node.Phases, State.binding()) == 0)
        Node.Phases.push_back(State.binding());
    };
    const std::uint64_t OthersBefore = Unguarded, GridsBefore = Queue.Grids,
                        BlocksBefore = Blocks.BlocksQueued;
    Record(0);
    while (Done == 0 && Node.How.HandleCount < periodSince(Node.Phases.front()))
      Node.How.Handles[Node.How.HandleCount++] = Graphs.newHandle(Node.Outer);
    const std::uint64_t Period = Node.How.HandleCount;

    Steering How = untilFault(Node.How);
    const std::uint64_t Cheap =
        std::min({MostGuardedRounds, MostGuardedGrids / (Queue.Grids - GridsBefore + 1),
                  MostGuardedBlocks / (Blocks.BlocksQueued - BlocksBefore + 1)});
    How.FlagCount = Unguarded > OthersBefore ? 1 : std::max(Cheap / Period * Period, Period - Done);
    for (std::uint64_t Index = 1; Index < How.FlagCount; ++Index)
      Record(Index);
    const std::uint64_t Next = (Done + How.FlagCount) % Period;
    if (Next > 0)
      How.Handles[How.HandleCount++] = Graphs.newHandle(Graphs.graph());
    How.setMasks([&](int Outcome) {
      if (std::cmp_equal(Outcome, How.FlagCount))
        return Next > 0 ? 1 << Period : 1;
      return (1 << (Done + Outcome + 1) % Period) & ~1;
    });
    Graphs.steer(How);
    if (Next > 0)
      Graphs.addNode(How.Handles[Period], CU_GRAPH_COND_TYPE_IF, [&] { recordRounds(Node, Next); });
  }

  BlockRunner &Blocks;
  Stream &Queue;
  const Image &Plan;
  Recording Graphs;
  Variables State;
  const StepActions Actions{
      std::bind_front(&StepRunner::runBlock, this), std::bind_front(&StepRunner::copy, this),
      std::bind_front(&StepRunner::fetch, this), std::bind_front(&StepRunner::takesOver, this)};
  std::uint64_t Unguarded = 0; // how much has been queued that no guard would hold back
  std::map<const Step *, StepTraits> AllTraits;
  std::map<std::pair<const Step *, Binding>, KeptGraph> Recorded;
};

} // namespace

void runSteps(BlockRunner &Blocks, Arguments Given) { StepRunner(Blocks, Given).runAll(); }

} // namespace axle::runtime
