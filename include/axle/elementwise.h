// Operators and other operations that act on each element by itself.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/operators.h>
#include <axle/expr.h>

namespace axle {

/// Applies `f` to the elements of the operands, which broadcast together. `f` is any callable or a
/// pointer to a member.
template <class F, class... Xs> auto map(F f, const Xs &...xs) {
  constexpr bool callable = std::is_invocable_v<F &, const detail::element_t<Xs> &...>;
  static_assert(callable, "the function cannot be called with one element of each operand");
  if constexpr (!callable)
    return detail::map_array([](const auto &first, const auto &...) { return first; }, xs...);
  else if constexpr ((detail::array_operand<Xs> || ...))
    return detail::map_array(f, xs...);
  else
    return detail::call(f, xs...);
}

namespace detail {

/// The floating type of the arrays among some operands, or void.
template <class... Xs> struct array_precision {
  using type = void;
};
template <class X, class... Xs> struct array_precision<X, Xs...> : array_precision<Xs...> {};
template <array_operand X, class... Xs>
  requires real_float<real_t<element_t<X>>>
struct array_precision<X, Xs...> {
  using own = real_t<element_t<X>>;
  using rest = typename array_precision<Xs...>::type;
  using type = either_t<own, std::conditional_t<std::is_void_v<rest>, own, rest>>;
};

/// Rounds a scalar to the precision P of the arrays beside it, so that `x * 0.5` stays `float`.
template <class P, class X> decltype(auto) beside_arrays(const X &x) {
  if constexpr (number<X> && !std::is_void_v<P>)
    return static_cast<with_precision_t<X, P>>(x);
  else
    return (x);
}

template <class F, class... Xs> auto with_rounded_scalars(F f, const Xs &...xs) {
  using P = typename array_precision<Xs...>::type;
  if constexpr ((array_operand<Xs> || ...))
    return map_array(f, beside_arrays<P>(xs)...);
  else
    return f(xs...);
}

/// Has the type of `with_rounded_scalars`. But 16 bits would lose a sum or a count altogether, so
/// beside them only comparisons round the other operands. All else rounds just its result.
template <class F, class... Xs> auto arithmetic(F f, const Xs &...xs) {
  using P = typename array_precision<Xs...>::type;
  if constexpr (narrow_float<P> && (number<element_t<Xs>> && ...) &&
                !(std::is_same_v<element_t<Xs>, P> && ...)) {
    using U = element_t<decltype(detail::with_rounded_scalars(f, xs...))>;
    if constexpr (std::is_same_v<U, bool>)
      return detail::with_rounded_scalars(f, xs...);
    else
      return map_array(
          [=](const auto &...elements) { return static_cast<U>(f(detail::widen(elements)...)); },
          beside_arrays<float>(xs)...);
  } else {
    return detail::with_rounded_scalars(f, xs...);
  }
}

/// Leaves `stream << array` and the like to their own overloads.
template <class A, class B>
concept operands = (array_operand<A> && (array_operand<B> || std::is_trivially_copyable_v<B>)) ||
                   (array_operand<B> && std::is_trivially_copyable_v<A>);

struct select {
  template <class C, class A, class B>
  either_t<A, B> operator()(const C &condition, const A &a, const B &b) const {
    return static_cast<bool>(condition) ? detail::convert<either_t<A, B>>(a)
                                        : detail::convert<either_t<A, B>>(b);
  }
};

} // namespace detail

#define AXLE_BINARY_OPERATOR(op, how, function)                                                    \
  /** C++'s operator on each pair of elements. The operands broadcast, and one may be a scalar. */ \
  template <class A, class B>                                                                      \
    requires detail::operands<A, B>                                                                \
  auto operator op(const A &a, const B &b) {                                                       \
    return detail::how(detail::function{}, a, b);                                                  \
  }
AXLE_BINARY_OPERATOR(+, arithmetic, add)
AXLE_BINARY_OPERATOR(-, arithmetic, subtract)
AXLE_BINARY_OPERATOR(*, arithmetic, multiply)
AXLE_BINARY_OPERATOR(/, arithmetic, divide)
AXLE_BINARY_OPERATOR(%, arithmetic, modulo)
AXLE_BINARY_OPERATOR(==, arithmetic, equal)
AXLE_BINARY_OPERATOR(!=, arithmetic, not_equal)
AXLE_BINARY_OPERATOR(<, arithmetic, less)
AXLE_BINARY_OPERATOR(<=, arithmetic, less_equal)
AXLE_BINARY_OPERATOR(>, arithmetic, greater)
AXLE_BINARY_OPERATOR(>=, arithmetic, greater_equal)
AXLE_BINARY_OPERATOR(&, map_array, bit_and)
AXLE_BINARY_OPERATOR(|, map_array, bit_or)
AXLE_BINARY_OPERATOR(^, map_array, bit_xor)
AXLE_BINARY_OPERATOR(<<, map_array, shift<true>)
AXLE_BINARY_OPERATOR(>>, map_array, shift<false>)
AXLE_BINARY_OPERATOR(&&, map_array, logical_and)
AXLE_BINARY_OPERATOR(||, map_array, logical_or)
#undef AXLE_BINARY_OPERATOR

/// Each element, after C++'s promotions.
template <detail::array_operand X> auto operator+(const X &x) {
  return detail::map_array([](const auto &element) { return +element; }, x);
}

/// Negates each element. Integers wrap.
template <detail::array_operand X> auto operator-(const X &x) {
  return detail::map_array(detail::negate{}, x);
}

/// Flips each bit. Bools stay bools.
template <detail::array_operand X> auto operator~(const X &x) {
  return detail::map_array(detail::bit_not{}, x);
}

/// Whether each element is false or zero.
template <detail::array_operand X> auto operator!(const X &x) {
  return detail::map_array([](const auto &element) { return !static_cast<bool>(element); }, x);
}

/// `a` where the condition holds, else `b`. Both are computed everywhere.
template <class C, class A, class B> auto where(const C &condition, const A &a, const B &b) {
  using P = typename detail::array_precision<A, B>::type;
  return axle::map(detail::select{}, condition, detail::beside_arrays<P>(a),
                   detail::beside_arrays<P>(b));
}

/// Converts each element. Floats beyond an integer type's range saturate, and NaN becomes 0.
template <class U, class X> auto cast(const X &x) { return axle::map(detail::convert_to<U>{}, x); }

/// The smaller of each pair of elements, or NaN if either is.
template <class A, class B> auto minimum(const A &a, const B &b) {
  return detail::arithmetic(detail::extreme<false>{}, a, b);
}

/// The larger of each pair of elements, or NaN if either is.
template <class A, class B> auto maximum(const A &a, const B &b) {
  return detail::arithmetic(detail::extreme<true>{}, a, b);
}

/// `minimum(maximum(x, low), high)`.
template <class X, class L, class H> auto clamp(const X &x, const L &low, const H &high) {
  return axle::minimum(axle::maximum(x, low), high);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
