#include "Sweeps.h"

using namespace llvm;

namespace axlec {

std::vector<NodeIds> foldGroups(const Stage &S) {
  std::vector<NodeIds> Groups;
  for (unsigned Depth = 1; Depth <= S.Phases; ++Depth)
    for (NodeKind Kind : {NodeKind::Reduce, NodeKind::Scan})
      if (NodeIds Found =
              selectNodes(S, [&](const Node &N) { return N.Kind == Kind && N.Depth == Depth; });
          !Found.empty())
        Groups.push_back(Found);
  return Groups;
}

unsigned largestFoldGroup(const Stage &S) {
  unsigned Bytes = 4;
  for (const NodeIds &Nodes : foldGroups(S))
    Bytes = std::max(Bytes, accumulatorBytes(S, Nodes));
  return Bytes;
}

unsigned bytesOfPartials(const Stage &S) {
  unsigned Bytes = 0;
  for (const NodeIds &Nodes : foldGroups(S))
    Bytes += alignTo(accumulatorBytes(S, Nodes), 16);
  return Bytes;
}

/// Walks down from `Wanted` through what must be computed for each element, and calls `Stops` on
/// each node once.
static void walkInputs(const Stage &S, ArrayRef<NodeId> Wanted, function_ref<bool(NodeId)> Stops) {
  std::vector<bool> Needed(S.Nodes.size());
  for (NodeId Id : Wanted)
    Needed[Id] = true;
  for (NodeId Id = S.Nodes.size(); Id-- > 0;) {
    const Node &N = S.Nodes[Id];
    if (Needed[Id] && N.Varies == Scope::Element && N.Kind != NodeKind::Scan && !Stops(Id))
      for (NodeId Operand : N.Operands)
        Needed[Operand] = true;
  }
}

NodeIds loadsFor(const Stage &S, ArrayRef<NodeId> Wanted, ArrayRef<NodeId> Given) {
  NodeIds Loads;
  walkInputs(S, Wanted, [&](NodeId Id) {
    const bool IsGiven = is_contained(Given, Id);
    if (!IsGiven && S.Nodes[Id].Kind == NodeKind::Load)
      Loads.push_back(Id);
    return IsGiven;
  });
  std::reverse(Loads.begin(), Loads.end());
  return Loads;
}

/// The last values on the way to the later sweeps' work that are already known, so that softmax
/// keeps its exponentials. If those take more registers than the loads behind them, it is the
/// loads.
static NodeIds worthKeeping(const Stage &S, const std::vector<bool> &Known,
                            ArrayRef<NodeId> Later) {
  auto Frontier = [&](bool OnlyLoads) {
    NodeIds Found;
    walkInputs(S, Later, [&](NodeId Id) {
      const NodeKind Kind = S.Nodes[Id].Kind;
      if (!Known[Id] || (OnlyLoads ? Kind != NodeKind::Load : Kind == NodeKind::Index))
        return false;
      Found.push_back(Id);
      return true;
    });
    return Found;
  };
  auto Bytes = [&](const NodeIds &Nodes) {
    uint64_t Total = 0;
    for (NodeId Id : Nodes)
      Total += std::max<uint64_t>(bytesOnDevice(S.Nodes[Id].Type), 4);
    return Total;
  };
  NodeIds Computed = Frontier(false), Loaded = Frontier(true);
  return Bytes(Computed) <= std::max<uint64_t>(Bytes(Loaded), 4) ? Computed : Loaded;
}

unsigned sweepOfBands(const Stage &S) {
  const bool Waits =
      any_of(S.Nodes, [](const Node &N) { return N.Kind == NodeKind::Bands && N.Depth > 0; });
  return Waits || !effectsOf(S, true).empty() ? S.Phases : 0;
}

std::vector<Sweep> planSweeps(const Stage &S, bool HandsOn) {
  std::vector<Sweep> Sweeps(S.Phases + 1);
  Sweeps.back().Consumers = effectsOf(S, true);
  Sweeps.back().RunsOnWholeLines = !Sweeps.back().Consumers.empty();
  append_range(Sweeps[sweepOfBands(S)].Consumers, nodesOf(S, NodeKind::Bands));
  Sweeps[sweepOfBands(S)].RunsOnWholeLines |= S.Bands.has_value();
  std::vector<bool> FollowsScan(S.Nodes.size());
  for (auto [Id, N] : enumerate(S.Nodes)) {
    const bool IsScan = N.Kind == NodeKind::Scan;
    FollowsScan[Id] =
        IsScan || (N.Varies == Scope::Element &&
                   any_of(N.Operands, [&](NodeId Operand) { return FollowsScan[Operand]; }));
    if (!IsScan && N.Kind != NodeKind::Reduce)
      continue;
    Sweeps[N.Depth - 1].RunsOnWholeLines |= !IsScan;
    for (Sweep &Each : MutableArrayRef(Sweeps).drop_front(N.Depth - 1).take_front(IsScan ? ~0u : 1))
      Each.Consumers.push_back(Id);
  }

  std::vector<bool> Known(S.Nodes.size());
  NodeIds Kept;
  for (auto [Index, Each] : enumerate(Sweeps)) {
    Each.Inputs = inputsOf(S, Each.Consumers);
    if (!Each.RunsOnWholeLines || !HandsOn)
      continue;
    for (NodeId Id : Each.Inputs)
      Known[Id] = !FollowsScan[Id];
    NodeIds Later;
    for (const Sweep &Next : drop_begin(Sweeps, Index + 1))
      for (NodeId Id : Next.RunsOnWholeLines ? Next.Consumers : NodeIds{})
        Later.push_back(S.Nodes[Id].Operands[0]);
    Each.Given = Kept;
    Each.Kept = Kept = worthKeeping(S, Known, Later);
  }
  return Sweeps;
}

} // namespace axlec
