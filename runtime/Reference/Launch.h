// Running a kernel as the host compiler built it.
#pragma once

#include "Errors/Origin.h"
#include "Rules/Preconditions.h"

namespace axle::runtime {

/// Fills in \p Results. If it throws, the caller frees the arrays among them.
void runReference(const format::Image &Plan, detail::cpu_call Call, const Origin &Source,
                  Arguments Passed, detail::result *Results);

} // namespace axle::runtime
