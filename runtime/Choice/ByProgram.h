// The choices that a stage brings with it, as a size program.
#pragma once

#include "Chooser.h"

namespace axle::runtime {

std::unique_ptr<Chooser> chooserBy(const format::SizeProgram &Steps);
Runnable chosenByPrograms(format::Image Plan);

/// For developers: from now on the variant of this name runs wherever it applies, or with "" the
/// preferred one. `AXLE_VARIANT` has the first name. Call it only while no launch is under way.
void forceVariant(std::string Name);

} // namespace axle::runtime
