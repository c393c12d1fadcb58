// The functions of <cmath>, on arrays and on scalars.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/power.h>
#include <axle/detail/special_functions.h>
#include <axle/elementwise.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

#ifdef __AXLE_TRACE__
extern "C" [[gnu::const]] float __nv_rsqrtf(float) noexcept;
extern "C" [[gnu::const]] double __nv_rsqrt(double) noexcept;
#endif

namespace axle {

namespace detail {

/// Calls `f`, in `float` for 16-bit operands, whose type a floating result then takes.
template <class F, class T, class... Ts> auto in_own_precision(F f, const T &x, const Ts &...xs) {
  auto result = f(detail::widen(x), detail::widen(xs)...);
  if constexpr (narrow_float<T> && ((std::is_same_v<T, Ts> || integer<Ts>) && ...) &&
                std::is_floating_point_v<decltype(result)>)
    return static_cast<T>(result);
  else
    return result;
}

template <class T> auto reciprocal_root(const T &x) {
#ifdef __AXLE_TRACE__
  if constexpr (std::is_same_v<T, float>)
    return __nv_rsqrtf(x);
  else if constexpr (std::is_arithmetic_v<T>)
    return __nv_rsqrt(static_cast<double>(x));
  else
#endif
  {
    using std::sqrt;
    return divide{}(1, sqrt(x));
  }
}

template <class T> auto magnitude(const T &x) {
  using std::abs;
  if constexpr (signed_integer<T>)
    return x < 0 ? negate{}(x) : +x;
  else if constexpr (integer<T>)
    return +x;
  else
    return abs(x);
}

/// The nearest value of the signed type I.
template <class I> I saturated(integer auto value) {
  constexpr index_t lowest = std::numeric_limits<I>::min(), highest = std::numeric_limits<I>::max();
  const index_t wide = to_index(value);
  return static_cast<I>(wide < lowest ? lowest : wide > highest ? highest : wide);
}

/// Stands in for `std::nexttoward`, whose `long double` a GPU does not have.
template <class T, class D> auto next_toward(const T &from, const D &toward) {
  using F = std::conditional_t<integer<T>, double, T>;
  const F start = static_cast<F>(from);
  const double x = start, y = static_cast<double>(toward);
  if (!std::islessgreater(x, y))
    return static_cast<F>(x == y ? y : x + y);
  if constexpr (narrow_float<F>) {
    const int bits = x == 0 ? (y < 0 ? 0x8001 : 1) : start.bits() + ((x < y) == (x > 0) ? 1 : -1);
    return F::from_bits(static_cast<std::uint16_t>(bits));
  } else {
    return std::nextafter(start, static_cast<F>(x < y ? INFINITY : -INFINITY));
  }
}

// These depend on the format itself, so `float` cannot stand in for a 16-bit type.
struct next_after {
  template <class A, class B> auto operator()(const A &from, const B &toward) const {
    using std::nextafter;
    if constexpr (narrow_float<A> && std::is_same_v<A, B>)
      return next_toward(from, toward);
    else
      return nextafter(detail::widen(from), detail::widen(toward));
  }
};

struct classify {
  template <class T> int operator()(const T &x) const {
    using std::fpclassify;
    if constexpr (narrow_float<T>)
      if (x != 0 && std::fabs(detail::widen(x)) < std::numeric_limits<T>::min())
        return FP_SUBNORMAL;
    return fpclassify(detail::widen(x));
  }
};

/// Maps a function that returns a pair, and gives a pair of arrays.
template <class F, class... Xs> auto map_pair(F f, const Xs &...xs) {
  auto part = [&](auto pick) {
    return detail::arithmetic(
        [=](const auto &...elements) {
          return in_own_precision([=](const auto &...values) { return pick(f(values...)); },
                                  elements...);
        },
        xs...);
  };
  return std::pair{part([](auto both) { return both.first; }),
                   part([](auto both) { return both.second; })};
}

} // namespace detail

// The call is unqualified so that it finds the overloads for std::complex and for users' types.
#define AXLE_MATH_FUNCTION(name, how, call)                                                        \
  /** Its namesake in `std`, on scalars or on the elements of arrays, which broadcast. */          \
  template <class... Xs> auto name(const Xs &...xs) {                                              \
    return how(                                                                                    \
        [](const auto &...elements) {                                                              \
          return detail::in_own_precision([](const auto &...values) { call(values...); },          \
                                          elements...);                                            \
        },                                                                                         \
        xs...);                                                                                    \
  }
// NOLINTBEGIN(bugprone-macro-parentheses)
#define AXLE_CMATH(name) AXLE_MATH_FUNCTION(name, detail::arithmetic, using std::name; return name)
// An exponent or an order stays an integer beside a floating array, and may have any integer type.
#define AXLE_CMATH_WITH_EXPONENT(name, I)                                                          \
  AXLE_MATH_FUNCTION(                                                                              \
      name, axle::map, using std::name;                                                            \
      return [](const auto &x, auto exponent) { return name(x, detail::saturated<I>(exponent)); })
#define AXLE_CMATH_WITH_ORDER(name)                                                                \
  AXLE_MATH_FUNCTION(                                                                              \
      name, axle::map,                                                                             \
      return [](auto n, auto x) { return std::name(static_cast<unsigned>(n), x); })
#define AXLE_CMATH_WITH_ORDERS(name)                                                               \
  AXLE_MATH_FUNCTION(                                                                              \
      name, axle::map, return [](auto n, auto m, auto x) {                                         \
        return std::name(static_cast<unsigned>(n), static_cast<unsigned>(m), x);                   \
      })
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
AXLE_CMATH(acos) AXLE_CMATH(acosh) AXLE_CMATH(asin) AXLE_CMATH(asinh) AXLE_CMATH(atan)
AXLE_CMATH(atan2) AXLE_CMATH(atanh) AXLE_CMATH(cbrt) AXLE_CMATH(ceil) AXLE_CMATH(copysign)
AXLE_CMATH(cos) AXLE_CMATH(cosh) AXLE_CMATH(erf) AXLE_CMATH(erfc) AXLE_CMATH(exp) AXLE_CMATH(exp2)
AXLE_CMATH(expm1) AXLE_CMATH(fabs) AXLE_CMATH(fdim) AXLE_CMATH(floor) AXLE_CMATH(fma)
AXLE_CMATH(fmax) AXLE_CMATH(fmin) AXLE_CMATH(fmod) AXLE_CMATH(hypot)
AXLE_CMATH(ilogb) AXLE_CMATH(isfinite) AXLE_CMATH(isgreater) AXLE_CMATH(isgreaterequal)
AXLE_CMATH(isinf) AXLE_CMATH(isless) AXLE_CMATH(islessequal) AXLE_CMATH(islessgreater)
AXLE_CMATH(isnan) AXLE_CMATH(isunordered) AXLE_CMATH(lerp) AXLE_CMATH(lgamma)
AXLE_CMATH(llrint) AXLE_CMATH(llround) AXLE_CMATH(log) AXLE_CMATH(log10) AXLE_CMATH(log1p)
AXLE_CMATH(log2) AXLE_CMATH(logb) AXLE_CMATH(lrint) AXLE_CMATH(lround) AXLE_CMATH(nearbyint)
AXLE_CMATH(remainder) AXLE_CMATH(rint) AXLE_CMATH(round)
AXLE_CMATH(signbit) AXLE_CMATH(sin) AXLE_CMATH(sinh) AXLE_CMATH(sqrt) AXLE_CMATH(tan)
AXLE_CMATH(tanh) AXLE_CMATH(tgamma) AXLE_CMATH(trunc)
AXLE_CMATH_WITH_EXPONENT(ldexp, int) AXLE_CMATH_WITH_EXPONENT(scalbln, long)
AXLE_CMATH_WITH_EXPONENT(scalbn, int)

#ifdef __cpp_lib_math_special_functions
AXLE_CMATH(beta) AXLE_CMATH(comp_ellint_1) AXLE_CMATH(comp_ellint_2) AXLE_CMATH(comp_ellint_3)
AXLE_CMATH(cyl_bessel_i) AXLE_CMATH(cyl_bessel_j) AXLE_CMATH(cyl_bessel_k) AXLE_CMATH(cyl_neumann)
AXLE_CMATH(ellint_1) AXLE_CMATH(ellint_2) AXLE_CMATH(ellint_3)
AXLE_CMATH_WITH_ORDER(hermite) AXLE_CMATH_WITH_ORDER(laguerre) AXLE_CMATH_WITH_ORDER(legendre)
AXLE_CMATH_WITH_ORDER(sph_bessel) AXLE_CMATH_WITH_ORDER(sph_neumann)
AXLE_CMATH_WITH_ORDERS(assoc_laguerre) AXLE_CMATH_WITH_ORDERS(assoc_legendre)
AXLE_CMATH_WITH_ORDERS(sph_legendre)
#endif

AXLE_MATH_FUNCTION(expint, axle::map, return detail::special::in_double<detail::special::expint>)
AXLE_MATH_FUNCTION(riemann_zeta, axle::map,
                   return detail::special::in_double<detail::special::riemann_zeta>)

/// Exact wherever the result can be.
AXLE_MATH_FUNCTION(pow, detail::arithmetic, return detail::power)

/// The absolute value, for integers and complex numbers too.
AXLE_MATH_FUNCTION(abs, axle::map, return detail::magnitude)

/// `1 / sqrt(x)`, to 2 ulp.
AXLE_MATH_FUNCTION(rsqrt, axle::map, return detail::reciprocal_root)

#undef AXLE_CMATH_WITH_ORDERS
#undef AXLE_CMATH_WITH_ORDER
#undef AXLE_CMATH_WITH_EXPONENT
#undef AXLE_CMATH
#undef AXLE_MATH_FUNCTION

/// A pair: the fraction, of a magnitude in [0.5, 1), and the power of two.
template <class X> auto frexp(const X &x) {
  // clang-format on
  return detail::map_pair(
      [](auto value) {
        int exponent = 0;
        const auto fraction = std::frexp(value, &exponent);
        return std::pair{fraction, exponent};
      },
      x);
}

/// A pair: the fractional part, and the whole part.
template <class X> auto modf(const X &x) {
  return detail::map_pair(
      [](auto value) {
        decltype(std::trunc(value)) whole = 0;
        const auto fraction = std::modf(static_cast<decltype(whole)>(value), &whole);
        return std::pair{fraction, whole};
      },
      x);
}

/// A pair: `remainder(x, y)`, and the last three bits of the quotient with its sign.
template <class X, class Y> auto remquo(const X &x, const Y &y) {
  return detail::map_pair(
      [](auto dividend, auto divisor) {
        int quotient = 0;
        const auto rest = std::remquo(dividend, divisor, &quotient);
        return std::pair{rest, quotient % 8};
      },
      x, y);
}

/// The next value after `x` in the direction of `y`.
template <class X, class Y> auto nextafter(const X &x, const Y &y) {
  return detail::with_rounded_scalars(detail::next_after{}, x, y);
}

/// Like `nextafter`, but `y` keeps its own precision.
template <class X, class Y> auto nexttoward(const X &x, const Y &y) {
  return axle::map([](auto from, auto toward) { return detail::next_toward(from, toward); }, x, y);
}

/// `FP_NORMAL`, `FP_SUBNORMAL`, `FP_ZERO`, `FP_INFINITE` or `FP_NAN`.
template <class X> auto fpclassify(const X &x) { return axle::map(detail::classify{}, x); }

/// Whether `fpclassify` gives `FP_NORMAL`.
template <class X> auto isnormal(const X &x) { return axle::fpclassify(x) == FP_NORMAL; }

/// The real part; a real number is its own.
template <class X> auto real(const X &x) {
  return axle::map(detail::convert_to<detail::real_t<detail::element_t<X>>>{}, x);
}

/// The imaginary part; 0 for a real number.
template <class X> auto imag(const X &x) {
  return axle::map(
      []<class T>([[maybe_unused]] const T &z) {
        if constexpr (detail::complex_number<T>)
          return z.imag();
        else
          return T{};
      },
      x);
}

/// The complex conjugate; a real number is its own.
template <class X> auto conj(const X &x) {
  return axle::map(
      []<class T>(const T &z) {
        if constexpr (detail::complex_number<T>)
          return T(z.real(), -z.imag());
        else
          return z;
      },
      x);
}

/// The phase, in [-pi, pi].
template <class X> auto arg(const X &x) { return axle::atan2(axle::imag(x), axle::real(x)); }

/// The squared magnitude, as `std::norm`.
template <class X> auto norm(const X &x) {
  return axle::map(
      []<class T>(const T &z) {
        if constexpr (detail::complex_number<T>)
          return z.real() * z.real() + z.imag() * z.imag();
        else
          return detail::multiply{}(z, z);
      },
      x);
}

/// The projection onto the Riemann sphere: all infinities become one.
template <class X> auto proj(const X &x) {
  return axle::map(
      []<class T>(const T &z) {
        static_assert(detail::complex_number<T>, "proj takes complex numbers");
        using F = detail::real_t<T>;
        const bool infinite = std::isinf(z.real()) || std::isinf(z.imag());
        return infinite ? T(static_cast<F>(INFINITY), std::copysign(F{0}, z.imag())) : z;
      },
      x);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
