// The operators on single elements: C++'s, with the undefined cases defined.
#pragma once

#include <axle/detail/traits.h>

#include <limits>
#include <utility>

namespace axle::detail {

template <class A, class B>
concept integers = integer<A> && integer<B>;

template <class A, class B> using sum_t = decltype(std::declval<A>() + std::declval<B>());

/// Applies `f` after the usual conversions, made explicit so that they raise no warning, and
/// extended to complex numbers of another precision than their partner.
template <class A, class B, class F> auto with_common_type(const A &a, const B &b, F f) {
  if constexpr (number<A> && number<B>) {
    using P = sum_t<real_t<A>, real_t<B>>;
    return f(static_cast<with_precision_t<A, P>>(a), static_cast<with_precision_t<B, P>>(b));
  } else {
    return f(a, b);
  }
}

/// Applies `f` to unsigned twins of integers, so that overflow wraps.
template <class A, class B, class F> auto wrapping(const A &a, const B &b, F f) {
  if constexpr (integers<A, B>) {
    using U = unsigned_t<sum_t<A, B>>;
    return static_cast<sum_t<A, B>>(f(static_cast<U>(a), static_cast<U>(b)));
  } else {
    return with_common_type(a, b, f);
  }
}

template <class A, class B, class F> auto bitwise(const A &a, const B &b, F f) {
  if constexpr (std::is_same_v<A, bool> && std::is_same_v<B, bool>)
    return static_cast<bool>(f(int{a}, int{b}));
  else
    return with_common_type(a, b, f);
}

#define AXLE_OPERATOR(name, how, op)                                                               \
  struct name {                                                                                    \
    template <class A, class B> auto operator()(const A &a, const B &b) const {                    \
      return detail::how(a, b, [](const auto &x, const auto &y) { return x op y; });               \
    }                                                                                              \
  };
AXLE_OPERATOR(add, wrapping, +)
AXLE_OPERATOR(subtract, wrapping, -)
AXLE_OPERATOR(multiply, wrapping, *)
AXLE_OPERATOR(bit_and, bitwise, &)
AXLE_OPERATOR(bit_or, bitwise, |)
AXLE_OPERATOR(bit_xor, bitwise, ^)
AXLE_OPERATOR(equal, with_common_type, ==)
AXLE_OPERATOR(not_equal, with_common_type, !=)
AXLE_OPERATOR(less, with_common_type, <)
AXLE_OPERATOR(less_equal, with_common_type, <=)
AXLE_OPERATOR(greater, with_common_type, >)
AXLE_OPERATOR(greater_equal, with_common_type, >=)
#undef AXLE_OPERATOR

struct negate {
  template <class A> auto operator()(const A &a) const {
    if constexpr (integer<A>)
      return subtract{}(0, a);
    else
      return -a;
  }
};

/// A program's own complex type need not mix with real numbers.
template <class X, class Y>
concept scalable_quotient =
    number<X> && complex_number<Y> && requires(const X x, const Y y, const real_t<Y> f) {
      { Y(x) / f / y * f } -> std::same_as<decltype(x / y)>;
    };

/// The host's library adds the parts of a complex dividend, which may overflow where the quotient
/// would not. The GPU's division scales them first.
template <class X, class Y> auto quotient_in_range(const X &x, const Y &y) {
#ifndef __AXLE_TRACE__
  if constexpr (scalable_quotient<X, Y>) {
    constexpr real_t<Y> headroom = 8, most = std::numeric_limits<real_t<Y>>::max() / headroom;
    const Y z(x);
    if (z.real() > most || z.real() < -most || z.imag() > most || z.imag() < -most)
      return z / headroom / y * headroom;
  }
#endif
  return x / y;
}

struct divide {
  template <class A, class B> auto operator()(const A &a, const B &b) const {
    return with_common_type(a, b, []<class X, class Y>(const X &x, const Y &y) {
      if constexpr (integers<X, Y>)
        return y == 0 ? X{0} : signed_integer<Y> && y == static_cast<Y>(-1) ? negate{}(x) : x / y;
      else
        return detail::quotient_in_range(x, y);
    });
  }
};

struct modulo {
  template <class A, class B> auto operator()(const A &a, const B &b) const {
    static_assert(!real_float<A> && !real_float<B>, "% takes integers; use axle::fmod");
    return with_common_type(a, b, []<class X, class Y>(const X &x, const Y &y) {
      if constexpr (integers<X, Y>)
        return y == 0 || (signed_integer<Y> && y == static_cast<Y>(-1)) ? X{0} : x % y;
      else if constexpr (!real_float<X>)
        return x % y;
      else
        return x;
    });
  }
};

/// A count that is negative, or not below the width, shifts every bit out.
template <bool Left> struct shift {
  template <class A, class B> auto operator()(const A &a, const B &count) const {
    if constexpr (integers<A, B>) {
      using P = decltype(+a);
      constexpr unsigned width = sizeof(P) * 8;
      const bool in_range = static_cast<unsigned_t<sum_t<B, std::int64_t>>>(count) < width;
      if constexpr (Left)
        return in_range ? static_cast<P>(static_cast<unsigned_t<P>>(a) << count) : P{0};
      else
        return in_range ? a >> count : a >> (width - 1) >> 1;
    } else if constexpr (Left) {
      return a << count;
    } else {
      return a >> count;
    }
  }
};

struct logical_and {
  template <class A, class B> bool operator()(const A &a, const B &b) const {
    return bit_and{}(static_cast<bool>(a), static_cast<bool>(b));
  }
};

struct logical_or {
  template <class A, class B> bool operator()(const A &a, const B &b) const {
    return bit_or{}(static_cast<bool>(a), static_cast<bool>(b));
  }
};

struct bit_not {
  template <class A> auto operator()(const A &a) const {
    if constexpr (std::is_same_v<A, bool>)
      return !a;
    else
      return ~a;
  }
};

/// The type that holds either of two values. Unlike in arithmetic, equal types stay as they are.
template <class A, class B> auto either_type() {
  if constexpr (std::is_same_v<A, B> || !number<A> || !number<B>)
    return std::common_type<A, B>{};
  else
    return std::type_identity<decltype(add{}(std::declval<A>(), std::declval<B>()))>{};
}
template <class A, class B> using either_t = typename decltype(either_type<A, B>())::type;

template <class T> bool is_nan(const T &value) {
  if constexpr (real_float<T>)
    return __builtin_isnan(static_cast<widened_t<T>>(value));
  else
    return false;
}

/// IEEE 754's minimum or maximum: NaN wins, and -0 is below +0, so the order of operands never
/// shows.
template <bool Largest> struct extreme {
  template <class A, class B> either_t<A, B> operator()(const A &first, const B &second) const {
    using T = either_t<A, B>;
    static_assert(!complex_number<T>, "complex numbers have no order; take axle::abs first");
    const auto a = static_cast<widened_t<T>>(first), b = static_cast<widened_t<T>>(second);
    if constexpr (real_float<T>) {
#ifdef __AXLE_TRACE__
      return static_cast<T>(Largest ? __builtin_elementwise_maximum(a, b)
                                    : __builtin_elementwise_minimum(a, b));
#else
      if (detail::is_nan(a) || detail::is_nan(b))
        return static_cast<T>(a + b);
      if (a == b)
        return static_cast<T>((__builtin_signbit(a) != 0) == Largest ? b : a);
#endif
    }
    if constexpr (complex_number<T>)
      return a;
    else
      return static_cast<T>((Largest ? a < b : b < a) ? b : a);
  }
};

} // namespace axle::detail
