// The types and operators in which reductions and scans accumulate.
#pragma once

#include <axle/detail/operators.h>

namespace axle::detail {

template <class T>
using total_t = std::conditional_t<
    integer<T> && !integer128<T>,
    std::conditional_t<signed_integer<T> || std::is_same_v<T, bool>, std::int64_t, std::uint64_t>,
    widened_t<T>>;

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

/// The types that an operator declares for its parameters. A generic or overloaded one has none.
template <class Op> struct parameters_of {
  using first = void;
  using second = void;
};
template <class U, class A, class B, bool Noexcept>
struct parameters_of<U (*)(A, B) noexcept(Noexcept)> {
  using first = std::remove_cvref_t<A>;
  using second = std::remove_cvref_t<B>;
};
template <class U, class C, class A, class B, bool Noexcept>
struct parameters_of<U (C::*)(A, B) noexcept(Noexcept)> : parameters_of<U (*)(A, B)> {};
template <class U, class C, class A, class B, bool Noexcept>
struct parameters_of<U (C::*)(A, B) const noexcept(Noexcept)> : parameters_of<U (*)(A, B)> {};
template <class Op>
  requires requires { &Op::operator(); }
struct parameters_of<Op> : parameters_of<decltype(&Op::operator())> {};

/// What `op(init, element)` returns, for a user's operator; void if it is refused.
template <class Op, class Init, class T> auto folded_type() {
  constexpr bool agree =
      std::is_same_v<typename parameters_of<Op>::first, typename parameters_of<Op>::second>;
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
using folded_t = typename decltype(folded_type<Op, Init, T>())::type;

/// The type of the operator's parameters, if it declares one that can stand for the Result.
template <class Op, class Result, class Otherwise, class P = typename parameters_of<Op>::first>
using accumulator_t =
    std::conditional_t<std::is_same_v<P, Result> || (number<P> && number<Result>), P, Otherwise>;

/// `op`, with its result converted to A.
template <class A, class Op> struct closed_over {
  A operator()(const A &a, const A &b) { return static_cast<A>(detail::call(op, a, b)); }
  Op op;
};

} // namespace axle::detail
