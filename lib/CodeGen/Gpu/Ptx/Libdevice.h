// What the calls in IR/LibraryCalls.h become on the GPU.
#pragma once

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace axlec {

/// Rewrites supported calls, and `frem`, into what NVPTX lowers exactly or into `__nv_*` calls.
/// With `FastMath`, float division, roots and the common functions become approximate.
void lowerMath(llvm::Module &Code, bool FastMath);

/// Links the definitions that `Code` needs, with IEEE division and roots unless `FastMath`.
llvm::Error linkLibdevice(llvm::Module &Code, llvm::StringRef Path, unsigned Target, bool FastMath);

} // namespace axlec
