// The last step: walks a kernel's straight-line markers and writes the array IR.
#pragma once

#include "Lift/Control/Flow.h"
#include "Lift/Outline/FunctionPool.h"

namespace axlec {

/// Requires that the element functions have been cut out, and that `straightenFlow` has run.
bool translate(llvm::Function &Entry, const Flow &Ways,
               llvm::ArrayRef<llvm::Function *> ElementFunctions, FunctionPool &Pool, Kernel &K,
               Diagnoser &Problems);

} // namespace axlec
