#include "Skeletons.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec::cpu {

static void offerScalar(Offers &Offered) {
  Offered.add("scalar", IndexSpace(Offered.S, Offered.Host)).Emit = [](BlockCode &Code) {
    Lanes(Code, {}).commit(selectNodes(Code.S, [](const Node &N) { return N.is(node::Effect); }));
  };
}

/// Each part has its own passes.
static void offerJoint(Offers &Offered) {
  Variant &V = Offered.add("joint", IndexSpace(Offered.S, Offered.Host));
  const HostInt Zero = Offered.Host.number(0);
  std::vector<std::pair<Variant, HostInt>> Parts;
  V.Passes = Zero;
  for (const Stage &Part : Offered.S.Parts) {
    const Offers Own(Part, Offered.Host, Offered.Options, Offered.Layout);
    V.Blocks = max(V.Blocks, Parts.emplace_back(Own.All.front(), V.Passes).first.Blocks);
    V.Passes = V.Passes + 1;
    V.ThreadBytes = max(V.ThreadBytes, Own.All.front().ThreadBytes);
  }
  V.IdleInLastPass = V.Blocks - Parts.back().first.Blocks;
  V.Emit = [Parts](BlockCode &Whole) {
    KernelWriter &M = Whole.M;
    for (const auto &[Part, Own] : zip_equal(Whole.S.Parts, Parts))
      M.when((Whole.pass() == M.fromHost(Own.second)) &
                 (Whole.block() < M.fromHost(Own.first.Blocks)),
             [&] {
               BlockCode Code(Whole, Part, Own.first.Space);
               Own.first.Emit(Code);
             });
  };
}

Offers::Offers(const Stage &S, StageProgram &Host, const CodeGenOptions &Options,
               const DataLayout &Layout)
    : S(S), Host(Host), Options(Options), Layout(Layout),
      BlockElements(sized(bit_floor(std::clamp((1u << 19) / elementCost(S), 1u << 10, 1u << 15)),
                          2 * MostLanes)) {
  if (S.Kind == StageKind::Scalar)
    offerScalar(*this);
  else if (S.Kind == StageKind::Joint)
    offerJoint(*this);
  else if (S.Kind == StageKind::Sort)
    offerSort(*this);
  else if (S.Contraction)
    offerContraction(*this);
  else {
    if (S.Kind != StageKind::Sweep)
      offerRows(*this);
    if (S.Kind == StageKind::Map) {
      offerShortRows(*this);
      offerStencil(*this);
      offerStrips(*this);
    }
    if (S.Axis != AllAxes && !S.Bands)
      offerColumns(*this);
  }
}

Variant &Offers::add(StringRef Name, const IndexSpace &Space) {
  const HostInt Zero = Host.number(0), One = Host.number(1);
  // One thread does a scatter's blocks in order, so the last writer wins and sums are repeatable.
  const HostInt Turn = Host.number(nodesOf(S, NodeKind::Scatter).empty() ? 0 : INT64_MAX);
  return All.emplace_back(Variant{Name.str(), Space, One, One, One, One, Zero, Zero, Zero, Turn});
}

int64_t Offers::bytesOf(ArrayRef<NodeId> Nodes) const {
  uint64_t Bytes = 0;
  for (NodeId Id : Nodes)
    Bytes += Layout.getTypeAllocSize(S.Nodes[Id].Type);
  return int64_t(Bytes);
}

unsigned widthFor(const BlockCode &Code, bool HoldPartials) {
  constexpr unsigned MostLeaves = 8, MostLightCost = 8, LeastWidth = 4;
  const Stage &S = Code.S;
  const DataLayout &Layout = Code.M.GetInsertBlock()->getDataLayout();
  uint64_t Bytes = 1;
  for (const Node &N : S.Nodes) {
    if (N.Varies == Scope::Uniform || N.Type->isVoidTy())
      continue;
    const SmallVector<Leaf> Leaves = leavesOf(Layout, N.Type);
    auto FitsLane = [](const Leaf &Own) {
      return isStorable(Own.Type) || Own.Type->isIntegerTy(1);
    };
    if (Leaves.size() > MostLeaves || !all_of(Leaves, FitsLane))
      return 1;
    const bool Moves = N.Kind == NodeKind::Load || N.is(node::Writer) || N.is(node::Fold);
    const bool IsWhole = Moves && N.Varies == Scope::Element &&
                         (N.is(node::Fold) || S.Operands[N.Index].Usual.Pitch == 1);
    for (const Leaf &Own : Leaves)
      // Narrow elements fill a register only if nothing widens them to floats or takes them singly.
      if (N.Function && Own.Type->isFloatingPointTy())
        Bytes = std::max({Bytes, Own.Bytes, uint64_t{4}});
      else if (Moves && N.Varies == Scope::Element)
        Bytes = std::max(Bytes, IsWhole && Leaves.size() == 1 ? Own.Bytes : 4);
      else if (N.Kind == NodeKind::Gather || N.is(node::Fold))
        Bytes = std::max(Bytes, S.Neighbourhoods.empty() ? 4 : Own.Bytes);
  }
  // A long filter is one chain of steps, so a second register's chain fills the waits.
  if (S.Kind == StageKind::Map && S.Extents.size() == 1 && !S.Neighbourhoods.empty() && Bytes >= 4)
    Bytes /= 2;
  if (!HoldPartials || !Code.Target.hasFma())
    return std::max<unsigned>(Code.Target.VectorBytes / Bytes, LeastWidth);
  // Two registers, so that a light fold does not wait for its last step.
  const bool IsLight = elementCost(S) <= MostLightCost && !S.KeepsOrder && !S.Bands &&
                       nodesOf(S, NodeKind::Scan).empty();
  return Processors[size_t(format::InstructionSet::Avx512)].VectorBytes /
         std::max<unsigned>(Bytes, 4) * (IsLight ? 2 : 1);
}

Course alongMovableAxes(const BlockCode &Code, unsigned Width) {
  const Stage &S = Code.S;
  Course Along{.Axis = S.Extents.size() - (S.Axis == AllAxes ? 1 : 2), .Width = Width};
  for (auto [Axis, Extent] : enumerate(S.Extents))
    if (int(Axis) != S.Axis) {
      if (Along.Possible == 0 || Extent != SizeTable::One)
        Along.Usual = Axis;
      Along.Possible |= 1 << Axis;
    }
  return Along;
}

HostInt bringLongAxisLast(IndexSpace &Space, size_t Rank) {
  constexpr int64_t MostShort = 7, LeastLong = 16;
  HostInt IsSought = Space.extent(Rank - 1) <= MostShort;
  std::vector IsWanted(Rank, IsSought.like(0));
  for (size_t Axis : reverse(seq(Rank - 1))) {
    IsWanted[Axis] = IsSought && Space.extent(Axis) >= LeastLong;
    IsSought = IsSought && !IsWanted[Axis];
  }
  return Space.bringTo(Rank - 1, [&](size_t Axis) { return IsWanted[Axis]; });
}

} // namespace axlec::cpu
