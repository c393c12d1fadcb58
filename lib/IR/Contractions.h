// A *contraction* reduces one axis of a function of arrays that each lack an axis of the result, as
// a matrix product does. What is read for one result then serves a whole row or column of them.
#pragma once

#include "IR.h"

namespace axlec {

/// Two sets of the reduced value's axes, with a bit for each. No array changes along both. The
/// result's other axes count batches.
struct Sides {
  unsigned Rows = 0, Columns = 0;
};

/// Of reductions that have one domain and one axis. With `ColumnAxis`, the columns are just that.
/// Requires `sinkViews`.
std::optional<Sides> findSides(llvm::ArrayRef<Op> Ops, llvm::ArrayRef<ValueId> Reductions,
                               std::optional<unsigned> ColumnAxis = {});

/// The axis of a reduction's source that `Outer` folds, when it reduces the results further.
inline unsigned axisBehind(const Op &Inner, const Op &Outer) {
  return Outer.Axis + (Outer.Axis >= Inner.Axis);
}

/// Of the accumulators, and of what each side hands to the function of both. Registers and shared
/// memory hold tiles of them.
inline constexpr unsigned MostContractedBytes = 32;

} // namespace axlec
