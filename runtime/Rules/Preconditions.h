// What a launch checks on the host before anything is written, on the CPU and the GPU alike.
#pragma once

#include "Format/Image.h"
#include <axle/detail/runtime.h>

#include <span>

namespace axle::runtime {

using Arguments = std::span<const detail::argument>;

inline bool isWritten(const format::Parameter &P) {
  return P.Use == format::Access::out || P.Use == format::Access::inout;
}

/// As in "argument 'x'".
std::string nameOfArgument(const format::Image &Plan, std::size_t Index);

/// Throws for a null or misaligned pointer, and for outputs that share an element.
void checkArguments(const format::Image &Plan, Arguments Given);

/// Whether parameter \p In is an `in` that shares memory with an output. With \p TrustsPlan, the
/// plan's safe aliases do not count.
bool needsCopy(const format::Image &Plan, Arguments Given, std::size_t In, bool TrustsPlan);

/// Runs an integer program, whose first step has the number \p First, on the values in \p Given and
/// the extents and strides in \p Arrays. What tells of this rank's share stays as it is.
void evaluateSteps(std::span<const format::Size> Steps, format::SizeId First, Arguments Given,
                   std::span<const detail::region> Arrays, std::int64_t *Values);

/// Runs a block's program so, then throws for the first of its checks that fails.
void evaluateSizes(const format::Image &Plan, const format::Block &Part, Arguments Given,
                   std::span<const detail::region> Arrays, std::vector<std::int64_t> &Sizes);

} // namespace axle::runtime
