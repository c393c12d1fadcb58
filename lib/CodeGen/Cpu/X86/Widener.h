// Turns a scalar function into one that does the work of all lanes at once.
#pragma once

#include "Processor.h"

#include "llvm/ADT/SmallBitVector.h"

namespace axlec::cpu {

/// Of a function that `lowerScalars` has seen. The parameters in `Varying` and the result become
/// wide. A last parameter is the mask of the lanes that count, of which there must be one; the
/// others neither touch memory nor fail.
llvm::Function *widenFunction(llvm::Function &Scalar, const llvm::SmallBitVector &Varying,
                              unsigned Width, const Processor &Target);

} // namespace axlec::cpu
