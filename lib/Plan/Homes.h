// Where a plan keeps its values.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// Of a version, or of a root that other stages read.
struct Home {
  uint32_t Buffer = 0;
  Shape Strides;
  bool NeedsStore = false; // no Store operation puts it there
  /// If ranks share the buffer: the value's axis that is its first.
  std::optional<size_t> SplitAxis{};
};

using Homes = llvm::DenseMap<ValueId, Home>;

} // namespace axlec
