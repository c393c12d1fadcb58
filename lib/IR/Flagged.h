// An element together with whether it counts, for folds that skip some.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace axlec {

/// The element's fields, and then a flag that is wide enough to leave no padding.
llvm::StructType *flaggedType(llvm::Type *Element);

llvm::Value *withFlag(llvm::IRBuilderBase &B, llvm::Value *Element, llvm::Value *IsSet);
llvm::Value *withoutFlag(llvm::IRBuilderBase &B, llvm::Value *Flagged, llvm::Type *Element);
llvm::Value *isFlagSet(llvm::IRBuilderBase &B, llvm::Value *Flagged);

} // namespace axlec
