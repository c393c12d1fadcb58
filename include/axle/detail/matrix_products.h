// What `matmul` and `dot` share: a sum of products along one axis of two arrays that broadcast.
#pragma once

#include <axle/half.h>
#include <axle/reductions.h>

namespace axle::detail {

template <class P> constexpr factors factors_of() {
  return std::is_same_v<P, half>       ? factors::halves
         : std::is_same_v<P, bfloat16> ? factors::bfloats
                                       : factors::any;
}

/// Sums over the last axis of `a` and the one before the last of `b`, or its only one. The result
/// has the other axes of both; `Apart` keeps those of `b` from broadcasting with those of `a`.
template <bool Apart, class X, class Y>
auto inner_product(const X &a, const Y &b, source_line where) {
  constexpr int ra = rank_v<X>, rb = rank_v<Y>;
  using L = element_t<X>;
  using R = element_t<Y>;
  using A = total_t<element_t<decltype(full(std::declval<L>(), 1) * full(std::declval<R>(), 1))>>;
  // Integers widen only in the product, which is cheaper than one of two wide numbers.
  using T = std::conditional_t<integer<L> && std::is_same_v<L, R>, L, A>;

  const index_t depth = a.extent(ra - 1), rows = b.extent(rb > 1 ? rb - 2 : 0);
  node::require(depth == rows, fault::inner_mismatch, depth, rows, where);
  node left = converted_node<T>(a), right = converted_node<T>(b);
  constexpr int between = Apart && rb > 2 ? rb - 2 : 0;
  constexpr bool both_matrices = ra > 1 && rb > 1;
  for (int k = 0; k < between; ++k)
    left.insert_axis(ra - 1);
  if constexpr (rb > 1)
    left.insert_axis(ra + between);
  if constexpr (both_matrices && !Apart)
    right.insert_axis(rb - 2);

  constexpr int left_rank = ra + between + (rb > 1), right_rank = rb + (both_matrices && !Apart);
  constexpr int rank = left_rank > right_rank ? left_rank : right_rank;
  static_assert(rank <= max_rank, "a product needs room for one more axis than its result has");
  auto times = [](const T &x, const T &y) {
    return static_cast<A>(multiply{}(static_cast<A>(x), static_cast<A>(y)));
  };
  closed_over<A, add> plus{};
  constexpr factors kind = std::is_same_v<A, double> ? factors::doubles
                           : std::is_same_v<L, R>    ? factors_of<L>()
                                                     : factors::any;
  const auto sums = map_array([=](const A &total) { return depth == 0 ? A{} : total; },
                              make_expr<A, rank - 1>(product_node<A, T>(
                                  left, right, times, plus, rank - 1 - (rb > 1), kind)));
  if constexpr (rank == 1)
    return item_of<A>(internals::node(sums));
  else
    return sums;
}

} // namespace axle::detail
