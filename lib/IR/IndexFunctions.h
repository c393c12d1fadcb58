// The scalar functions from which the compiler makes a gather's indices. The planner knows them
// again, and so sees a stencil in reads of a rolled or padded array.
#pragma once

#include "IR.h"

namespace axlec {

/// `(i, ahead, n)`: the place among `n` that stands for `i + ahead`. With `fill` that is the sum
/// itself, and a mask must keep it from being read.
llvm::Function *edgeFunction(llvm::Module &Scalars, beyond How);

/// The same with `wrap`, but cheaper, and only for two numbers from 0 to below `n`.
llvm::Function *rollFunction(llvm::Module &Scalars);
bool isRollFunction(const llvm::Function *Function);

/// Nothing unless it is one of those.
std::optional<beyond> edgeRuleOf(const llvm::Function *Function);

/// `(i, factor, offset)`
llvm::Function *scaleFunction(llvm::Module &Scalars);
bool isScaleFunction(const llvm::Function *Function);

/// `(i, divisor)`
llvm::Function *quotientFunction(llvm::Module &Scalars);
bool isQuotientFunction(const llvm::Function *Function);

} // namespace axlec
