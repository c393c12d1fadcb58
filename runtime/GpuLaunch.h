// Running a kernel's stages on the GPU.
#pragma once

#include "Kernel.h"
#include "Preconditions.h"
#include "Session.h"

namespace axle::runtime {

/// Fills in \p Results. If it throws, the caller frees the arrays among them.
void launchOnGpu(Session &Owner, Stream &Queue, Kernel &Code, Arguments Given,
                 std::span<detail::result> Results);

} // namespace axle::runtime
