// What a scalar function's calls and odd instructions become on the CPU.
#pragma once

#include "Processor.h"

namespace axlec::cpu {

/// Leaves instructions that the processor has, and calls of routines, services and the C library.
/// With `MaySplitFma`, a multiply and an add are as good as the function's fused ones.
void lowerScalars(llvm::Function &Code, const Processor &Target, bool MaySplitFma);

} // namespace axlec::cpu
