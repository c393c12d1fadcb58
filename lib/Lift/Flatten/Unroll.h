// Unrolls the loops that stand between a kernel and straight-line array code.
#pragma once

#include "Lift/Diagnoser.h"
#include "Simplifier.h"

namespace axlec {

/// Fully unrolls the outermost loops with a constant trip count that hold array operations, or that
/// choose an array or a function, and short ones in which `long double` may fold away. With
/// `AlsoShort`, short scalar loops too, so that they can give extents. Returns whether any was
/// unrolled.
bool unrollLoops(llvm::Function &Entry, bool AlsoShort, Simplifier &Passes, Diagnoser &Problems);

} // namespace axlec
