// What the runtime keeps for the streams that callers name.
#pragma once

#include "Cuda/Stream.h"

namespace axle::runtime {

/// Throws unless \p Handle is of the GPU's primary context. Call outside any turn.
std::shared_ptr<Stream> callersStream(Device &Gpu, CUstream Handle);

} // namespace axle::runtime
