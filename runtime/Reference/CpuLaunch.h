// Launches and copies on the CPU.
#pragma once

#include "Launch/Kernel.h"
#include "Rules/Preconditions.h"

namespace axle::runtime {

/// Fills in \p Results, and may point \p Given at copies. If it throws, the caller frees the arrays
/// among the results.
void launchOnCpu(const Kernel &Code, detail::cpu_call Call, std::span<detail::argument> Given,
                 detail::result *Results);

/// The two may overlap.
void copyOnHost(const detail::region &From, const detail::region &To);

} // namespace axle::runtime
