// How `pad` and `interpolate` continue an array. shapes.h and numeric.h include this.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/edges.h>

namespace axle {

/// Repeats the element at each end: 1 1 | 1 2 3 | 3 3.
inline constexpr detail::edge_rule<detail::beyond::edge> edge{};

/// Goes on from the other end: 2 3 | 1 2 3 | 1 2.
inline constexpr detail::edge_rule<detail::beyond::wrap> wrap{};

/// Mirrors at the element at each end: 3 2 | 1 2 3 | 2 1.
inline constexpr detail::edge_rule<detail::beyond::reflect> reflect{};

} // namespace axle

#include <axle/detail/restore_macros.h>
