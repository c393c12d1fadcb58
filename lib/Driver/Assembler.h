// Runs ptxas, which turns PTX into machine code.
#pragma once

#include "Format/Image.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace axlec {

/// Fills in each variant's cubins, on all cores. An error is that of the first variant to fail.
llvm::Error addCubins(llvm::MutableArrayRef<axle::format::Image> Images, llvm::StringRef Ptxas);

} // namespace axlec
