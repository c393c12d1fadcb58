// Turns a group of roots into a stage: its work on one element, and its parameter block.
#pragma once

#include "Schedule.h"

namespace axlec {

/// Where a version, or a root that other stages read, lives.
struct Home {
  uint32_t Buffer = 0;
  Shape Strides;
  bool NeedsStore = false; // no Store operation puts it there
};

using Homes = llvm::DenseMap<ValueId, Home>;

Stage buildStage(Kernel &K, const Schedule &S, const Homes &Memory, unsigned GroupIndex,
                 const llvm::DataLayout &Layout);

} // namespace axlec
