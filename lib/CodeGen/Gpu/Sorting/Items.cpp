#include "Items.h"

using namespace llvm;

namespace axlec {

/// A key's item has its place in these lowest bits. A compared one has a word for it, at its end.
static constexpr unsigned PlaceBits = ConstantLog2<ItemOrder::MostLength>();

ItemOrder::ItemOrder(Machine &M, SortCode *Sort, Int Length)
    : M(M), Sort(keepsPlaces(Sort) ? Sort : nullptr), Length(Length) {}

SortItem ItemOrder::itemOf(const Values &Words, Int Place) {
  if (Sort && Sort->compares())
    return joined(Words, {Place});
  SortItem Item = Words;
  if (Sort) {
    // A key that fills its words leaves a whole one for the place.
    const Int Key = Sort->keyOf(Sort->fromWords(Words));
    Item = Sort->KeyBits <= PlaceBits ? Values{Key << PlaceBits | Place}
                                      : joined({Place}, toWords(M, {Key}));
  }
  return either(Place < Length, Item, SortItem(Item.size(), M.getInt32(~0U)));
}

Int ItemOrder::placeOf(const SortItem &Item) const {
  return Sort->compares() ? M.wrap(Item.back()) : M.wrap(Item.front()) % MostLength;
}

Int ItemOrder::isBefore(const SortItem &A, const SortItem &B) {
  if (!Sort || !Sort->compares())
    return M.wrap(M.CreateICmpULT(asInteger(M, A), asInteger(M, B)));
  // The one that came later is first only if it is less. Padding came last, and is not compared.
  const Int IsEarlier = placeOf(A) < placeOf(B);
  const SortItem Early = either(IsEarlier, A, B), Late = either(IsEarlier, B, A);
  return IsEarlier ^ M.wrap(M.update(placeOf(Late) < Length, {M.truth(false)}, [&] {
    return Values{Sort->isLess(Sort->fromWords(Late), Sort->fromWords(Early))};
  })[0]);
}

SortItem ItemOrder::either(Int Condition, const SortItem &Then, const SortItem &Else) {
  SortItem Chosen;
  for (auto [A, B] : zip_equal(Then, Else))
    Chosen.push_back(M.CreateSelect(Condition, A, B));
  return Chosen;
}

SortItem ItemOrder::firstOf(const SortItem &A, const SortItem &B, Int OrLast) {
  if (A.size() > 1)
    return either(isBefore(B, A) ^ OrLast, B, A);
  return {M.CreateSelect(OrLast, M.CreateBinaryIntrinsic(Intrinsic::umax, A[0], B[0]),
                         M.CreateBinaryIntrinsic(Intrinsic::umin, A[0], B[0]))};
}

void ItemOrder::orderPair(SortItem &Low, SortItem &High) {
  const Int Swaps = isBefore(High, Low);
  const SortItem Least = either(Swaps, High, Low);
  High = either(Swaps, std::exchange(Low, Least), High);
}

/// Batcher's odd-even merges, which take a fifth fewer comparisons than bitonic ones.
void ItemOrder::sort(SortItems &Own) {
  for (size_t Run = 1; Run < Own.size(); Run *= 2)
    for (size_t Gap = Run; Gap > 0; Gap /= 2)
      for (size_t Low : seq(Own.size() - Gap))
        if (((Low & Gap) == 0) == (Gap == Run) && Low / (2 * Run) == (Low + Gap) / (2 * Run))
          orderPair(Own[Low], Own[Low + Gap]);
}

void ItemOrder::merge(SortItems &Own) {
  for (size_t Gap = Own.size() / 2; Gap > 0; Gap /= 2)
    for (size_t Low : seq(Own.size()))
      if ((Low & Gap) == 0)
        orderPair(Own[Low], Own[Low + Gap]);
}

Values ItemOrder::flatten(const SortItems &All) {
  Values Flat;
  for (const SortItem &Each : All)
    append_range(Flat, Each);
  return Flat;
}

SortItems ItemOrder::unflatten(ArrayRef<Value *> Flat, size_t Count) {
  SortItems All;
  for (const size_t Words = Flat.size() / Count; !Flat.empty();)
    All.push_back(take(Flat, Words));
  return All;
}

} // namespace axlec
