// Drops steps of libdevice's functions that their arguments cannot need. No result changes.
#pragma once

#include "llvm/IR/Module.h"

namespace axlec {

/// Requires that libdevice has been inlined.
void simplifyMath(llvm::Module &Code);

} // namespace axlec
