// What `x(slice{...}, i, newaxis)` means, for kernels and for the host alike.
#pragma once

#include <axle/detail/protocol.h>
#include <axle/index.h>

#include <type_traits>
#include <utility>

namespace axle::detail {

template <class... Ss> inline constexpr int integer_count_v = (int{integer<Ss>} + ... + 0);
template <class... Ss>
inline constexpr int newaxis_count_v = (int{std::is_same_v<Ss, newaxis_t>} + ... + 0);

template <int R, class... Ss> constexpr int subscripted_rank() {
  constexpr int slices = (int{std::is_same_v<Ss, slice>} + ... + 0);
  constexpr int rank = R - integer_count_v<Ss...> + newaxis_count_v<Ss...>;
  static_assert(
      slices + integer_count_v<Ss...> + newaxis_count_v<Ss...> == sizeof...(Ss),
      "a subscript is an integer, a slice or newaxis, or in a kernel an array of indices");
  static_assert(slices + integer_count_v<Ss...> <= R, "more subscripts than the array has axes");
  return rank < 0 ? 0 : rank;
}

/// Clamps `first` only at the end it starts from: past the other end the slice is empty anyway, and
/// a constant start then stays a constant for the compiler. It has no branches, since the time to
/// compile a kernel grows with the square of its blocks.
template <class Node> void subscript_axis(Node &x, int &axis, const slice &s) {
  auto either = [](bool first, index_t a, index_t b) { return first ? a : b; };
  auto larger = [](index_t a, index_t b) { return a > b ? a : b; };
  auto smaller = [](index_t a, index_t b) { return a < b ? a : b; };
  const index_t n = x.extent(axis), start = s.start.value, stop = s.stop.value;
  const index_t step = either(s.step.given, larger(s.step.value, -INT64_MAX), 1);
  Node::require(step != 0, fault::zero_step);

  const bool forward = step > 0;
  auto position = [&](index_t bound, index_t from_front) {
    return either(bound < 0, larger(smaller(bound, 0) + n, either(forward, 0, -1)), from_front);
  };
  const index_t first =
      either(forward | s.start.given,
             position(start, either(forward, start, smaller(start, n - 1))), n - 1);
  const index_t last =
      either(s.stop.given, position(stop, smaller(stop, n)), either(forward, n, -1));
  const index_t span = larger(either(forward, last - first, first - last), 0);
  const index_t distance = larger(either(forward, step, -step), 1);
  x.slice(axis++, first, step,
          either((distance == 1) | (span == 0), span, (span - 1) / distance + 1));
}

template <class Node, integer I> void subscript_axis(Node &x, int &axis, I index) {
  x.pick(axis, to_index(index));
}

template <class Node> void subscript_axis(Node &x, int &axis, newaxis_t) { x.insert_axis(axis++); }

template <class Node, class... Ss> Node subscripted(Node x, const Ss &...subscripts) {
  [[maybe_unused]] int axis = 0;
  if constexpr (requires { (subscript_axis(x, axis, subscripts), ...); })
    (subscript_axis(x, axis, subscripts), ...);
  return x;
}

/// Lets the operations reach inside Axle's types without making anything public.
struct internals {
  template <class X> static const auto &node(const X &x) { return x.node_; }
  template <class X> static auto *state(const X &x) { return x.state_.get(); }
  template <class Option> static const auto &setting(const Option &option) {
    return option.setting();
  }
  template <class X, class... Args> static X make(Args &&...args) {
    return X(internals{}, std::forward<Args>(args)...);
  }
  /// The same kind of array as `x`, over another arrangement of its elements.
  template <int R, class X, class Node> static auto rearranged(X &x, const Node &node) {
    return x.template rearranged<R>(node);
  }
};

} // namespace axle::detail
