// Picks a stage's variant and grid from the actual extents, strides and addresses.
#pragma once

#include "Format/Image.h"

#include <span>

namespace axle::runtime {

struct StageCall {
  std::uint32_t Variant = 0;
  std::uint64_t Blocks = 0; // 0 if there is nothing to do; may exceed what one grid can hold
  std::uint32_t Passes = 1; // launches of all blocks, each with an epoch of its own
  std::uint64_t IdleInLastPass = 0; // the last so many blocks, which are then left out
  std::uint64_t ScratchBytes = 0;
  std::uint64_t ArenaBytes = 0;
};

/// Fills in `BlocksWord`, the geometry, the operands and the sizes of `Words`. The choice never
/// depends on the device, so that results do not.
StageCall chooseCall(const format::Stage &Stage, std::span<const std::int64_t> Sizes,
                     std::span<const std::uint64_t> BufferAddresses,
                     std::span<std::uint64_t> Words);

} // namespace axle::runtime
