// A rough price, in GPU instructions for each element, by which passes weigh computing a value
// again against keeping it in memory.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// About what a GPU can compute in the time it takes to write four bytes and read them back.
inline constexpr unsigned RoundTripCost = 96;
inline constexpr unsigned LoadCost = 4;

/// The cost of `O` and all that is computed on the way to it, given that of each earlier value. It
/// saturates, and counts a shared operand once for each use.
unsigned costToCompute(const Op &O, llvm::ArrayRef<Op> Ops, llvm::ArrayRef<unsigned> Costs);

} // namespace axlec
