#include "Windows.h"

using namespace llvm;

namespace axlec {

using format::RowMap;

/// The numbers past the kernel's cuts stand for the stages themselves.
static unsigned cutOfGroup(const Kernel &K, unsigned Group) { return K.Cuts.size() + 1 + Group; }

Windows::Windows(Kernel &K, const Schedule &S, const Homes &Memory, unsigned GroupIndex,
                 format::Image &Outline)
    : K(K), G(S.Groups[GroupIndex]), Outline(Outline), OwnCut(cutOfGroup(K, GroupIndex)) {
  const Division &Asked = G.AmongRanks;
  if (!Asked.IsDivided)
    return;
  Result.IsDivided = true;
  Result.IsInOnePiece = Asked.IsInOnePiece;
  Result.Length = Asked.Axis ? G.Domain[*Asked.Axis] : SizeTable::One;
  Result.DividedBy = Asked.Required ? *Asked.Required : chooseOwner(S);
  // First, so that a read of what is written finds its window.
  for (ValueId Root : G.Roots)
    if (const Op &O = K[Root]; O.Kind == OpKind::Store && Memory.at(Root).SplitAxis)
      open(Memory.at(Root), *accessBy(K.Sizes, O.Map[0], K[subjectOf(O)].Extents), true);
}

/// A temporary that is only on its way to a store had better lie where that needs it.
format::Owner Windows::chooseOwner(const Schedule &S) const {
  for (const Group &Later : S.Groups)
    for (ValueId Root : Later.Roots)
      if (const Division &Theirs = Later.AmongRanks;
          K[Root].Kind == OpKind::Store && is_contained(G.Roots, subjectOf(K[Root])) &&
          Later.Domain == G.Domain && Theirs.Required && Theirs.suits(G.AmongRanks))
        return *Theirs.Required;
  return G.AmongRanks.Preferred.value_or(ownerOfRows(Result.Length));
}

SizeId Windows::fact(format::PieceFact What) const {
  return K.Sizes.leaf(SizeOp::OfPiece, OwnCut, unsigned(What));
}

/// Reads that lie a few rows apart share a window, as a stencil's tile needs them to.
bool Windows::widen(format::Window &Known, const RowMap &Wanted) {
  constexpr int64_t MostRowsApart = 64;
  RowMap &Reach = Known.Reach;
  if (Reach == Wanted)
    return true;
  const SizeId Rows = Outline.Buffers[Outline.Buffers[Known.Buffer].Index].WholeRows;
  auto OnlyAddsEdges = [&](const RowMap &With, const RowMap &Plain) {
    return Plain.Then.empty() && With.Then == std::vector{format::RowStep{With.Then[0].Edge, Rows}};
  };
  if (Known.IsWritten || Reach.Step != Wanted.Step || Reach.Divisor != Wanted.Divisor ||
      !(Reach.Then == Wanted.Then ||
        (Reach.Then.empty() ? OnlyAddsEdges(Wanted, Reach) : OnlyAddsEdges(Reach, Wanted))))
    return false;
  const SizeId Distance = K.Sizes.apply(SizeOp::Sub, Wanted.Low, Reach.Low);
  const Trials Tried(K.Sizes, Outline.Buffers);
  if (Tried.First[Distance] != Tried.Second[Distance] ||
      AbsoluteValue(Tried.First[Distance]) > MostRowsApart)
    return false;
  Reach.Low = K.Sizes.apply(SizeOp::SMin, Reach.Low, Wanted.Low);
  Reach.High = K.Sizes.apply(SizeOp::SMax, Reach.High, Wanted.High);
  if (Reach.Then.empty())
    Reach.Then = Wanted.Then;
  return true;
}

std::pair<uint32_t, Affine> Windows::open(const Home &Source, const RowAccess &Rows,
                                          bool IsWritten) {
  auto Found = find_if(Result.Windows, [&](format::Window &Known) {
    return Outline.Buffers[Known.Buffer].Index == Source.Buffer &&
           (IsWritten ? Known.Reach == Rows.Reach : widen(Known, Rows.Reach));
  });
  if (Found == Result.Windows.end()) {
    const uint32_t Index = Outline.Buffers.size();
    const format::Buffer &Split = Outline.Buffers[Source.Buffer];
    format::Buffer New{format::BufferKind::Window, Source.Buffer, Split.ElementBytes,
                       Split.Extents};
    New.Extents[0] = shardFact(K.Sizes, Index, format::ShardFact::Count);
    Outline.Buffers.push_back(std::move(New));
    Found = Result.Windows.insert(Found, {Index, Rows.Reach, IsWritten});
  }
  Affine Place = Rows.Place;
  Place.Offset = K.Sizes.apply(SizeOp::Sub, Place.Offset,
                               shardFact(K.Sizes, Found->Buffer, format::ShardFact::First));
  return {Found->Buffer, Place};
}

void Windows::noteWritten(uint32_t Buffer) {
  if (const format::Buffer &B = Outline.Buffers[Buffer]; Result.IsDivided &&
                                                         B.Kind == format::BufferKind::Temporary &&
                                                         B.Lies == format::Spread::Whole)
    Result.Collected.push_back(Buffer);
}

Affine Windows::inPiece(Affine Formula) const {
  const std::optional<size_t> Axis = G.AmongRanks.Axis;
  if (!Axis || Formula.Steps.empty())
    return Formula;
  Formula.Offset = K.Sizes.add(Formula.Offset,
                               K.Sizes.mul(Formula.Steps[*Axis], fact(format::PieceFact::First)));
  for (Quotient &Q : Formula.Quotients)
    Q.Of = inPiece(Q.Of);
  return Formula;
}

Shape Windows::pieceExtents() const {
  Shape Extents = G.Domain;
  if (const std::optional<size_t> Axis = G.AmongRanks.Axis)
    Extents[*Axis] = fact(format::PieceFact::Count);
  return Extents;
}

void resolveCuts(const Kernel &K, const Schedule &S, format::SizeProgram &Sizes) {
  DenseMap<int64_t, unsigned> Stages;
  for (auto [Index, G] : enumerate(S.Groups)) {
    Stages[cutOfGroup(K, Index)] = Index;
    for (ValueId Root : G.Roots)
      Stages.try_emplace(K[Root].Cut, Index);
  }
  for (format::Size &Each : Sizes)
    if (Each.Op == SizeOp::OfPiece)
      Each.A = Stages.at(Each.A);
}

} // namespace axlec
