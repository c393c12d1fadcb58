#include "Dependences.h"

#include "llvm/ADT/DenseSet.h"

#include <numeric>

using namespace llvm;

namespace axlec {

Read readAt(const Kernel &K, ValueId Id) {
  const Op &O = K[Id];
  if (!O.is(op::Lazy))
    return {Id, {O.Extents, identityMap(O.rank())}, Id};
  if (O.Kind == OpKind::View)
    return {O.Operands[0], {O.Extents, O.Map}, Id};
  const Op &Source = K[O.Operands[0]];
  return {Source.Kind == OpKind::View ? Source.Operands[0] : O.Operands[0], {}, Id};
}

std::vector<Read> readsOf(const Kernel &K, ValueId Root) {
  return readsBehind(K, ArrayRef(K[Root].Operands).drop_front(K[Root].is(op::Writer)));
}

std::vector<Read> readsBehind(const Kernel &K, ArrayRef<ValueId> Values) {
  std::vector<Read> Reads;
  DenseSet<ValueId> Seen;
  SmallVector<ValueId> Pending(Values);
  while (!Pending.empty()) {
    const ValueId Id = Pending.pop_back_val();
    const Op &O = K[Id];
    if (!Seen.insert(Id).second)
      continue;
    const bool IsBroadcast = O.Kind == OpKind::View && O.Map.empty();
    if (O.Kind == OpKind::Map || IsBroadcast) {
      append_range(Pending, O.Operands);
    } else if (!O.is(op::Lazy) || O.is(op::Rearranges)) {
      Reads.push_back(readAt(K, Id));
      if (O.Kind == OpKind::Gather)
        append_range(Pending, drop_begin(O.Operands));
    }
  }
  return Reads;
}

Footprint writtenBy(const Kernel &K, ValueId Store) {
  const Op &O = K[Store];
  return {K[subjectOf(O)].Extents, O.is(op::Indexed) ? std::nullopt : std::optional(O.Map)};
}

/// The GCD test: two indices with constant coefficients never meet if the distance between their
/// offsets is no multiple of what all steps have in common.
static bool neverEqual(const SizeTable &Sizes, const Affine &A, const Affine &B) {
  if (A.depth() + B.depth() > 0)
    return false;
  uint64_t Divisor = 0;
  for (SizeId Step : concat<const SizeId>(A.Steps, B.Steps)) {
    const std::optional<int64_t> Known = Sizes.asConstant(Step);
    if (!Known)
      return false;
    Divisor = std::gcd(Divisor, AbsoluteValue(*Known));
  }
  const std::optional<int64_t> From = Sizes.asConstant(A.Offset), To = Sizes.asConstant(B.Offset);
  if (!From || !To)
    return false;
  const uint64_t Distance = uint64_t(std::max(*From, *To)) - uint64_t(std::min(*From, *To));
  return (Divisor ? Distance % Divisor : Distance) != 0;
}

bool mayOverlap(const SizeTable &Sizes, const Footprint &A, const Footprint &B) {
  return !A.Map || !B.Map || none_of(zip_equal(*A.Map, *B.Map), [&](const auto &Axis) {
    return neverEqual(Sizes, std::get<0>(Axis), std::get<1>(Axis));
  });
}

bool isSameOrApart(const Footprint &A, const Footprint &B) {
  return A.Map && B.Map && A.Domain == B.Domain &&
         llvm::equal(*A.Map, *B.Map, [](const Affine &Left, const Affine &Right) {
           return Left == Right || (Left.isFixed() && Right.isFixed());
         });
}

bool areApart(const Kernel &K, ValueId Store, ValueId Other) {
  return (K[Store].Merges != merge::replace && K[Store].Merges == K[Other].Merges) ||
         (K[Store].Index != 0 && K[Store].Index == K[Other].Index) ||
         !mayOverlap(K.Sizes, writtenBy(K, Store), writtenBy(K, Other));
}

ValueId producerOf(const Kernel &K, const Read &R) {
  ValueId Version = R.Source;
  while (K[Version].Kind == OpKind::Store && !mayOverlap(K.Sizes, R.Where, writtenBy(K, Version)))
    Version = K[Version].Operands[0];
  return Version;
}

} // namespace axlec
