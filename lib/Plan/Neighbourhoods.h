// Finds the stencils in a map: reads of one array, through slices or `roll`, that are shifted
// copies of each other.
#pragma once

#include "Plan.h"
#include "Trial.h"

namespace axlec {

/// Leaves none unless the stage only stores, and reads some elements several times.
void findNeighbourhoods(Stage &S, SizeTable &Sizes, llvm::ArrayRef<format::Buffer> Buffers,
                        const Trials &Tried);

} // namespace axlec
