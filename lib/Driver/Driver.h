// The `axlec` command.
#pragma once

#include "llvm/ADT/ArrayRef.h"

namespace axlec {

/// Takes `main`'s arguments, the program's name first, and returns its exit status.
int runDriver(llvm::ArrayRef<const char *> Arguments);

} // namespace axlec
