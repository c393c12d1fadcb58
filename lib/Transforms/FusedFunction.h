// The scalar function of a fused multiply and add.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// `(±a) * b + (±c)`, with one rounding.
llvm::Function *fusedFunction(llvm::Module &Scalars, llvm::Type *Float, bool NegateProduct = false,
                              bool NegateAddend = false);

/// Whether it is one of those, so that the user has not asked for just one rounding.
bool isContracted(const llvm::Function &Function);

} // namespace axlec
