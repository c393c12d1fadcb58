// The memory of arrays on the CPU. A graph can keep it alive, as on a GPU.
#pragma once

#include "Strides.h"

namespace axle::runtime {

std::byte *allocateHostArray(const region &Layout);

/// Ignores an address that is not an array's.
void freeHostArray(const void *Data) noexcept;

/// Keeps alive the array that \p Data points into. Null if there is none.
std::shared_ptr<std::byte> holdHostArray(const void *Data);

} // namespace axle::runtime
