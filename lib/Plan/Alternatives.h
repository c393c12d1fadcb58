// One plan from those of a kernel and its specialised copies.
#pragma once

#include "Plan.h"

namespace axlec {

/// Appends the stages and temporaries of another plan for the same arguments and results. At each
/// launch the stages of only one of them run.
void addAlternative(Plan &Whole, Plan Other);

} // namespace axlec
