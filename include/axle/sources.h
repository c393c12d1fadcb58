// Arrays made from nothing. They cost no memory.
#pragma once

#include <axle/elementwise.h>

namespace axle {

/// 0, 1, ..., n - 1.
template <std::integral I> expr<index_t> iota(I n) {
  return detail::make_expr<index_t, 1>(detail::iota_node(detail::to_index(n)));
}

namespace detail {

template <std::integral... Is> expr<index_t, sizeof...(Is)> row_major_positions(Is... extents) {
  return make_expr<index_t, sizeof...(Is)>(iota_node(to_index(extents)...));
}

/// Each element's position along an axis of `x`, or in row-major order.
template <class X> expr<index_t, rank_v<X>> positions_in(const X &x, int axis) {
  return make_expr<index_t, rank_v<X>>(position_node(internals::node(x), axis));
}

} // namespace detail

/// An array with `value` everywhere.
template <class T, std::integral... Is> auto full(const T &value, Is... extents) {
  static_assert(detail::rank_v<T> == 0, "full takes a scalar value");
  return detail::map_array([](index_t, const detail::element_t<T> &element) { return element; },
                           detail::row_major_positions(extents...), value);
}

/// `n` evenly spaced values that start at `low` and end at exactly `high`. They have the bounds'
/// floating type, or `double`.
template <class L, class H, std::integral I> auto linspace(const L &low, const H &high, I n) {
  using Bound = detail::either_t<detail::element_t<L>, detail::element_t<H>>;
  using T = std::conditional_t<std::is_integral_v<Bound>, double, Bound>;
  using F = detail::widened_t<T>;
  const F first = detail::convert<F, detail::element_t<L>>(low);
  const F last = detail::convert<F, detail::element_t<H>>(high);
  const index_t steps = detail::to_index(n) - 1;
  const F step = (last - first) / static_cast<detail::real_t<F>>(steps);
  return detail::map_array(
      [=](index_t i) {
        return static_cast<T>(i == 0       ? first
                              : i == steps ? last
                                           : first + static_cast<detail::real_t<F>>(i) * step);
      },
      iota(n));
}

} // namespace axle
