// Arrays built from pieces, and conditions on shapes. axle.h leaves this out, so that its names
// clash with no program's own.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/joining.h>
#include <axle/indexed.h>
#include <axle/modes.h>
#include <axle/reductions.h>
#include <axle/scans.h>
#include <axle/views.h>

namespace axle {

/// States a condition on extents and integer arguments. The launch throws unless it holds, and the
/// compiler builds on it: an axis of small known extent lives in registers.
inline void require(bool holds, detail::call_site where = detail::call_site()) {
  detail::node::require(holds, detail::fault::requirement, 0, 0, where);
}

/// An array with `T{}` everywhere.
template <class T = double, detail::integer... Is> auto zeros(Is... extents) {
  return axle::full(T{}, extents...);
}

/// An array with 1 everywhere.
template <class T = double, detail::integer... Is> auto ones(Is... extents) {
  return axle::full(static_cast<T>(1), extents...);
}

/// An array whose element at `(i, j, ...)` is `f(i, j, ...)`.
template <class F, detail::integer... Is> auto tabulate(F f, Is... extents) {
  static_assert(sizeof...(Is) > 0, "tabulate needs at least one extent");
  const auto whole = detail::row_major_positions(extents...);
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return axle::map(f, detail::positions_in(whole, K)...);
  }(std::make_integer_sequence<int, sizeof...(Is)>{});
}

/// The identity matrix.
template <class T = double, detail::integer I> expr<T, 2> eye(I n) {
  return axle::tabulate([](index_t i, index_t j) { return static_cast<T>(i == j ? 1 : 0); }, n, n);
}

/// An array of zeros to write to, which lasts until the kernel ends unless it is returned.
template <class T, int R = 1, detail::integer... Is>
  requires(sizeof...(Is) == R)
inout<T, R> local(Is... extents) {
  return detail::local_copy<T, R>(axle::zeros<T>(extents...));
}

/// The same, starting out with the elements of `value`.
template <class T, int R = 1, class X>
  requires(detail::array_operand<X> || R == 0)
inout<T, R> local(const X &value) {
  static_assert(detail::rank_v<X> == R, "a local array has the rank of the value that it copies");
  static_assert(detail::check_storable<T, detail::element_t<X>>());
  return detail::local_copy<T, R>(value);
}

/// The arrays one after another along an axis, by default the first. A scalar takes one place.
template <class X, class... Xs> auto concat(const X &first, const Xs &...rest) {
  return detail::with_option(
      []<class O, class... Ps>(const O &, const Ps &...parts) {
        constexpr int rank = detail::common_rank_v<Ps...>;
        constexpr bool valid =
            rank > 0 && ((detail::rank_v<Ps> == rank || detail::rank_v<Ps> == 0) && ...);
        static_assert(valid,
                      "concat takes arrays of one rank, and scalars; axle::stack adds an axis");
        if constexpr (valid)
          return detail::concatenated<detail::options<rank, detail::axis_option, O>::axis_or(0)>(
              parts...);
      },
      first, rest...);
}

/// The arrays side by side along a new axis, by default the first. They broadcast together.
template <class X, class... Xs> auto stack(const X &first, const Xs &...rest) {
  return detail::with_option(
      []<class O, class... Ps>(const O &, const Ps &...parts) {
        constexpr int rank = detail::common_rank_v<Ps...> + 1;
        using T = detail::joined_t<Ps...>;
        return detail::make_expr<T, rank>(
            detail::stack_node(detail::options<rank, detail::axis_option, O>::axis_or(0),
                               detail::converted_node<T>(parts)...));
      },
      first, rest...);
}

/// `x` with more places before and after it, along every axis or those named. The mode is a value
/// for them, or `edge`, `wrap` or `reflect`.
template <class X, detail::integer B, detail::integer A, class Mode, class O = detail::no_option>
  requires(detail::option_v<Mode> == 0)
