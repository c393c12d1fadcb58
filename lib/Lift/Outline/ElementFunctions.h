// Cuts the functions given to map, reduce and scan out of a kernel.
#pragma once

#include "FunctionPool.h"

namespace axlec {

/// Replaces the code between each Open and its Close by a Function marker, whose first operand is
/// an index into `Functions`. A function takes the elements first, and then the marker's other
/// operands. The places where they report faults are added to the sites of `K`.
bool cutElementFunctions(llvm::Function &Entry, FunctionPool &Pool,
                         std::vector<llvm::Function *> &Functions, Kernel &K, Diagnoser &Problems);

} // namespace axlec
