// The scalar function of a fused multiply and add.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// `(±a) * b + (±c)`, with one rounding.
llvm::Function *fusedFunction(llvm::Module &Scalars, llvm::Type *Float, bool NegateProduct = false,
                              bool NegateAddend = false);

} // namespace axlec
