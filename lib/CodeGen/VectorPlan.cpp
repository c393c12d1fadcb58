#include "VectorPlan.h"

using namespace llvm;

namespace axlec {

VectorPlan VectorPlan::plain(const Stage &S) {
  VectorPlan Plan;
  for (const Operand &O : S.Operands)
    Plan.Patterns.push_back({O.IsGathered ? Motion::Loose
                             : O.IsVector ? Motion::Packed
                                          : Motion::Same});
  return Plan;
}

VectorPlan VectorPlan::ofInputs(const Stage &S) {
  VectorPlan Plan = plain(S);
  for (auto [O, Own] : zip_equal(S.Operands, Plan.Patterns))
    if (O.IsWritten)
      Own = {Motion::Loose};
  return Plan;
}

VectorPlan VectorPlan::usual(const Stage &S) {
  auto IsSpecial = [](const Operand &O) {
    return O.Usual.Pitch && !O.IsGathered && (O.Usual.Pitch != 1 || !O.Usual.IsAlone);
  };
  // Narrow elements are bound by instructions, so the others' vectors are worth a few single loads.
  const bool KeepsOthersWide =
      S.Kind == StageKind::Map &&
      any_of(S.Operands, [](const Operand &O) { return O.IsVector && O.ElementBytes <= 2; }) &&
      all_of(S.Operands,
             [](const Operand &O) { return !O.IsVector || !O.IsWritten || O.Usual.Pitch; });
  const bool HasSpecial = any_of(S.Operands, IsSpecial);

  VectorPlan Plan = plain(S);
  for (auto [O, Own] : zip_equal(S.Operands, Plan.Patterns))
    if (Own.How != Motion::Packed)
      continue;
    else if (IsSpecial(O) || (HasSpecial && !O.IsWritten && O.Usual.Place != 0))
      Own = {Motion::Packed, *O.Usual.Pitch, O.Usual.Place, O.Usual.Leader};
    else if (!O.Usual.Pitch && KeepsOthersWide)
      Own.How = Motion::Loose;
  return Plan;
}

VectorPlan VectorPlan::ragged(const Stage &S, uint32_t Aligned, HostInt StartsAligned) {
  VectorPlan Plan = plain(S);
  for (auto [Index, Own] : enumerate(Plan.Patterns))
    if (Own.How == Motion::Packed && Index != Aligned)
      Own.How = Motion::Loose;
  Plan.StartsAligned = StartsAligned;
  return Plan;
}

} // namespace axlec
