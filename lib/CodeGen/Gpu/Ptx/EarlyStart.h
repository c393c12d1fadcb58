// From sm_90 on, the runtime lets a grid start while the one before it is still ending. That hides
// most of the gap between them, but each thread must then wait before it touches memory.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace axlec {

/// Makes that wait the first instruction of each kernel, and raises the version and target that the
/// PTX states to those that have it.
///
/// This works on the backend's output for two reasons. LLVM declares its intrinsic for the wait not
/// to touch memory, so nothing would keep a load behind it. And most kernels need no more than this
/// to go from an older target to sm_90, which saves a run of the backend.
std::string waitingAtStart(llvm::StringRef Ptx);

} // namespace axlec
