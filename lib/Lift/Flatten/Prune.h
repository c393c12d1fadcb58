// Reduces the host's module to what the device needs.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// Leaves the functions that the kernels use, and the constants and declarations that those use.
void pruneScalars(Module &Program, bool KeepLines);

} // namespace axlec
