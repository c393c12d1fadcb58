// Launches and copies on the CPU.
#pragma once

#include "Kernel.h"
#include "Rules/Lender.h"
#include "Rules/Preconditions.h"

namespace axle::runtime {

/// What a launch runs, or null for the function as the host compiler built it.
const MachineCode *machineCodeFor(Kernel &Code, bool HasReference);

/// Fills in \p Results. If it throws, the caller frees the arrays among them. A module's kernel has
/// no \p Reference.
void launchOnCpu(Kernel &Code, detail::cpu_call Reference, Arguments Given,
                 std::span<detail::result> Results, Lender *Caller = nullptr);

/// The two may overlap.
void copyOnHost(const detail::region &From, const detail::region &To);

} // namespace axle::runtime
