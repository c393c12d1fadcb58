// Other arrangements of an array's elements. None of them copies.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/host_array.h>
#include <axle/options.h>
#include <axle/sources.h>

namespace axle {

namespace detail {

template <class X> inline constexpr int any_rank_v = std::remove_cvref_t<X>::rank;

template <int... Order> constexpr bool is_permutation() {
  constexpr int rank = sizeof...(Order);
  return ((Order >= 0 && Order < rank ? 1 << Order : 1 << rank) | ... | 0) == (1 << rank) - 1;
}

} // namespace detail

/// Axis k of the result is axis `Order[k]` of `x`. For kernels' arrays and the host's alike.
template <int... Order, class X> auto permute(X &&x) {
  constexpr int rank = detail::any_rank_v<X>;
  constexpr bool valid =
      sizeof...(Order) == rank && detail::is_permutation<(Order < 0 ? Order + rank : Order)...>();
  static_assert(valid, "permute takes each axis of the array exactly once");
  auto node = detail::internals::node(x);
  if constexpr (valid)
    node.template permute<(Order < 0 ? Order + rank : Order)...>();
  return detail::internals::rearranged<rank>(x, node);
}

/// `x` with its axes in reverse order.
template <class X> auto transpose(X &&x) {
  constexpr int rank = detail::any_rank_v<X>;
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return axle::permute<(rank - 1 - K)...>(x);
  }(std::make_integer_sequence<int, rank>{});
}

/// `x` backwards along an axis, by default the last.
template <class X, class... Os> auto flip(X &&x, const Os &...) {
  constexpr int rank = detail::any_rank_v<X>;
  static_assert(rank > 0, "flip needs an array with at least one axis");
  constexpr int along = detail::options<rank, detail::axis_option, Os...>::axis_or(rank - 1);
  auto node = detail::internals::node(x);
  const index_t n = node.extent(along);
  node.slice(along, n - 1, -1, n);
  return detail::internals::rearranged<rank>(x, node);
}

/// `x` with its elements moved `shift` places on along an axis, by default the last. Those that
/// pass the end come back at the start.
template <class X, detail::integer I, class... Os> auto roll(const X &x, I shift, const Os &...) {
  constexpr int rank = detail::rank_v<X>;
  static_assert(rank > 0, "roll needs an array with at least one axis");
  constexpr int along = detail::options<rank, detail::axis_option, Os...>::axis_or(rank - 1);
  const index_t n = x.extent(along);
  const auto rest = static_cast<index_t>(detail::modulo{}(shift, n));
  const index_t forward = rest < 0 ? rest + n : rest;
  const auto indices =
      detail::map_array([=](index_t i) { return i < forward ? i - forward + n : i - forward; },
                        detail::positions_in(x, along));
  constexpr bool fits =
      sizeof(I) < sizeof(index_t) || (sizeof(I) == sizeof(index_t) && detail::signed_integer<I>);
  const auto source = detail::make_expr<index_t, rank>(
      detail::rolled_node(detail::read_operand(x), along, fits ? static_cast<index_t>(shift) : rest,
                          detail::read_operand(indices)));
  return [&]<int... K>(std::integer_sequence<int, K...>) {
    return detail::make_expr<detail::element_t<X>, rank>(detail::gather_node(
        detail::read_operand(x),
        detail::read_operand(K == along ? source : detail::positions_in(x, K))...));
  }(std::make_integer_sequence<int, rank>{});
}

/// The elements of `x` in row-major order, under new extents. One extent may be -1, and is then
/// worked out from the others.
template <class X, detail::integer... Is>
  requires(!detail::own_array<X>)
auto reshape(const X &x, Is... extents) {
  static_assert(detail::check_array_operand<X>());
  return detail::make_expr<detail::element_t<X>, sizeof...(Is)>(
      detail::reshape_node(detail::read_operand(x), detail::to_index(extents)...));
}

/// On the host it is a view, and throws unless the elements are contiguous in row-major order.
template <detail::own_array X, detail::integer... Is> auto reshape(X &&x, Is... extents) {
  const index_t given[] = {detail::to_index(extents)..., 0};
  return detail::internals::rearranged<sizeof...(Is)>(
      x, detail::reshape_memory(detail::internals::node(x), sizeof...(Is), given));
}

} // namespace axle

#include <axle/detail/restore_macros.h>
