// The elements of a sort as a thread holds them, and the networks that order them in its registers.
// They only ever exchange items, whatever a comparison says.
#pragma once

#include "SortCode.h"

namespace axlec {

/// An element or its key as words, lowest first, with its place where that makes a sort stable.
using SortItem = Values;
using SortItems = std::vector<SortItem>;

class ItemOrder {
public:
  /// Without a sort, the elements are unsigned integers. Places from `Length` on are padding.
  ItemOrder(Machine &M, SortCode *Sort, Int Length);

  /// Items of short keys have room for no longer lines.
  static constexpr unsigned MostLength = 1 << 16;

  SortItem itemOf(const Values &Words, Int Place);
  /// Only of items that have one.
  Int placeOf(const SortItem &Item) const;
  bool keepsPlaces() const { return Sort != nullptr; }
  static bool keepsPlaces(const SortFacts *Sort) { return Sort && Sort->Orders != ordering::bits; }

  Int isBefore(const SortItem &A, const SortItem &B);
  SortItem either(Int Condition, const SortItem &Then, const SortItem &Else);
  /// The one that comes first, or the other.
  SortItem firstOf(const SortItem &A, const SortItem &B, Int OrLast);

  /// Both take a power of two of items. For `merge` they first rise and then fall, or the reverse.
  void sort(SortItems &Own);
  void merge(SortItems &Own);

  static Values flatten(const SortItems &All);
  static SortItems unflatten(llvm::ArrayRef<llvm::Value *> Flat, size_t Count);

private:
  void orderPair(SortItem &Low, SortItem &High);

  Machine &M;
  SortCode *const Sort; // null if equal elements cannot be told apart
  const Int Length;
};

} // namespace axlec
