// Linear interpolation: a gather for each corner of a cell, and a blend along each axis.
#pragma once

#include <axle/detail/edges.h>
#include <axle/indexed.h>
#include <axle/options.h>

#include <cmath>

namespace axle::detail {

/// The whole number at or below a coordinate. Far out, where floats have no fraction, it stops.
template <class C> index_t cell_of(const C &coordinate) {
  constexpr index_t limit = index_t{1} << 62;
  index_t cell = 0;
  if constexpr (integer<C>)
    cell = to_index(coordinate);
  else
    cell = detail::convert<index_t>(std::floor(detail::widen(coordinate)));
  return cell < -limit ? -limit : cell > limit ? limit : cell;
}

template <class F, class C> F fraction_of(const C &coordinate) {
  if constexpr (integer<C>) {
    return 0;
  } else {
    const auto at = detail::widen(coordinate);
    return static_cast<F>(std::isinf(at) ? 0 : at - std::floor(at));
  }
}

/// The blend along the axes from the next on, at the corner whose indices so far are given.
template <class V, class X, class Mode, class Coordinates, class... Corner>
auto blend(const X &x, const Mode &mode, Coordinates coordinate, const Corner &...corner) {
  constexpr int next = sizeof...(Corner);
  if constexpr (next == rank_v<X>) {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      auto inside = [](const auto &cells, index_t n) {
        return map_array([=](index_t i) { return index_inside(beyond_v<Mode>, i, n); }, cells);
      };
      auto own = axle::cast<V>(detail::gather_at<0>(x, inside(corner, x.extent(K))...));
      if constexpr (beyond_v<Mode> == beyond::fill)
        return axle::where((((corner >= 0) & (corner < x.extent(K))) & ...), own,
                           axle::cast<V>(mode));
      else
        return own;
    }(std::make_integer_sequence<int, next>{});
  } else {
    const auto &at = coordinate(std::integral_constant<int, next>{});
    using C = element_t<decltype(at)>;
    const auto cell = map_array([](const C &each) { return detail::cell_of(each); }, at);
    return map_array(
        [](const V &low, const V &high, const C &each) {
          // On a grid point a neighbour's infinity or NaN counts for nothing.
          const auto part = detail::fraction_of<real_t<V>>(each);
          return part == 0 || (low == high && part > 0) ? low : V((1 - part) * low + part * high);
        },
        detail::blend<V>(x, mode, coordinate, corner..., cell),
        detail::blend<V>(x, mode, coordinate, corner..., cell + 1), at);
  }
}

template <class X, class Mode, class... Cs>
auto interpolated(const X &x, const Mode &mode, const Cs &...coordinates) {
  using T = element_t<X>;
  static_assert(number<T> && (real_number<element_t<Cs>> && ...),
                "interpolate takes numbers, at real coordinates");
  static_assert(rank_v<Mode> == 0,
                "interpolate takes one coordinate for each axis, and then a mode");
  using Fraction = widened_t<decltype((element_t<Cs>{} + ...))>;
  using U =
      std::conditional_t<integer<T>, std::conditional_t<integer<Fraction>, double, Fraction>, T>;
  node::require(x.size() > 0, fault::empty_edge);
  auto coordinate = [&](auto axis) -> decltype(auto) {
    return detail::nth<axis()>(coordinates...);
  };
  auto result = axle::cast<U>(detail::blend<widened_t<U>>(x, mode, coordinate));
  if constexpr ((array_operand<Cs> || ...))
    return result;
  else
    return item_of<U>(internals::node(result));
}

} // namespace axle::detail
