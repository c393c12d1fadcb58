// What the operations of shapes.h share.
#pragma once

#include <axle/detail/edges.h>
#include <axle/parameters.h>
#include <axle/views.h>

namespace axle::detail {

template <class T, int R, class X> inout<T, R> local_copy(const X &value) {
  return internals::make<inout<T, R>>(scratch_node(converted_node<T>(value)));
}

template <class T, class... Ts> struct common_element : std::type_identity<T> {};
template <class A, class B, class... Ts>
struct common_element<A, B, Ts...> : common_element<either_t<A, B>, Ts...> {};

/// The elements of some arrays and scalars in one array, by the rules of `where`.
template <class... Xs>
using joined_t = typename common_element<
    element_t<decltype(detail::beside_arrays<typename array_precision<Xs...>::type>(
        std::declval<const Xs &>()))>...>::type;

/// Extends each axis that has its bit set.
template <int R, unsigned Axes>
node extended(const node &x, beyond how, const node &fill, index_t before, index_t after) {
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return extend_node(x, how, fill,
                       ((Axes >> K / 2 & 1) == 0 ? 0
                        : K % 2 == 0             ? before
                                                 : after)...);
  }(std::make_integer_sequence<int, 2 * R>{});
}

/// No array is as long as the limit, and sums of a few such numbers do not overflow.
template <integer I> index_t pad_width(I places, source_line where) {
  constexpr index_t limit = index_t{1} << 60;
  const index_t width = to_index(places);
  node::require(width >= 0, fault::negative_extent, width, 0, where);
  return width < limit ? width : limit;
}

template <unsigned Axes, class T, int R, class Mode>
expr<T, R> padded(const expr<T, R> &x, index_t before, index_t after, const Mode &mode,
                  source_line where) {
  constexpr beyond how = beyond_v<Mode>;
  if constexpr (how == beyond::fill) {
    static_assert(check_storable<T, element_t<Mode>>());
    return make_expr<T, R>(
        extended<R, Axes>(read_operand(x), how, converted_node<T>(mode), before, after));
  } else {
    [&]<int... K>(std::integer_sequence<int, K...>) {
      const bool has_edges = ((((Axes >> K & 1) == 0) | (x.extent(K) > 0)) & ... & true) != 0;
      node::require(has_edges | (before + after == 0), fault::empty_edge, 0, 0, where);
    }(std::make_integer_sequence<int, R>{});
    return make_expr<T, R>(
        extended<R, Axes>(read_operand(x), how, scalar_node(false), before, after));
  }
}

template <int Along, class X> index_t places_along(const X &x) {
  if constexpr (rank_v<X> == 0)
    return 1;
  else
    return x.extent(Along);
}

/// The first of some operands that has axes.
template <class X, class... Xs> const auto &first_array(const X &x, const Xs &...rest) {
  if constexpr (rank_v<X> > 0)
    return x;
  else
    return detail::first_array(rest...);
}

/// Each part is extended to the whole, and filled with those before it.
template <int Along, class... Xs> auto concatenated(const Xs &...parts) {
  constexpr int rank = common_rank_v<Xs...>;
  using T = joined_t<Xs...>;
  const auto &like = detail::first_array(parts...);
  const index_t total = (detail::places_along<Along>(parts) + ...);
  index_t start = 0;
  box<T> blank;
  __builtin_memset(static_cast<void *>(&blank), 0, sizeof blank);
  node whole = scalar_node(blank.value);
  auto append = [&]<class X, int... K>(const X &part, std::integer_sequence<int, K...>) {
    node own = converted_node<T>(part);
    if constexpr (rank_v<X> == 0)
      own = internals::node(full(make_expr<T, 0>(own), (K == Along ? 1 : like.extent(K))...));
    const index_t end = start + detail::places_along<Along>(part);
    whole = extended<rank, 1u << Along>(own, beyond::fill, whole, start, total - end);
    start = end;
  };
  (append(parts, std::make_integer_sequence<int, rank>{}), ...);
  return make_expr<T, rank>(whole);
}

/// 0 to `n - 1`, each `each` times in a row, and all that `times` over.
template <integer A, integer B> expr<index_t> repeated_positions(A times, index_t n, B each) {
  const auto whole = row_major_positions(times, n, each);
  return axle::reshape(positions_in(whole, 1), whole.size());
}

template <class X, class Keeps> auto triangle(const X &x, Keeps keeps, index_t offset) {
  constexpr int rank = rank_v<X>;
  static_assert(rank >= 2, "a triangle needs an array with at least two axes");
  using T = element_t<X>;
  return map_array([=](index_t row, index_t column,
                       const T &element) { return keeps(column - row, offset) ? element : T{}; },
                   positions_in(x, rank - 2), positions_in(x, rank - 1), x);
}

} // namespace axle::detail
