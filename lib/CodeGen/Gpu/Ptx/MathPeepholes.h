// Shorter forms of some conversions and of steps in libdevice's functions. No result changes.
#pragma once

#include "llvm/IR/Module.h"

namespace axlec {

/// Requires that libdevice has been inlined.
void simplifyMath(llvm::Module &Code);

} // namespace axlec
