// The options that may follow an operation's arguments, in any order.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/expr.h>

namespace axle {

namespace detail {
namespace adl {
template <int... Ks> struct axis_t {};
struct keepdims_t {};
struct commutative_t {};
struct no_option {};
} // namespace adl
using adl::axis_t, adl::keepdims_t, adl::commutative_t, adl::no_option;
} // namespace detail

/// The axis to work along. A negative one counts from the end. A reduction may name several.
template <int K, int... More> inline constexpr detail::axis_t<K, More...> axis{};

/// Keeps each reduced axis, as one that stretches.
inline constexpr detail::keepdims_t keepdims{};

/// Promises that `op(a, b)` is `op(b, a)`, which lets `reduce` take the elements in a faster order.
inline constexpr detail::commutative_t commutative{};

/// Makes `var` and `stddev` divide by the count less this.
class ddof {
public:
  template <detail::integer I> constexpr explicit ddof(I n) : count_(detail::to_index(n)) {}

private:
  friend detail::internals;
  const index_t &setting() const { return count_; }

  index_t count_;
};

/// Makes a scan start again wherever `starts` is true.
template <int R> class segments {
public:
  explicit segments(const expr<bool, R> &starts) : starts_(starts) {}

private:
  friend detail::internals;
  const expr<bool, R> &setting() const { return starts_; }

  expr<bool, R> starts_;
};

namespace detail {

enum option : unsigned {
  axis_option = 1,
  keepdims_option = 2,
  commutative_option = 4,
  ddof_option = 8,
  segments_option = 16,
  several_axes_option = 32, // only among those that are allowed
  descending_option = 64,
  right_option = 128,
};

template <class O> inline constexpr unsigned option_v = 0;
template <int... Ks> inline constexpr unsigned option_v<axis_t<Ks...>> = axis_option;
template <> inline constexpr unsigned option_v<keepdims_t> = keepdims_option;
template <> inline constexpr unsigned option_v<commutative_t> = commutative_option;
template <> inline constexpr unsigned option_v<ddof> = ddof_option;
template <int R> inline constexpr unsigned option_v<segments<R>> = segments_option;

template <class O> inline constexpr int axis_count_v = 0;
template <int... Ks> inline constexpr int axis_count_v<axis_t<Ks...>> = sizeof...(Ks);

/// A bit for each axis that the option names. Bit R stands for those that the array lacks.
template <int R, class O> inline constexpr unsigned axes_v = 0;
template <int R, int... Ks>
inline constexpr unsigned axes_v<R, axis_t<Ks...>> = ((1u << (Ks < -R || Ks >= R ? R
                                                              : Ks < 0           ? Ks + R
                                                                                 : Ks)) |
                                                      ...);

/// The options `Os`, given to an operation on an array of rank R that takes those in `Allowed`.
template <int R, unsigned Allowed, class... Os> struct options {
  static constexpr unsigned given = (option_v<Os> | ... | 0u);
  static constexpr unsigned axes = (axes_v<R, Os> | ... | 0u);
  static constexpr int axis_count = (axis_count_v<Os> + ... + 0);
  static constexpr bool once = given == (option_v<Os> + ... + 0u);
  static constexpr bool has_axis = axis_count == 1 && axes >> R == 0;
  static constexpr bool has_several = axis_count > 1 && axes >> R == 0 &&
                                      __builtin_popcount(axes) == axis_count &&
                                      (Allowed & several_axes_option) != 0;

  static constexpr bool check() {
    static_assert(((option_v<Os> != 0 || std::is_same_v<Os, no_option>) && ...),
                  "only options may follow the array: write axle::axis<0> for an axis, or "
                  "axle::maximum(x, y) and axle::minimum(x, y) to compare elements");
    static_assert((given & ~Allowed) == 0, "this operation does not take that option");
    static_assert(once, "an option is given twice");
    static_assert(axes >> R == 0, "the array has no such axis");
    static_assert(!once || axis_count < 2 || (Allowed & several_axes_option) != 0,
                  "this operation works along one axis");
    static_assert(!once || axes >> R != 0 || __builtin_popcount(axes) == axis_count,
                  "an axis is named twice");
    return true;
  }

  static constexpr int axis_or(int fallback) {
    static_assert(check());
    return has_several ? several_axes + static_cast<int>(axes)
           : has_axis  ? __builtin_ctz(axes)
                       : fallback;
  }
};

/// What the first option of the wanted kind holds.
template <unsigned Wanted, class O, class... Os>
const auto &find_option(const O &first, const Os &...rest) {
  if constexpr (option_v<O> == Wanted)
    return internals::setting(first);
  else
    return detail::find_option<Wanted>(rest...);
}

template <int I, class X, class... Xs> const auto &nth(const X &first, const Xs &...rest) {
  if constexpr (I == 0)
    return first;
  else
    return detail::nth<I - 1>(rest...);
}

template <class... Xs>
using last_t = std::remove_cvref_t<decltype(detail::nth<sizeof...(Xs) - 1>(std::declval<Xs>()...))>;

/// Calls `f(setting, others...)`. The setting is the last argument if it is `Given`.
template <bool Given, class F, class Fallback, class... Xs>
auto with_trailing(F f, const Fallback &fallback, const Xs &...xs) {
  if constexpr (Given)
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return f(detail::nth<sizeof...(K)>(xs...), detail::nth<K>(xs...)...);
    }(std::make_integer_sequence<int, sizeof...(Xs) - 1>{});
  else
    return f(fallback, xs...);
}

/// For an operation on any number of arrays, which one option may follow.
template <class F, class... Xs> auto with_option(F f, const Xs &...xs) {
  return detail::with_trailing<option_v<last_t<Xs...>> != 0>(f, no_option{}, xs...);
}

} // namespace detail
} // namespace axle

#include <axle/detail/restore_macros.h>
