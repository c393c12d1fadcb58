#include "Contraction.h"

using namespace llvm;

namespace axlec {

/// Whether the address is a sum of what changes along the folded axis and what does along others.
static bool separates(const Stage &S, const Operand &O) {
  return none_of(O.Quotients, [&](const Quotient &Q) {
    return Q.Of.dependsOn(S.Axis) && any_of(seq<int>(S.Extents.size()), [&](int Axis) {
             return Axis != S.Axis && Q.Of.dependsOn(Axis);
           });
  });
}

Contraction::Contraction(const Stage &S, const IndexSpace &Space)
    : Extents(3, Space.size(SizeTable::One)) {
  auto PartOf = [&](size_t Axis) {
    return S.Contraction->Rows >> Axis & 1      ? Rows
           : S.Contraction->Columns >> Axis & 1 ? Columns
                                                : Batches;
  };
  for (size_t InResult : seq(S.Extents.size() - 1)) {
    const Part Which = PartOf(InResult + (int(InResult) >= S.Axis));
    Axes[Which].push_back(InResult);
    Extents[Which] = Extents[Which] * Space.extent(InResult);
  }

  constexpr unsigned Both = 1 << Rows | 1 << Columns;
  std::vector<unsigned> Sides(S.Nodes.size());
  const NodeIds Reductions = nodesOf(S, NodeKind::Reduce), Inputs = inputsOf(S, Reductions);
  auto Use = [&](NodeId Id) {
    NodeIds &Side = Handed[Sides[Id] == 1 << Columns];
    if (Sides[Id] != Both && S.Nodes[Id].Varies != Scope::Uniform && !is_contained(Side, Id))
      Side.push_back(Id);
  };
  for (NodeId Id : Inputs) {
    const Node &N = S.Nodes[Id];
    for (NodeId Operand : N.Operands)
      Sides[Id] |= Sides[Operand];
    if (is_contained({NodeKind::Load, NodeKind::Gather, NodeKind::Index}, N.Kind))
      for (size_t Axis : seq(S.Extents.size()))
        if (S.Operands[N.Index].dependsOn(Axis))
          Sides[Id] |= 1 << PartOf(Axis) & Both;
    if (Sides[Id] == Both)
      for_each(N.Operands, Use);
    else if (N.Kind == NodeKind::Load && Sides[Id] != 0 && N.Varies == Scope::Element &&
             separates(S, S.Operands[N.Index]))
      Streamed[Sides[Id] == 1 << Columns].push_back(Id);
  }
  for (NodeId Id : Reductions)
    Use(S.Nodes[Id].Operands[0]);
}

void Contraction::place(ElementCode &Code, Part Which, Int Index, Frame &F) const {
  for (size_t Axis : reverse(Axes[Which]))
    F.Position[Axis] =
        Axis == Axes[Which].front() ? Index : Code.peel(Index, Code.Space.extent(Axis));
}

} // namespace axlec
