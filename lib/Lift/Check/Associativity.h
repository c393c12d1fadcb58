// Tries the operator of a reduction or a scan on a few values.
#pragma once

#include "Lift/Diagnoser.h"

namespace axlec {

/// Warns at `At` if the grouping changes a result by more than rounding would. It says nothing of
/// an operator that it cannot evaluate.
void checkAssociativity(const Kernel &K, llvm::Function &Operator, ValueId Elements,
                        llvm::ArrayRef<ValueId> Captures, const llvm::Instruction &At,
                        Diagnoser &Problems);

} // namespace axlec
