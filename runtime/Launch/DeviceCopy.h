// Rearranging elements within the device, at the speed of its memory.
#pragma once

#include "Cuda/Stream.h"
#include "Memory/Strides.h"

namespace axle::runtime {

/// Copies between device regions of one shape that share no memory. Needs a turn on \p Queue.
void copyApart(Stream &Queue, const region &From, const region &To);

} // namespace axle::runtime
