// Runs a kernel that has loops, branches, or sizes that come from the data.
#pragma once

#include "BlockRunner.h"

namespace axle::runtime {

/// The launch's arrays must be in place, and its first checks done.
void runSteps(BlockRunner &Blocks, Arguments Given);

} // namespace axle::runtime
