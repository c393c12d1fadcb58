// Captures that CUDA's own interface began, as PyTorch's and JAX's are.
#pragma once

#include "Device.h"

#include <memory>

namespace axle::runtime {

class Graph;

/// What owns the memory and the code that Axle's launches add to the capture of this stream. It
/// lives for as long as CUDA's graph, its copies, its instances or their runs do.
std::shared_ptr<Graph> adoptCapture(Device &Gpu, CUstream Captured);

/// Frees what belonged to graphs that CUDA has destroyed since. Call outside any turn.
void releaseForeignGraphs() noexcept;

} // namespace axle::runtime
