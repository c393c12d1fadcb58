// Running a kernel's stages on the GPU.
#pragma once

#include "Cuda/Stream.h"
#include "Kernel.h"
#include "Rules/Lender.h"
#include "Rules/Worker.h"

namespace axle::runtime {

/// Fills in \p Results. If the code is a module's, \p Users learns that the stream runs it.
void launchOnGpu(Stream &Queue, Kernel &Code, Arguments Given, std::span<detail::result> Results,
                 const std::shared_ptr<StreamSet> &Users = nullptr, Lender *Caller = nullptr,
                 const Director *Other = nullptr);

/// Within a turn: keeps a module's code loaded for the work that is queued next.
void useModule(Stream &Queue, const std::shared_ptr<StreamSet> &Users);

/// Enqueues a kernel on device memory, within a turn that the caller has taken, even in the middle
/// of another launch. So the kernel must itself need no copies, temporaries or scratch.
void launchCopyKernel(Stream &Queue, Kernel &Code, Arguments Given);

} // namespace axle::runtime
