// One plan from those of a kernel's blocks and specialised copies.
#pragma once

#include "Plan.h"

namespace axlec {

/// Appends the stages and temporaries of another plan for the same arguments and results. At each
/// launch the stages of only one of them run.
void addAlternative(Plan &Whole, Plan Other);

/// Makes a plan that has only checks the first block of the kernel's.
void addSteps(Plan &Whole, const Kernel &K);
void addBlock(Plan &Whole, Plan Block);
/// Lets the stages under a condition of the device's do nothing if that fails.
void guardStages(Plan &Whole);

} // namespace axlec
