// Reductions. Over the whole array each returns a plain scalar; with `axis` or `keepdims`, an expr.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/accumulators.h>
#include <axle/detail/products.h>
#include <axle/detail/statistics.h>
#include <axle/math.h>
#include <axle/options.h>
#include <axle/sources.h>

namespace axle {

namespace detail {

/// A reduction of an array of type X with the options `Os`.
template <class X, unsigned MoreAllowed, class... Os> struct reduction {
  static_assert(check_array_operand<X>());
  static constexpr int rank = rank_v<X>;
  using parsed = options<rank, axis_option | keepdims_option | MoreAllowed, Os...>;
  static constexpr int axis = parsed::axis_or(all_axes);
  static constexpr bool keep = (parsed::given & keepdims_option) != 0;
  static constexpr unsigned axes = folded_axes(axis, rank);
  static constexpr int folded_rank = rank - __builtin_popcount(axes);

  static index_t count(const X &x) {
    if constexpr (axis == all_axes)
      return x.size();
    else if constexpr (axis < several_axes)
      return x.extent(axis);
    else
      return [&]<int... K>(std::integer_sequence<int, K...>) {
        return (((axes >> K & 1) != 0 ? x.extent(K) : 1) * ...);
      }(std::make_integer_sequence<int, rank>{});
  }

  /// The results, in the form that the options ask for.
  template <class U> static auto shaped(node results) {
    if constexpr (keep) {
      [&]<int... K>(std::integer_sequence<int, K...>) {
        (((axes >> K & 1) != 0 ? results.insert_axis(K) : void()), ...);
      }(std::make_integer_sequence<int, rank>{});
      return make_expr<U, rank>(results);
    } else if constexpr (folded_rank == 0) {
      return item_of<U>(results);
    } else {
      return make_expr<U, folded_rank>(results);
    }
  }

  /// Folds the elements as As, and passes each result, unspecified if `count` is 0, to `finish`.
  template <class A, class Y, class Op, class Finish>
  static auto run(const Y &elements, Op op, Finish finish, bool commutes = true) {
    closed_over<A, Op> closed{op};
    auto results = map_array(finish, make_expr<A, folded_rank>(reduce_node<A>(
                                         converted_node<A>(elements), closed, axis, commutes)));
    return shaped<element_t<decltype(results)>>(internals::node(results));
  }

  /// The same for the terms of `x`, with a `finish` that takes the count too and captures nothing.
  /// Of numbers, it then merges with another of its kind.
  template <summary Kind, class A, class Y, class Op, class Finish>
  static auto summarize(const X &x, const Y &terms, Op op, Finish finish, bool commutes = true) {
    const index_t n = count(x);
    if constexpr (number<element_t<X>>) {
      using U = decltype(finish(std::declval<const A &>(), n));
      closed_over<A, Op> closed{op};
      return shaped<U>(summary_node<U, A>(Kind, read_operand(x), converted_node<A>(terms), closed,
                                          axis, finish, n));
    } else {
      return run<A>(terms, op, [&](const A &total) { return finish(total, n); }, commutes);
    }
  }

  template <bool All> static auto logical(const X &x) {
    return summarize<All ? summary::all : summary::any, bool>(
        x, x, std::conditional_t<All, bit_and, bit_or>{},
        [](bool total, index_t n) { return n == 0 ? All : total; });
  }

  template <bool Largest> static auto extreme_value(const X &x, source_line where) {
    using A = widened_t<element_t<X>>;
    node::require(count(x) > 0, fault::empty_extreme, 0, 0, where);
    return summarize<Largest ? summary::largest : summary::least, A>(
        x, x, extreme<Largest>{}, [](const A &value, index_t) { return value; }, false);
  }

  template <bool Largest> static auto extreme_position(const X &x, source_line where) {
    using T = widened_t<element_t<X>>;
    node::require(count(x) > 0, fault::empty_extreme, 0, 0, where);
    static_assert(axis < several_axes, "this operation works along one axis");
    auto pairs = map_array([](index_t at, const T &value) { return positioned<T>{at, value}; },
                           positions_in(x, axis), x);
    return run<positioned<T>>(pairs, first_extreme<Largest>{},
                              [](const positioned<T> &best) { return best.position; });
  }
};

template <class X, class... Os>
using plain_reduction = reduction<X, commutative_option | several_axes_option, Os...>;

} // namespace detail

/// The sum; 0 if there are no elements. Integers add up in 64 bits.
template <class X, class... Os> auto sum(const X &x, const Os &...) {
  using A = detail::total_t<detail::element_t<X>>;
  return detail::plain_reduction<X, Os...>::template summarize<detail::summary::sum, A>(
      x, x, detail::add{}, [](const A &total, index_t n) { return n == 0 ? A{} : total; });
}

/// The product; 1 if there are no elements. Integers multiply in 64 bits.
template <class X, class... Os> auto prod(const X &x, const Os &...) {
  using A = detail::total_t<detail::element_t<X>>;
  using how = detail::plain_reduction<X, Os...>;
  using Product = detail::product_t<A>;
  return how::template summarize<detail::summary::product, Product>(
      x, x, detail::multiply{},
      [](const Product &all, index_t n) { return n == 0 ? A(1) : static_cast<A>(all); }, false);
}

// The caller's line is a default argument, which cannot follow a pack of options.
#define AXLE_EXTREME(name, how)                                                                    \
  template <class X, class First = detail::no_option, class Second = detail::no_option,            \
            class Third = detail::no_option>                                                       \
  auto name(const X &x, const First & = {}, const Second & = {}, const Third & = {},               \
            detail::call_site where = detail::call_site()) {                                       \
    return detail::plain_reduction<X, First, Second, Third>::template how(x, where);               \
  }

/// The smallest element, or NaN if there is one. Throws if there are no elements.
AXLE_EXTREME(min, extreme_value<false>)

/// The largest element, or NaN if there is one. Throws if there are no elements.
AXLE_EXTREME(max, extreme_value<true>)

/// The position of the first NaN, else of the first smallest element. Throws if there are none.
AXLE_EXTREME(argmin, extreme_position<false>)

/// The position of the first NaN, else of the first largest element. Throws if there are none.
AXLE_EXTREME(argmax, extreme_position<true>)

#undef AXLE_EXTREME

/// Whether any element is true.
template <class X, class... Os> auto any(const X &x, const Os &...) {
  return detail::plain_reduction<X, Os...>::template logical<false>(x);
}

/// Whether every element is true.
template <class X, class... Os> auto all(const X &x, const Os &...) {
  return detail::plain_reduction<X, Os...>::template logical<true>(x);
}

/// How many elements are true.
template <class X, class... Os> auto count(const X &x, const Os &...options) {
  return axle::sum(axle::cast<bool>(x), options...);
}

/// The mean; NaN if there are no elements. That of integers is a `double`.
template <class X, class... Os> auto mean(const X &x, const Os &...) {
  using T = detail::element_t<X>;
  using A = detail::mean_t<T>;
  using how = detail::plain_reduction<X, Os...>;
  if constexpr (detail::may_overflow_mean<T>) {
    using Sum = detail::guarded_sum<A>;
    auto terms = detail::map_array([](const T &value) { return Sum::of(value); }, x);
    return how::template summarize<detail::summary::mean, Sum>(
        x, terms, detail::add{}, [](const Sum &total, index_t n) {
          return (n == 0 ? Sum{} : total).divided_by(static_cast<detail::real_t<A>>(n));
        });
  } else {
    return how::template summarize<detail::summary::mean, A>(
        x, x, detail::add{}, [](const A &total, index_t n) {
          if constexpr (detail::number<A>)
            return (n == 0 ? A{} : total) / static_cast<A>(n);
          else
            return (n == 0 ? A{} : total) / n;
        });
  }
}

/// The variance: the squared deviation from the mean, divided by the count less `ddof`.
template <class X, class... Os> auto var(const X &x, const Os &...options) {
  using A = detail::moments<detail::element_t<X>>;
  using F = typename A::F;
  using how = detail::reduction<
      X, detail::commutative_option | detail::several_axes_option | detail::ddof_option, Os...>;
  const index_t n = how::count(x);
  const index_t freedom = n - detail::find_option<detail::ddof_option>(options..., ddof{0});
  const F correction =
      n == 0 ? static_cast<F>(NAN) : static_cast<F>(n) / static_cast<F>(freedom > 0 ? freedom : 0);
  return how::template run<A>(detail::map_array([](const auto &value) { return A::of(value); }, x),
                              detail::add{},
                              [=](const A &all) { return all.checked_variance() * correction; });
}

/// The square root of `var`.
template <class X, class... Os> auto stddev(const X &x, const Os &...options) {
  return axle::sqrt(axle::var(x, options...));
}

/// Folds `init` and then the elements with an associative operator, keeping their order unless
/// `commutative` is given.
template <class X, class Init, class Op, class... Os>
auto reduce(const X &x, const Init &init, Op op, const Os &...) {
  static_assert(detail::rank_v<Init> == 0, "the initial value must be a scalar");
  using U = detail::folded_t<Op, detail::element_t<Init>, detail::element_t<X>>;
  using how = detail::plain_reduction<X, Os...>;
  if constexpr (std::is_void_v<U>) {
    return init;
  } else {
    using A = detail::accumulator_t<Op, U, U>;
    const A first = detail::convert<A, detail::element_t<Init>>(init);
    const bool empty = how::count(x) == 0;
    detail::closed_over<A, Op> closed{op};
    return how::template run<A>(
        x, op,
        [&](const A &total) { return detail::convert<U>(empty ? first : closed(first, total)); },
        (how::parsed::given & detail::commutative_option) != 0);
  }
}

} // namespace axle

#include <axle/detail/restore_macros.h>
