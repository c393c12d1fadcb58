// Arrays made from nothing. They cost no memory.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/elementwise.h>

namespace axle {

/// 0, 1, ..., n - 1.
template <detail::integer I> expr<index_t> iota(I n) {
  return detail::make_expr<index_t, 1>(detail::iota_node(detail::to_index(n)));
}

/// `start`, `start + step`, ... up to but not including `stop`. The step may be negative.
template <detail::integer A, detail::integer B, detail::integer S = index_t>
expr<index_t> iota(A start, B stop, S step = 1, detail::call_site where = detail::call_site()) {
  using U = std::uint64_t;
  const index_t first = detail::to_index(start), last = detail::to_index(stop);
  const index_t by = detail::to_index(step);
  detail::node::require(by != 0, detail::fault::zero_step, 0, 0, where);
  const index_t low = by > 0 ? first : last, high = by > 0 ? last : first;
  const U distance = by > 0 ? static_cast<U>(by) : by < 0 ? 0 - static_cast<U>(by) : 1;
  const U count = low < high ? (static_cast<U>(high) - static_cast<U>(low) - 1) / distance + 1 : 0;
  return first + by * iota(count);
}

namespace detail {

template <integer... Is> expr<index_t, sizeof...(Is)> row_major_positions(Is... extents) {
  return make_expr<index_t, sizeof...(Is)>(iota_node(to_index(extents)...));
}

/// Each element's position along an axis of `x`, or in row-major order.
template <class X> expr<index_t, rank_v<X>> positions_in(const X &x, int axis) {
  return make_expr<index_t, rank_v<X>>(position_node(internals::node(x), axis));
}

/// The point `i` of `steps` from `first` to `last`. It is their weighted mean with twice the digits
/// of F, so a point that F can hold is exact.
template <class F> F point_between(const F &first, const F &last, index_t i, index_t steps) {
  const auto ahead = static_cast<double>(steps - i), behind = static_cast<double>(i);
  const double all = static_cast<double>(steps), each = 1 / all;
  if constexpr (complex_number<F>) {
    return F(detail::point_between(first.real(), last.real(), i, steps),
             detail::point_between(first.imag(), last.imag(), i, steps));
  } else if constexpr (std::is_same_v<F, float>) {
    return static_cast<F>((double{first} * ahead + double{last} * behind) * each);
  } else if constexpr (std::is_same_v<F, double>) {
    const bool huge = __builtin_fabs(first) + __builtin_fabs(last) > 0x1p900;
    const double shrink = huge ? 0x1p-64 : 1, a = first * shrink, b = last * shrink;
    const double left = a * ahead, right = b * behind, sum = left + right, taken = sum - left;
    const double lost = (__builtin_fma(a, ahead, -left) + __builtin_fma(b, behind, -right)) +
                        ((left - (sum - taken)) + (right - taken));
    const double near = (sum + lost) * each, missed = __builtin_fma(-near, all, sum) + lost;
    return __builtin_isfinite(sum) ? (near + missed * each) * (huge ? 0x1p64 : 1) : sum;
  } else {
    return first + static_cast<F>(i) * ((last - first) / static_cast<F>(steps));
  }
}

} // namespace detail

/// An array with `value` everywhere.
template <class T, detail::integer... Is> auto full(const T &value, Is... extents) {
  static_assert(detail::rank_v<T> == 0, "full takes a scalar value");
  return detail::map_array([](index_t, const detail::element_t<T> &element) { return element; },
                           detail::row_major_positions(extents...), value);
}

/// `n` evenly spaced values that start at `low` and end at exactly `high`. They have the bounds'
/// floating type, or `double`.
template <class L, class H, detail::integer I> auto linspace(const L &low, const H &high, I n) {
  using Bound = detail::either_t<detail::element_t<L>, detail::element_t<H>>;
  using T = std::conditional_t<detail::integer<Bound>, double, Bound>;
  using F = detail::widened_t<T>;
  const F first = detail::convert<F, detail::element_t<L>>(low);
  const F last = detail::convert<F, detail::element_t<H>>(high);
  const index_t steps = detail::to_index(n) - 1;
  return detail::map_array(
      [=](index_t i) {
        return static_cast<T>(i == 0       ? first
                              : i == steps ? last
                                           : detail::point_between(first, last, i, steps));
      },
      iota(n));
}

} // namespace axle

#include <axle/detail/restore_macros.h>
