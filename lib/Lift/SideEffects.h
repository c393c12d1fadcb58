// Finds writes by element functions to anything but their own locals. That can only be seen before
// they are inlined into the kernel, where a captured variable turns into a plain value.
#pragma once

#include "llvm/IR/Instructions.h"

namespace axlec {

/// On a load from memory that the element function has captured.
inline constexpr llvm::StringLiteral CapturedLoadTag = "axle.captured";

/// Takes the flat function that holds one element function's fences and nothing else.
void refuseSideEffects(llvm::Function &Fenced);

/// For a call whose target was not yet known then. Its callee must be flat.
void refuseLateSideEffects(llvm::CallInst &Call);

/// Whether `I` is such a call that has turned out to be to a library function like `frexp`, and
/// writes through a captured pointer.
bool isLateLibrarySideEffect(llvm::Instruction &I);

} // namespace axlec
