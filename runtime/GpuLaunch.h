// Running a kernel's stages on the GPU.
#pragma once

#include "Kernel.h"
#include "Preconditions.h"
#include "Session.h"

namespace axle::runtime {

/// Fills in \p Results. If it throws, the caller frees the arrays among them.
void launchOnGpu(Session &Owner, Stream &Queue, Kernel &Code, Arguments Given,
                 std::span<detail::result> Results);

/// Enqueues a kernel on device memory, within a turn that the caller has taken, even in the middle
/// of another launch. So the kernel must itself need no copies, temporaries or scratch.
void launchCopyKernel(Stream &Queue, Kernel &Code, Arguments Given);

} // namespace axle::runtime
