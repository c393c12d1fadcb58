// Which rows of a split array an operation reaches from each of its own positions.
#pragma once

#include "IR/IR.h"

namespace axlec {

struct RowAccess {
  /// The axis of the domain that the row follows, unless it is the same everywhere.
  std::optional<size_t> Axis;
  format::RowMap Reach;
  /// The number by which a window is indexed.
  Affine Place;
};

/// Nothing unless the row rises or falls steadily along one axis.
std::optional<RowAccess> accessBy(SizeTable &Sizes, const Affine &Row, const Shape &Domain);

/// The same for one of a gather's indices, which may also pass the edges of a roll or a pad.
std::optional<RowAccess> accessBy(Kernel &K, ValueId Index, const Shape &Domain);

} // namespace axlec
