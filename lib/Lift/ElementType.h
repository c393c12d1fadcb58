// The type in which the array IR holds a C++ object.
#pragma once

#include "llvm/IR/DataLayout.h"

namespace axlec {

/// An integer, a float, or a literal struct of those that covers every byte of `Object`. No field
/// needs more than `Alignment`. Padding, pointers and misaligned fields become integers.
llvm::Type *elementType(llvm::Type *Object, llvm::Align Alignment, const llvm::DataLayout &Layout);

} // namespace axlec
