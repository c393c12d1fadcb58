// The choices of a launch, made for addresses that nothing is written to.
#pragma once

#include "Cuda/Device.h"
#include "Launch/Kernel.h"
#include "Rules/Preconditions.h"

#include <axle/describe.h>

namespace axle::runtime {

/// Without a \p Gpu, on the CPU.
void describeLaunch(const Device *Gpu, Kernel &Code, bool HasReference, Arguments Given,
                    detail::description_reader &Out);

} // namespace axle::runtime