auto pad(const X &x, B before, A after, const Mode &mode, const O & = {},
         detail::call_site where = detail::call_site()) {
  static_assert(detail::check_array_operand<X>());
  static_assert(detail::rank_v<Mode> == 0, "pad fills with a scalar; axle::concat joins arrays");
  constexpr int rank = detail::rank_v<X>;
  using parsed = detail::options<rank, detail::axis_option | detail::several_axes_option, O>;
  return detail::padded<detail::folded_axes(parsed::axis_or(detail::all_axes), rank)>(
      x, detail::pad_width(before, where), detail::pad_width(after, where), mode, where);
}

/// Pads with zeros.
template <class X, detail::integer B, detail::integer A, class O = detail::no_option>
  requires(detail::option_v<O> != 0 || std::same_as<O, detail::no_option>)
auto pad(const X &x, B before, A after, const O &option = {},
         detail::call_site where = detail::call_site()) {
  return axle::pad(x, before, after, detail::element_t<X>{}, option, where);
}

/// `x` under these extents. It stretches as it would beside an array of that shape.
template <class X, detail::integer... Is> auto broadcast_to(const X &x, Is... extents) {
  static_assert(detail::rank_v<X> <= sizeof...(Is), "broadcast_to cannot take axes away");
  return detail::map_array([](index_t, const detail::element_t<X> &element) { return element; },
                           detail::row_major_positions(extents...), x);
}

/// Each element `count` times in a row along an axis, by default the first.
template <class X, detail::integer I, class... Os> auto repeat(const X &x, I count, const Os &...) {
  static_assert(detail::rank_v<X> > 0, "repeat needs an array with at least one axis");
  constexpr int along = detail::options<detail::rank_v<X>, detail::axis_option, Os...>::axis_or(0);
  return detail::gather_at<along>(x, detail::repeated_positions(1, x.extent(along), count));
}

/// Each element as often as its own count says. The launch waits for their sum.
template <class X, detail::array_operand C, class... Os>
auto repeat(const X &x, const C &counts, const Os &...) {
  static_assert(detail::rank_v<X> > 0 && detail::rank_v<C> <= 1 && detail::check_indices<C>(),
                "repeat needs an array with at least one axis, and a vector of counts");
  constexpr int along = detail::options<detail::rank_v<X>, detail::axis_option, Os...>::axis_or(0);
  const expr<index_t> each = axle::broadcast_to(detail::as_indices(counts), x.extent(along));
  const index_t least =
      axle::reduce(each, index_t{0}, [](index_t a, index_t b) { return a < b ? a : b; });
  detail::node::require(least >= 0, detail::fault::negative_extent, least);
  // Each place takes the element after all that end at it or before.
  const auto ends = axle::local<index_t>(axle::sum(each) + 1);
  axle::scatter_add(ends, axle::cumsum(each), 1);
  return detail::gather_at<along>(x, axle::cumsum(ends(slice{0, -1})));
}

/// The whole of `x` so many times along each of the last axes. More counts than axes add some.
template <class X, detail::integer... Is> auto tile(const X &x, Is... counts) {
  static_assert(detail::check_array_operand<X>() && sizeof...(Is) > 0, "tile needs a count");
  constexpr int given = sizeof...(Is), rank = detail::rank_v<X> > given ? detail::rank_v<X> : given;
  using T = detail::element_t<X>;
  detail::node whole = detail::read_operand(x);
  for (int added = detail::rank_v<X>; added < rank; ++added)
    whole.insert_axis(0);
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return detail::gather_at<rank - given>(
        detail::make_expr<T, rank>(whole),
        detail::make_expr<index_t, given - K>(
            detail::with_trailing_axes<1, given - 1 - K>(detail::internals::node(
                detail::repeated_positions(counts, whole.extent(rank - given + K), 1))))...);
  }(std::make_integer_sequence<int, given>{});
}

