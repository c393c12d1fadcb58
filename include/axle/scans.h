// Scans: running folds along an axis, by default the last.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/accumulators.h>
#include <axle/detail/products.h>
#include <axle/options.h>
#include <axle/parameters.h>
#include <axle/sources.h>

namespace axle {

namespace detail {

/// A scan of an array of rank R with the options `Os`.
template <int R, class... Os> struct scanning {
  static_assert(R > 0, "a scan needs an array with at least one axis");
  using parsed = options<R, axis_option | commutative_option | segments_option, Os...>;
  static constexpr int axis = parsed::axis_or(R - 1);
  static constexpr bool segmented = (parsed::given & segments_option) != 0;

  /// Where the scan of `x` starts: at each line's first element, and at each segment's.
  template <class X> static auto starts(const X &x, const Os &...options) {
    if constexpr (segmented)
      return (positions_in(x, axis) == 0) | segment_starts(options...);
    else
      return positions_in(x, axis) == 0;
  }

  /// An exclusive scan is unspecified at its `starts`.
  template <class A, class X, class Op>
  static expr<A, R> run(const X &x, Op op, bool exclusive, const Os &...options) {
    closed_over<A, Op> closed{op};
    if constexpr (segmented) {
      restarting<closed_over<A, Op>> restart{closed};
      auto pairs =
          map_array([](const auto &value,
                       bool start) { return flagged<A>{detail::convert<A>(value), start}; },
                    x, segment_starts(options...));
      return map_array(&flagged<A>::value, make_expr<flagged<A>, R>(scan_node<flagged<A>>(
                                               read_operand(pairs), restart, axis, exclusive)));
    } else {
      return make_expr<A, R>(scan_node<A>(converted_node<A>(x), closed, axis, exclusive));
    }
  }

  static const auto &segment_starts(const Os &...options) {
    const auto &starts = find_option<segments_option>(options...);
    static_assert(rank_v<decltype(starts)> <= R, "the segments have more axes than the array");
    return starts;
  }
};

/// Accumulates in A, and gives Us. Floats of 16 bits are rounded back to their type, one element at
/// a time.
template <class U, class A = U, class X, class Op, class... Os>
auto builtin_scan(const X &x, Op op, const Os &...options) {
  static_assert(check_array_operand<X>());
  using Result = std::conditional_t<narrow_float<element_t<X>>, element_t<X>, U>;
  auto running = scanning<rank_v<X>, Os...>::template run<A>(x, op, false, options...);
  if constexpr (std::is_same_v<A, Result>)
    return running;
  else
    return map_array([](const A &all) { return static_cast<Result>(static_cast<U>(all)); },
                     running);
}

} // namespace detail

/// The running sum. Integers add up in 64 bits.
template <class X, class... Os> auto cumsum(const X &x, const Os &...options) {
  return detail::builtin_scan<detail::total_t<detail::element_t<X>>>(x, detail::add{}, options...);
}

/// The running product. Integers multiply in 64 bits.
template <class X, class... Os> auto cumprod(const X &x, const Os &...options) {
  using U = detail::total_t<detail::element_t<X>>;
  return detail::builtin_scan<U, detail::product_t<U>>(x, detail::multiply{}, options...);
}

/// The running minimum; NaN from the first NaN on.
template <class X, class... Os> auto cummin(const X &x, const Os &...options) {
  return detail::builtin_scan<detail::widened_t<detail::element_t<X>>>(x, detail::extreme<false>{},
                                                                       options...);
}

/// The running maximum; NaN from the first NaN on.
template <class X, class... Os> auto cummax(const X &x, const Os &...options) {
  return detail::builtin_scan<detail::widened_t<detail::element_t<X>>>(x, detail::extreme<true>{},
                                                                       options...);
}

/// Element i is the fold of elements 0 to i with an associative operator.
template <class X, class Op, class... Os> auto scan(const X &x, Op op, const Os &...options) {
  static_assert(detail::check_array_operand<X>());
  using T = detail::element_t<X>;
  using U = detail::folded_t<Op, T, T>;
  if constexpr (std::is_void_v<U>)
    return x;
  else
    return detail::scanning<detail::rank_v<X>,
                            Os...>::template run<detail::accumulator_t<Op, U, T>>(x, op, false,
                                                                                  options...);
}

/// Element i is the fold of `init` and elements 0 to i - 1 with an associative operator.
template <class X, class Init, class Op, class... Os>
auto exclusive_scan(const X &x, const Init &init, Op op, const Os &...options) {
  static_assert(detail::check_array_operand<X>());
  static_assert(detail::rank_v<Init> == 0, "the initial value must be a scalar");
  using U = detail::folded_t<Op, detail::element_t<Init>, detail::element_t<X>>;
  using how = detail::scanning<detail::rank_v<X>, Os...>;
  if constexpr (std::is_void_v<U>) {
    return x;
  } else {
    using A = detail::accumulator_t<Op, U, U>;
    const A first = detail::convert<A, detail::element_t<Init>>(init);
    detail::closed_over<A, Op> closed{op};
    return detail::map_array(
        [&](bool start, const A &before) {
          return detail::convert<U>(start ? first : closed(first, before));
        },
        how::starts(x, options...), how::template run<A>(x, op, true, options...));
  }
}

namespace detail {

template <class A, class B> auto affine_steps(const A &a, const B &b) {
  static_assert(array_operand<A> || array_operand<B>, "recurrence needs at least one array");
  return detail::arithmetic(
      []<class S, class O>(const S &scale, const O &offset) {
        using T = widened_t<decltype(add{}(scale, offset))>;
        return affine<T>{typename affine<T>::scale_t(detail::convert<T>(scale)),
                         detail::convert<T>(offset)};
      },
      a, b);
}

template <class A, class B, class Steps, class... Os>
auto run_steps(const Steps &steps, const Os &...options) {
  using Step = element_t<Steps>;
  using T = element_t<decltype(std::declval<const A &>() + std::declval<const B &>())>;
  return map_array(
      [](const Step &all) { return static_cast<T>(all.offset); },
      scanning<rank_v<Steps>, Os...>::template run<Step>(steps, compose{}, false, options...));
}

} // namespace detail

/// `h[i] = a[i] * h[i - 1] + b[i]`, starting with `h[0] = b[0]`.
template <class A, class B, class... Os>
  requires((detail::option_v<Os> != 0) && ...)
auto recurrence(const A &a, const B &b, const Os &...options) {
  return detail::run_steps<A, B>(detail::affine_steps(a, b), options...);
}

/// The same, with `h0` in place of `h[-1]`. It broadcasts against `a` and `b`.
template <class A, class B, class H, class... Os>
  requires(detail::option_v<H> == 0)
auto recurrence(const A &a, const B &b, const H &h0, const Os &...options) {
  auto steps = detail::affine_steps(a, b);
  using Step = detail::element_t<decltype(steps)>;
  using T = decltype(Step::offset);
  static_assert(detail::check_storable<T, detail::element_t<H>>());
  auto started = detail::map_array(
      [](const Step &step, bool start, const auto &h) {
        return Step{step.scale, start ? step(detail::convert<T>(h)) : step.offset};
      },
      steps, detail::scanning<decltype(steps)::rank, Os...>::starts(steps, options...), h0);
  return detail::run_steps<A, B>(started, options...);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
