// Plain factors of a product are copied straight to the tensor cores' shared memory. Computed ones
// pass through registers for each tile that needs them, which takes up to three times as long.
// Storing them first pays only if each element is used often, so the launch decides.
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/ADT/DenseSet.h"

using namespace llvm;

namespace axlec {

/// What is computed behind the views and the widening of a factor, if anything.
static std::optional<ValueId> mapBehind(const Kernel &K, ValueId Id) {
  while (K[Id].Kind == OpKind::View || (K[Id].Kind == OpKind::Map && onlyWidens(*K[Id].Function)))
    Id = K[Id].Operands[0];
  return K[Id].Kind == OpKind::Map && K[Id].rank() >= 2 ? std::optional(Id) : std::nullopt;
}

static SizeId repeatsOf(SizeTable &Sizes, const Op &View) {
  SizeId Count = SizeTable::One;
  for (auto [Axis, Extent] : enumerate(View.Extents))
    if (!dependsOn(View.Map, Axis))
      Count = Sizes.mul(Count, Extent);
  return Count;
}

void keepFactors(Kernel &K) {
  constexpr int64_t LeastRepeats = 512;
  constexpr size_t MostOperations = 400;
  if (K.Runs != SizeTable::One || K.Ops.size() > MostOperations)
    return;
  std::vector<bool> FollowsProduct; // and so is stored in any case
  DenseSet<ValueId> Computed;
  SizeId Fewest = K.Sizes.constant(LeastRepeats);
  for (const Op &O : K.Ops) {
    FollowsProduct.push_back(O.Factors != factors::none ||
                             (O.Kind == OpKind::Map &&
                              any_of(O.Operands, [&](ValueId V) { return FollowsProduct[V]; })));
    if (O.Factors == factors::none || O.Factors == factors::any || O.rank() < 2)
      continue;
    for (ValueId Factor : K[O.Operands[0]].Operands)
      if (const std::optional<ValueId> Map = mapBehind(K, Factor);
          Map && K[Factor].Kind == OpKind::View && !FollowsProduct[*Map]) {
        Computed.insert(*Map);
        Fewest = K.Sizes.apply(SizeOp::SMin, Fewest, repeatsOf(K.Sizes, K[Factor]));
      }
  }
  const SizeId IsSmall = K.Sizes.apply(SizeOp::SLess, Fewest, K.Sizes.constant(LeastRepeats));
  if (Computed.empty() || IsSmall == SizeTable::One)
    return;

  Kernel Large = K;
  Large.Symbol += "_large";
  Large.Runs = Large.Sizes.apply(SizeOp::Equal, IsSmall, SizeTable::Zero);
  Rewriter New(Large);
  New.rewriteEach([&](ValueId Id, const Op &O) {
    return Computed.contains(Id)
               ? New.materialize(New.emit(O), "a large product reads it many times")
               : New.emit(O);
  });
  K.Runs = IsSmall;
  K.Specialised.push_back(std::move(Large));
}

} // namespace axlec
