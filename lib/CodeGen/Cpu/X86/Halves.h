// 16-bit floats on a processor that cannot compute with them.
#pragma once

#include "Processor.h"

namespace axlec::cpu {

/// Does their arithmetic in `float`, and converts with integer code unless there is an instruction.
/// Of scalar code whose math calls are lowered.
void lowerHalves(llvm::Function &Code, const Processor &Target);

} // namespace axlec::cpu
