#include "TileValues.h"

#include "IR/IndexFunctions.h"

#include <numeric>

using namespace llvm;

namespace axlec {

Place placeAt(int64_t Index, ArrayRef<int64_t> Extents) {
  Place At(Extents.size());
  for (size_t Axis : reverse(seq(Extents.size())))
    At[Axis] = std::exchange(Index, Index / Extents[Axis]) % Extents[Axis];
  return At;
}

std::optional<std::pair<size_t, Place>> TileValues::memberOf(NodeId Id) const {
  const auto Found = Members.find(Id);
  return Found == Members.end() ? std::nullopt : std::optional(Found->second);
}

void TileValues::findEarly() {
  std::vector<bool> IsNeeded(S.Nodes.size()), IsSafe(S.Nodes.size());
  for (NodeId Id : reverse(seq<NodeId>(S.Nodes.size())))
    if ((IsNeeded[Id] || S.Nodes[Id].is(node::Effect)) && !Members.contains(Id))
      for (NodeId Operand : S.Nodes[Id].Operands)
        IsNeeded[Operand] = true;
  for (auto [Id, N] : enumerate(S.Nodes)) {
    IsSafe[Id] = N.Varies != Scope::Element || Members.contains(Id) || N.Kind == NodeKind::Load ||
                 N.Kind == NodeKind::Index ||
                 (N.Kind == NodeKind::Call && isHarmless(*N.Function) &&
                  all_of(N.Operands, [&](NodeId Operand) { return IsSafe[Operand]; }));
    if (IsSafe[Id] && IsNeeded[Id] && N.Varies == Scope::Element)
      Early.push_back(Id);
  }
}

TileValues::TileValues(const Stage &S, const Place &Extents) : S(S) {
  for (auto [Index, Each] : enumerate(S.Neighbourhoods))
    for (const auto &[Id, Shift] : Each.Members)
      Members[Id] = {Index, Shift};
  findEarly();

  std::map<std::pair<const void *, SmallVector<int64_t, 4>>, unsigned> Known;
  std::vector<unsigned> Own(S.Nodes.size()); // what does not change keeps its node's number
  std::iota(Own.begin(), Own.end(), 0);
  for (int64_t Element : seq(product_of(Extents))) {
    const Place At = placeAt(Element, Extents);
    for (NodeId Id : Early) {
      const Node &N = S.Nodes[Id];
      const void *Maker = N.Function ? static_cast<const void *>(N.Function) : &N;
      SmallVector<int64_t, 4> Inputs;
      if (const auto Member = memberOf(Id)) {
        const Neighbourhood &Around = S.Neighbourhoods[Member->first];
        Maker = &Around;
        for (auto [Axis, Shift] : enumerate(Member->second))
          Inputs.push_back(At[Axis] * (Axis + 1 == At.size() ? Around.Pitch : 1) + Shift);
      } else if (N.Function) {
        for (NodeId Operand : N.Operands)
          Inputs.push_back(Own[Operand]);
      } else if (const auto &Position = S.Operands[N.Index].Position) {
        Maker = &S.Extents[Position->first];
        Inputs.push_back(int64_t(uint64_t(At[Position->first]) + Position->second));
      } else {
        for (size_t Axis : seq(At.size()))
          Inputs.push_back(S.Operands[N.Index].dependsOn(Axis) ? At[Axis] : 0);
      }
      const auto [Entry, IsNew] = Known.try_emplace({Maker, Inputs}, S.Nodes.size() + Known.size());
      Own[Id] = Entry->second;
      if (IsNew)
        Cost += N.Function ? estimateCost(*N.Function) : 1;
    }
    for (auto [Id, N] : enumerate(S.Nodes))
      if (N.Function && N.Varies == Scope::Element && Own[Id] == Id && !edgeRuleOf(N.Function))
        Cost += estimateCost(*N.Function);
    Numbers.push_back(Own);
  }
}

} // namespace axlec
