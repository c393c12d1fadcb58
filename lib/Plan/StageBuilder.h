// Turns a group of roots into a stage: its work on one element, and its parameter block.
#pragma once

#include "Windows.h"

namespace axlec {

Stage buildStage(Kernel &K, const Schedule &S, const Homes &Memory, unsigned GroupIndex,
                 Windows &Shards, const llvm::DataLayout &Layout);

} // namespace axlec
