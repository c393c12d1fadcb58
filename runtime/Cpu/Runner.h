// Running a kernel's generated code on the CPU.
#pragma once

#include "Errors/Origin.h"
#include "MachineCode.h"
#include "Rules/Lender.h"
#include "Rules/Worker.h"

namespace axle::runtime {

/// Fills in \p Results. Returns false if the user's code has trapped. If it does or throws, the
/// caller frees the arrays among the results.
bool runMachineCode(const format::Image &Plan, const MachineCode &Code, const Origin &Source,
                    Arguments Given, std::span<detail::result> Results, Lender *Caller,
                    const Director *Other = nullptr);

/// What a launch throws for a trap, when nothing can tell more.
error trapError();

} // namespace axle::runtime
