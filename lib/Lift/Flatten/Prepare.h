// The first step: rewrites Clang's raw output into what the rest of the lifter expects.
#pragma once

#include "llvm/IR/Module.h"

namespace axlec {

/// On a trap that stands for an exception of the standard library.
inline constexpr llvm::StringLiteral ThrowAttribute = "axle.throw";

/// Gives `Put` and `Get` typed values, turns value parameters into globals and failed assertions
/// into traps, and drops what belongs to the host. It must precede inlining, while each box is an
/// alloca.
void prepare(llvm::Module &Code);

struct ArgumentBytes {
  unsigned Index, Offset;
};

/// Which part of a value parameter `V` loads, if it is a load at a constant offset.
std::optional<ArgumentBytes> asArgumentLoad(const llvm::Value *V);

} // namespace axlec
