// Follows a kernel's loops and branches with the arrays' shapes alone.
#pragma once

#include "Rules/Preconditions.h"

#include <functional>

namespace axle::runtime {

/// A new allocation's address matters to a chooser only by its alignment.
inline constexpr std::uint64_t FreshAddress = 1 << 20;

/// Of the loops that the host counts. Later ones matter to sizes that depend on the counter.
enum class Rounds : std::uint8_t { First, All };

/// Calls \p Visit for each block that a launch may run, with its \p Arrays and \p Sizes, up to the
/// first wait for a size. Returns whether there is none. Throws for a check that is sure to fail.
bool rehearse(const format::Image &Plan, Arguments Given, Rounds Wanted,
              std::vector<detail::region> &Arrays, std::vector<std::int64_t> &Sizes,
              const std::function<void(const format::Block &)> &Visit);

/// Calls \p Visit for each array that a launch returns, with its layout, as far as that is known.
void forEachResult(
    const format::Image &Plan, Arguments Given,
    const std::function<void(const format::Buffer &, const detail::region &)> &Visit);

} // namespace axle::runtime