/// Each run of `length` neighbours along an axis, by default the last, as a new last axis.
template <class X, detail::integer I, class O = detail::no_option>
auto windows(const X &x, I length, const O & = {}, detail::call_site where = detail::call_site()) {
  constexpr int rank = detail::rank_v<X>;
  static_assert(rank > 0, "windows needs an array with at least one axis");
  constexpr int along = detail::options<rank, detail::axis_option, O>::axis_or(rank - 1);
  const index_t n = x.extent(along), k = detail::to_index(length);
  detail::node::require((k >= 0) & (k <= n), detail::fault::window_size, k, n, where);
  detail::node node = detail::snapshot(detail::read_operand(x));
  node.slide(1u << along, k, false);
  node.slice(along, 0, 1, n - k + 1);
  return detail::make_expr<detail::element_t<X>, rank + 1>(node);
}

/// The elements `x(i, i + offset)` of the first two axes, as a new last axis. It is a view.
template <class X, detail::integer I = int> auto diagonal(X &&x, I offset = 0) {
  constexpr int rank = detail::any_rank_v<X>;
  static_assert(rank >= 2, "diagonal needs an array with at least two axes");
  auto node = detail::internals::node(x);
  const index_t rows = node.extent(0), columns = node.extent(1), k = detail::to_index(offset);
  const index_t row = k >= 0      ? 0
                      : k < -rows ? rows
                                  : -k,
                column = k <= 0        ? 0
                         : k > columns ? columns
                                       : k;
  const index_t count = rows - row < columns - column ? rows - row : columns - column;
  node.slice(0, row, 1, count);
  node.slice(1, column, 1, count);
  node.slide(0b11, count, true);
  return detail::internals::rearranged<rank - 1>(x, node);
}

/// The matrices in the last two axes, with zeros above the diagonal that `offset` names.
template <class X, detail::integer I = int> auto tril(const X &x, I offset = 0) {
  return detail::triangle(x, detail::less_equal{}, detail::to_index(offset));
}

/// The same with zeros below it.
template <class X, detail::integer I = int> auto triu(const X &x, I offset = 0) {
  return detail::triangle(x, detail::greater_equal{}, detail::to_index(offset));
}

/// Gathers along an axis, whose place the axes of `indices` take. Without one, it gathers from all
/// elements in row-major order.
template <class X, class I, class O = detail::no_option>
auto take(const X &x, const I &indices, const O & = {},
          detail::call_site where = detail::call_site()) {
  static_assert(detail::check_array_operand<X>());
  constexpr int along =
      detail::options<detail::rank_v<X>, detail::axis_option, O>::axis_or(detail::all_axes);
  if constexpr (along == detail::all_axes)
    return axle::take(axle::reshape(x, x.size()), indices, axis<0>, where);
  else
    return detail::gather_at<along>(
        x, detail::checked_indices(detail::as_indices(indices), x.extent(along), where));
}

/// Gathers from each line along an axis, by default the last, by the same line of `indices`.
template <class X, class I, class O = detail::no_option>
auto take_along_axis(const X &x, const I &indices, const O & = {},
                     detail::call_site where = detail::call_site()) {
  constexpr int rank = detail::rank_v<X>;
  static_assert(
      rank > 0 && detail::rank_v<I> == rank,
      "take_along_axis needs indices of the array's rank; argmax gives those with keepdims");
  constexpr int along = detail::options<rank, detail::axis_option, O>::axis_or(rank - 1);
  const auto given = detail::checked_indices(detail::as_indices(indices), x.extent(along), where);
  detail::node lines = detail::read_operand(x);
  lines.slice(along, 0, 0, 1);
  lines.pick(along, 0);
  lines.insert_axis(along);
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return detail::gather_at<0>(
        x, (K == along ? given
                       : detail::make_expr<index_t, rank>(detail::position_node(lines, K)))...);
  }(std::make_integer_sequence<int, rank>{});
}

/// The row-major positions of the elements that are true, or not zero. It is a selection.
template <class X> expr<index_t> nonzero(const X &x) {
  static_assert(detail::rank_v<X> > 0, "nonzero needs an array with at least one axis");
  return detail::positions_in(x, detail::all_axes)[axle::map(
      [](const detail::element_t<X> &element) { return element != detail::element_t<X>{}; }, x)];
}

} // namespace axle

#include <axle/detail/restore_macros.h>
