// The rules that scalar code tests on the device.
#pragma once

#include "IR/IR.h"

#include "llvm/IR/IRBuilder.h"

namespace axlec {

/// Adds a site to the kernel, and calls FaultFunction with it.
void emitFault(llvm::IRBuilderBase &B, Kernel &K, format::FaultSite Site, llvm::Value *First,
               llvm::Value *Second);

/// The same with BoundsFunction.
void emitBoundsCheck(llvm::IRBuilderBase &B, Kernel &K, format::SourceLine Where,
                     llvm::Value *Index, llvm::Value *Extent);

} // namespace axlec
