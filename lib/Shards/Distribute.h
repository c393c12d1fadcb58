// Makes a kernel on sharded arrays one that each rank can run on its own rows.
#pragma once

#include "Divisions.h"

namespace axlec {

/// Decides which buffers are split, and leaves no fold or scatter that needs more than one piece.
/// Requires `optimize`.
std::optional<Misfit> distribute(Kernel &K, llvm::Module &Scalars);

/// The second half of that, for one block.
std::optional<Misfit> exchangePartialResults(Kernel &K, llvm::Module &Scalars);

} // namespace axlec
