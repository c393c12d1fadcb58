// How one array's indices follow from another's.
#pragma once

#include "Sizes.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace axlec {

/// `Factor * (Of / Divisor)`. Wherever there is an element, `Of` is at least 0 and `Divisor` 1.
/// It is a template only because `Affine` and it hold each other.
template <class Index> struct QuotientOf {
  Index Of;
  SizeId Divisor, Factor;
  std::strong_ordering operator<=>(const QuotientOf &) const = default;
};

using Quotient = QuotientOf<struct Affine>;

/// One index as a function of others: `Offset + sum of Steps[k] * index[k]`, and after a reshape
/// some quotients too. A remainder is written with its quotient, so the address of a reshaped
/// element has one for each axis, and its factor is 0 where that axis continues the next in memory.
struct Affine {
  SizeId Offset = SizeTable::Zero;
  Shape Steps;
  std::vector<Quotient> Quotients{};

  bool dependsOn(size_t Axis) const;
  bool isFixed() const;
  /// Of quotients within quotients.
  unsigned depth() const;
  /// An axis that it does not depend on.
  void insertAxis(size_t Axis);
  void forEachSize(llvm::function_ref<void(SizeId &)> Visit);

  std::strong_ordering operator<=>(const Affine &) const;
  bool operator==(const Affine &Other) const { return (*this <=> Other) == 0; }
};

/// For each axis of a source, its index as a function of a result's indices.
using IndexMap = std::vector<Affine>;

IndexMap identityMap(size_t Rank);
/// The source's indices when `Axis` is fixed, and the result lacks it.
IndexMap pickMap(size_t Rank, size_t Axis, SizeId Index);
/// The indices in `Source` of the element at the same row-major position in `Result`.
IndexMap reshapeMap(SizeTable &Sizes, const Shape &Source, const Shape &Result);

unsigned depthOf(const IndexMap &Map);
bool dependsOn(const IndexMap &Map, size_t Axis);

/// Rewrites a function of some indices as one of the indices in `Domain` that `Map` computes them
/// from. Quotients that cancel, or that the extents make plain, are gone from the result.
Affine compose(SizeTable &Sizes, const Affine &Outer, const IndexMap &Map, const Shape &Domain);
IndexMap compose(SizeTable &Sizes, const IndexMap &Outer, const IndexMap &Map, const Shape &Domain);

/// The least and the largest value of an index within a domain.
std::pair<SizeId, SizeId> rangeOf(SizeTable &Sizes, const Affine &Index, const Shape &Domain);

} // namespace axlec
