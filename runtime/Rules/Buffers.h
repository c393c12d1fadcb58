// Where a launch's temporaries and results lie, on the CPU and the GPU alike.
#pragma once

#include "Format/Image.h"
#include <axle/detail/runtime.h>

#include <optional>
#include <span>

namespace axle::runtime {

/// A temporary or a result, before it has any memory.
detail::region layoutOf(const format::Buffer &B, std::span<const std::int64_t> Sizes);

/// Where the caller wants a result. Throws if it expects another kind.
detail::result &slotOf(const format::Buffer &B, std::span<detail::result> Results);

/// Whether a result is a `detail::result_length`, and not one of the caller's.
inline bool isLength(const format::Buffer &B, std::span<const detail::result> Results) {
  return B.Index >= Results.size() && B.ElementBytes == sizeof(detail::result_length);
}
void shorten(std::span<detail::result> Results, const detail::result_length &To);

/// The address of a temporary from \p First on, of the size of \p New and not live with it.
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
