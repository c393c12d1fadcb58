// Refuses what the device cannot run.
#pragma once

#include "Lift/Diagnoser.h"

namespace axlec {

/// Checks the calls, types, globals and memory accesses of a flat kernel.
bool checkKernelCode(llvm::Function &Entry, Diagnoser &Problems);

/// Checks that code which has been cut out of a checked kernel reaches no variable left behind.
bool checkOutlinedCode(llvm::Function &Outlined, Diagnoser &Problems);

/// Checks the calls that are left after optimisation, and reports them at `At`.
bool checkOptimizedCode(llvm::Function &Optimized, const llvm::Instruction &At,
                        Diagnoser &Problems);

} // namespace axlec
