// Writes at positions that depend on the data: masked stores and atomic additions.
#pragma once

#include "StageCode.h"

namespace axlec {

/// Carries out a Scatter or a Compact for each frame, of vectors of this width. If `WholeWarp`,
/// lanes that add to the same element may do so as one.
void writeIndexed(StageCode &Code, NodeId Id, llvm::MutableArrayRef<Frame> All, unsigned Width,
                  bool WholeWarp);

/// Whether a scatter adds the constant 1.
bool onlyCounts(const Stage &S, const Node &Scatter);

/// Field by field.
void addAtomically(Machine &M, llvm::Value *Element, llvm::Value *Address);

} // namespace axlec
