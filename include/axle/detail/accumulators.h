// The types and operators in which reductions and scans accumulate.
#pragma once

#include <axle/detail/operators.h>

namespace axle::detail {

template <class T>
using total_t =
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>,
                                          std::uint64_t, std::int64_t>,
                       widened_t<T>>;

template <class T> using mean_t = std::conditional_t<std::is_integral_v<T>, double, widened_t<T>>;

/// Count, mean and squared deviation of a part of the data. Parts merge by the formula of Chan,
/// Golub and LeVeque, which takes one pass and never subtracts large sums. Among one thread's
/// elements the counts are constants, so the division folds away.
template <class T> struct moments {
  using F = real_t<T>;

  static moments of(const T &value) { return {value, 1, squared(value - value)}; }

  static F squared(const T &value) {
    if constexpr (complex_number<T>)
      return value.real() * value.real() + value.imag() * value.imag();
    else
      return value * value;
  }

  friend moments operator+(const moments &a, const moments &b) {
    const F both = a.count + b.count, share = b.count / both;
    const T gap = b.mean - a.mean;
    return {a.mean + gap * share, both,
            squared(gap) * (a.count * share) + (a.deviation + b.deviation)};
  }

  T mean; // first, since g++ remarks on the ABI of a struct with a complex<float> at offset 4
  F count;
  F deviation;
};

template <class T> struct positioned {
  index_t position;
  T value;
};

/// Picks the first NaN, else the first extreme, whichever operand comes first.
template <bool Largest> struct first_extreme {
  template <class T> static bool beats(const T &a, const T &b) {
    return detail::is_nan(a) ? !detail::is_nan(b) : Largest ? b < a : a < b;
  }
  template <class T>
  positioned<T> operator()(const positioned<T> &a, const positioned<T> &b) const {
    const bool later = b.position < a.position ? !beats(a.value, b.value) : beats(b.value, a.value);
    return {later ? b.position : a.position, later ? b.value : a.value};
  }
};

/// The function `h -> scale * h + offset`.
template <class T> struct affine {
  T scale, offset;
};

struct compose {
  template <class T> affine<T> operator()(const affine<T> &f, const affine<T> &g) const {
    return {static_cast<T>(multiply{}(f.scale, g.scale)), apply(g, f.offset)};
  }
  template <class T> static T apply(const affine<T> &f, const T &h) {
    if constexpr (std::is_floating_point_v<T>)
      return f.scale * h + f.offset; // one expression, so that it may fuse
    else
      return static_cast<T>(add{}(multiply{}(f.scale, h), f.offset));
  }
};

template <class T> struct flagged {
  T value;
  bool flag;
};

/// Turns an operator into one that forgets all that comes before a flagged element.
template <class Op> struct restarting {
  template <class A> flagged<A> operator()(const flagged<A> &a, const flagged<A> &b) {
    if (b.flag)
      return b;
    return {static_cast<A>(detail::call(op, a.value, b.value)), a.flag};
  }
  Op op;
};

template <class F> struct parameters_agree : std::true_type {};
template <class U, class A, class B, bool Noexcept>
struct parameters_agree<U (*)(A, B) noexcept(Noexcept)>
    : std::is_same<std::remove_cvref_t<A>, std::remove_cvref_t<B>> {};
template <class U, class C, class A, class B, bool Noexcept>
struct parameters_agree<U (C::*)(A, B) noexcept(Noexcept)> : parameters_agree<U (*)(A, B)> {};
template <class U, class C, class A, class B, bool Noexcept>
struct parameters_agree<U (C::*)(A, B) const noexcept(Noexcept)> : parameters_agree<U (*)(A, B)> {};
template <class F>
  requires requires { &F::operator(); }
struct parameters_agree<F> : parameters_agree<decltype(&F::operator())> {};

/// The accumulator of a user's operator: what `op(init, element)` returns.
template <class Op, class Init, class T> auto accumulator_type() {
  constexpr bool agree = parameters_agree<Op>::value;
  constexpr bool callable = std::is_invocable_v<Op &, const Init &, const T &>;
  static_assert(agree, "an operator also combines partial results, so both its parameters must "
                       "have one type; map the elements to that type first");
  static_assert(!agree || callable, "the operator cannot be called on these elements");
  if constexpr (agree && callable) {
    using A = std::remove_cvref_t<std::invoke_result_t<Op &, const Init &, const T &>>;
    static_assert(std::is_constructible_v<A, const T &> &&
                      std::is_invocable_v<Op &, const A &, const A &>,
                  "the elements must convert to the operator's result type, and the operator must "
                  "take two of that type; map the elements to it first");
    return std::type_identity<A>{};
  } else {
    return std::type_identity<void>{};
  }
}
template <class Op, class Init, class T>
using accumulator_t = typename decltype(accumulator_type<Op, Init, T>())::type;

/// `op`, with its result converted to A.
template <class A, class Op> struct closed_over {
  A operator()(const A &a, const A &b) { return static_cast<A>(detail::call(op, a, b)); }
  Op op;
};

} // namespace axle::detail
