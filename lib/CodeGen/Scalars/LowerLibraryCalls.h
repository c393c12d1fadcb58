// What the calls in IR/LibraryCalls.h become on any target.
#pragma once

#include "IR/LibraryCalls.h"

#include "llvm/IR/IRBuilder.h"

namespace axlec {

/// Computes a function for `float` or `double`, from arguments as its signature has them.
using MathEmitter = llvm::function_ref<llvm::Value *(
    llvm::IRBuilderBase &, const MathFunction &, llvm::Type *Real, llvm::ArrayRef<llvm::Value *>)>;

/// Rewrites supported calls, `frem`, and conversions of integers beyond 64 bits.
void lowerLibraryCalls(llvm::Function &Code, MathEmitter Emit);

} // namespace axlec
