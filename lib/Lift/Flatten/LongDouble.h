// The device has no `long double`, but code may use it for what is known at compile time, as
// <random> does for a generator's range.
#pragma once

#include "llvm/IR/Function.h"

namespace axlec {

/// Whether it takes or yields a floating type that is wider than double.
bool usesLongDouble(const llvm::Instruction &I);

/// Works out the functions of <cmath> that LLVM does not, where the argument is a constant.
bool foldLongDoubleCalls(llvm::Function &Entry);

} // namespace axlec
