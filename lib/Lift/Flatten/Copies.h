// The variables that run-time indexing keeps in memory.
#pragma once

#include "llvm/IR/Function.h"

namespace axlec {

/// Reads constant memory, such as a value parameter, in place of variables that only copy it.
bool forwardConstantCopies(llvm::Function &Entry);

/// Where an element function indexes an array inside a captured object, gives it a copy of just
/// that array. The object's other members, which may be arrays' handles, can then become values.
bool isolateCapturedArrays(llvm::Function &Entry);

/// A variable crosses an array operation as one value with a field for each element, and LLVM takes
/// quadratic time over those. So this makes each large one an array of words.
void widenLargeVariables(llvm::Function &Entry);

} // namespace axlec
