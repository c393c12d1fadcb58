// What `pad` and `interpolate` find past the ends of an axis.
#pragma once

#include <axle/detail/protocol.h>
#include <axle/index.h>

namespace axle::detail {

namespace adl {
template <beyond How> struct edge_rule {};
} // namespace adl
using adl::edge_rule;

/// Any other mode is the value to fill with.
template <class Mode> inline constexpr beyond beyond_v = beyond::fill;
template <beyond How> inline constexpr beyond beyond_v<edge_rule<How>> = How;

/// The place among `n`, which is at least 1, that stands for any index.
constexpr index_t index_inside(beyond how, index_t index, index_t n) {
  if (index >= 0 && index < n)
    return index;
  if (how == beyond::fill || how == beyond::edge || n == 1)
    return index < 0 ? 0 : n - 1;
  const index_t period = how == beyond::wrap ? n : 2 * (n - 1), rest = index % period;
  const index_t phase = rest < 0 ? rest + period : rest;
  return phase < n ? phase : period - phase;
}

} // namespace axle::detail
