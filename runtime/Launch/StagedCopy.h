// One run of bytes between pageable memory and the device, through pinned pieces on several
// threads. Both take their place in the stream's order, and are done with the host's side on
// return.
#pragma once

#include "Cuda/Stream.h"

namespace axle::runtime {

void stageIn(Stream &Queue, const std::byte *From, CUdeviceptr To, std::uint64_t Bytes);
void stageOut(Stream &Queue, CUdeviceptr From, std::byte *To, std::uint64_t Bytes);

} // namespace axle::runtime
