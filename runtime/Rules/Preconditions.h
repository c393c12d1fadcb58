// What a launch checks on the host before anything is written, on the CPU and the GPU alike.
#pragma once

#include "Format/Image.h"
#include <axle/detail/runtime.h>

#include <optional>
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

/// A temporary or a result, before it has any memory.
detail::region layoutOf(const format::Buffer &B, std::span<const std::int64_t> Sizes);

/// Where the caller wants a result. Throws if it expects another kind.
detail::result &slotOf(const format::Buffer &B, std::span<detail::result> Results);

/// Whether a result is a `detail::result_length`, and not one of the caller's.
inline bool isLength(const format::Buffer &B, std::span<const detail::result> Results) {
  return B.Index >= Results.size() && B.ElementBytes == sizeof(detail::result_length);
}
void shorten(std::span<detail::result> Results, const detail::result_length &To);

/// The address of a temporary from \p First on that has the size of \p New, and is not live with
/// it.
std::optional<std::uint64_t> findSpareTemporary(const format::Image &Plan, std::uint32_t First,
                                                std::uint32_t New,
                                                std::span<const std::int64_t> Sizes,
                                                std::span<const std::uint64_t> Addresses);

/// Frees the arrays that a failed launch had allocated.
inline void abandon(std::span<detail::result> Results) noexcept {
  for (const detail::result &Unused : Results)
    detail::free_array(Unused.array.data);
}

} // namespace axle::runtime
