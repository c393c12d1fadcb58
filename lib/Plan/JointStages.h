// Maps of different shapes cannot fuse, but those that write parts of arrays can share a launch:
// the edges of a grid, or the halves of a vector.
#pragma once

#include "Schedule.h"
#include "Trial.h"

namespace axlec {

/// Whether reading the first version or root may see what writing the second changes.
using SharesMemory = llvm::function_ref<bool(ValueId, ValueId)>;

/// Replaces runs of the plan's stages, which are those of the schedule, by joint ones. Returns the
/// new number of each.
std::vector<unsigned> joinStages(Plan &P, Kernel &K, const Schedule &S, const Trials &Tried,
                                 SharesMemory MayShare);

} // namespace axlec
