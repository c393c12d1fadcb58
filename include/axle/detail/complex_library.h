// The complex functions of the C library and of the compiler's runtime, which <complex> calls and a
// GPU does not have. Only axlec reads this, through wrappers/complex.
//
// The branch cuts and the inverse functions follow Kahan, "Branch cuts for complex elementary
// functions".
#pragma once
#include <axle/detail/hide_macros.h>

#include <cmath>
#include <limits>

namespace axle::detail::complex_library {

template <class F> struct parts {
  F re, im;
};

template <class F> inline constexpr F infinity = std::numeric_limits<F>::infinity();
template <class F> inline constexpr F epsilon = std::numeric_limits<F>::epsilon();
template <class F> inline constexpr F ln2 = static_cast<F>(0.6931471805599453);
template <class F> inline constexpr F half_pi = static_cast<F>(1.5707963267948966);
/// `exp` is finite up to here.
template <class F> inline constexpr F exp_limit = sizeof(F) == 4 ? 88 : 709;

template <class F> bool is_infinite(parts<F> z) { return std::isinf(z.re) || std::isinf(z.im); }
template <class F> bool is_finite(parts<F> z) { return std::isfinite(z.re) && std::isfinite(z.im); }
template <class F> F larger_part(parts<F> z) { return std::fmax(std::fabs(z.re), std::fabs(z.im)); }
template <class F> parts<F> times_i(parts<F> z) { return {-z.im, z.re}; }
template <class F> parts<F> over_i(parts<F> z) { return {z.im, -z.re}; }
template <class F> parts<F> scaled(parts<F> z, int exponent) {
  return {std::scalbn(z.re, exponent), std::scalbn(z.im, exponent)};
}

/// Whether 1 is lost beside `z`.
template <class F> bool is_huge(parts<F> z) { return larger_part(z) > 1 / epsilon<F>; }

/// The direction of an infinite number; any other, with NaN as 0.
template <class F> parts<F> tamed(parts<F> z) {
  auto part = [&](F x) {
    return is_infinite(z) || std::isnan(x) ? std::copysign(static_cast<F>(std::isinf(x)), x) : x;
  };
  return {part(z.re), part(z.im)};
}

/// `a * b + c * d`, accurate even where the products cancel.
template <class F> F dot(F a, F b, F c, F d) {
  const F second = c * d;
  return std::fma(a, b, second) + std::fma(c, d, -second);
}

/// The product, where the plain formula gave NaN twice: an infinity stays one.
template <class F> parts<F> recover_product(parts<F> z, parts<F> w) {
  const bool overflows = is_infinite(z) || is_infinite(w) || std::isinf(z.re * w.re) ||
                         std::isinf(z.im * w.im) || std::isinf(z.re * w.im) ||
                         std::isinf(z.im * w.re);
  const F scale = overflows ? infinity<F> : std::numeric_limits<F>::quiet_NaN();
  z = tamed(z);
  w = tamed(w);
  return {scale * (z.re * w.re - z.im * w.im), scale * (z.im * w.re + z.re * w.im)};
}

template <class F> parts<F> multiply(parts<F> z, parts<F> w) {
  const parts<F> plain{z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
  return std::isnan(plain.re) && std::isnan(plain.im) ? recover_product(z, w) : plain;
}

template <class F> parts<F> divide(parts<F> z, parts<F> w) {
  if (w.re == 0 && w.im == 0) {
    const F scale = std::copysign(infinity<F>, w.re);
    return {scale * z.re, scale * z.im};
  }
  if (!is_finite(z) || !is_finite(w)) {
    const F scale = is_infinite(z) && is_finite(w)   ? infinity<F>
                    : is_finite(z) && is_infinite(w) ? 0
                                                     : std::numeric_limits<F>::quiet_NaN();
    z = tamed(z);
    w = tamed(w);
    return {scale * (z.re * w.re + z.im * w.im), scale * (z.im * w.re - z.re * w.im)};
  }
  auto quotient = [](parts<F> a, parts<F> b) {
    const F norm = b.re * b.re + b.im * b.im;
    return parts<F>{dot(a.re, b.re, a.im, b.im) / norm, dot(a.im, b.re, -a.re, b.im) / norm};
  };
  constexpr F safe = sizeof(F) == 4 ? 0x1p30 : 0x1p250;
  const F top = larger_part(z), bottom = larger_part(w);
  if (top < safe && top > 1 / safe && bottom < safe && bottom > 1 / safe)
    return quotient(z, w);
  const int up = top == 0 ? 0 : std::ilogb(top), down = std::ilogb(bottom);
  return scaled(quotient(scaled(z, -up), scaled(w, -down)), up - down);
}

template <class F> F abs(parts<F> z) { return std::hypot(z.re, z.im); }
template <class F> F arg(parts<F> z) { return std::atan2(z.im, z.re); }
template <class F> parts<F> proj(parts<F> z) {
  return is_infinite(z) ? parts<F>{infinity<F>, std::copysign(F{0}, z.im)} : z;
}

/// `exp(x) * z`, which may be finite where `exp(x)` is not.
template <class F> parts<F> grown(F x, parts<F> z) {
  for (int step = 0; step < 2 && x > exp_limit<F>; ++step) {
    const F most = std::exp(exp_limit<F>);
    z = {z.re * most, z.im * most};
    x -= exp_limit<F>;
  }
  const F rest = std::exp(x);
  return {z.re * rest, z.im * rest};
}

template <class F> parts<F> exp(parts<F> z) {
  if (z.im == 0)
    return {std::exp(z.re), z.im};
  if (std::isinf(z.re) && !std::isfinite(z.im))
    return z.re < 0 ? parts<F>{0, 0} : parts<F>{z.re, z.im * 0};
  return grown(z.re, {std::cos(z.im), std::sin(z.im)});
}

template <class F> F log_abs(parts<F> z) {
  const F large = larger_part(z), small = std::fmin(std::fabs(z.re), std::fabs(z.im));
  if (large > F{0.5} && large < 2 && is_finite(z)) {
    // The squares nearly cancel against 1, so their rounding errors are carried along.
    const F square = large * large, other = small * small;
    const F errors = std::fma(large, large, -square) + std::fma(small, small, -other);
    const F sum = square < F{0.5} ? (square - F{0.5}) + (other - F{0.5}) : (square - 1) + other;
    return std::log1p(sum + errors) / 2;
  }
  const int shift = large > std::numeric_limits<F>::max() / 2 ? 1
                    : large < std::numeric_limits<F>::min()   ? -std::numeric_limits<F>::digits
                                                              : 0;
  return std::log(abs(scaled(z, -shift))) + static_cast<F>(shift) * ln2<F>;
}

template <class F> parts<F> log(parts<F> z) { return {log_abs(z), arg(z)}; }
template <class F> parts<F> pow(parts<F> z, parts<F> w) { return exp(multiply(w, log(z))); }

template <class F> parts<F> sqrt(parts<F> z) {
  if (std::isinf(z.im))
    return {infinity<F>, z.im};
  if (z.re == 0 && z.im == 0)
    return {0, z.im};
  const F large = larger_part(z);
  const F factor = large > std::numeric_limits<F>::max() / 4   ? F{0.5}
                   : large < std::numeric_limits<F>::min() * 4 ? 1 / epsilon<F>
                                                               : 1;
  const parts<F> w{z.re * (factor * factor), z.im * (factor * factor)};
  const F major = std::sqrt((std::fabs(w.re) + abs(w)) / 2) / factor;
  const F minor = std::fabs(z.im) / (2 * major);
  return z.re < 0 ? parts<F>{minor, std::copysign(major, z.im)}
                  : parts<F>{major, std::copysign(minor, z.im)};
}

template <bool Sine, class F> parts<F> hyperbolic(parts<F> z) {
  if (z.im == 0)
    return Sine ? parts<F>{std::sinh(z.re), z.im}
                : parts<F>{std::cosh(z.re), z.im * std::copysign(F{1}, z.re)};
  const F c = std::cos(z.im), s = std::sin(z.im);
  if (!std::isfinite(z.im) && std::isinf(z.re))
    return {infinity<F>, s};
  if (!std::isfinite(z.im) && z.re == 0)
    return Sine ? parts<F>{0, s} : parts<F>{s, 0};
  if (std::fabs(z.re) > exp_limit<F>) {
    const F sign = std::copysign(F{1}, z.re);
    const parts<F> doubled = Sine ? parts<F>{sign * c, s} : parts<F>{c, sign * s};
    const F most = std::exp(exp_limit<F>) / 2;
    return grown(std::fabs(z.re) - exp_limit<F>, {doubled.re * most, doubled.im * most});
  }
  const F even = std::cosh(z.re), odd = std::sinh(z.re);
  return Sine ? parts<F>{odd * c, even * s} : parts<F>{even * c, odd * s};
}

template <class F> parts<F> tanh(parts<F> z) {
  if (z.im == 0)
    return {std::tanh(z.re), z.im};
  if (!std::isfinite(z.im))
    return std::isinf(z.re) ? parts<F>{std::copysign(F{1}, z.re), 0}
                            : parts<F>{z.re == 0 ? z.re : z.im * 0, z.im * 0};
  const F c = std::cos(z.im), s = std::sin(z.im);
  if (std::fabs(z.re) > exp_limit<F> / 4)
    return {std::copysign(F{1}, z.re), 4 * s * c * std::exp(-2 * std::fabs(z.re))};
  const F odd = std::sinh(z.re), norm = odd * odd + c * c;
  return {odd * std::cosh(z.re) / norm, s * c / norm};
}

template <class F> parts<F> sinh(parts<F> z) { return hyperbolic<true>(z); }
template <class F> parts<F> cosh(parts<F> z) { return hyperbolic<false>(z); }
template <class F> parts<F> sin(parts<F> z) { return over_i(sinh(times_i(z))); }
template <class F> parts<F> cos(parts<F> z) { return cosh(times_i(z)); }
template <class F> parts<F> tan(parts<F> z) { return over_i(tanh(times_i(z))); }

template <class F> parts<F> asin(parts<F> z) {
  if (is_huge(z))
    return {std::atan2(z.re, std::fabs(z.im)), std::copysign(log_abs(z) + ln2<F>, z.im)};
  const parts<F> a = sqrt<F>({1 - z.re, -z.im}), b = sqrt<F>({1 + z.re, z.im});
  return {z.re == 0 ? z.re : std::atan2(z.re, a.re * b.re - a.im * b.im),
          std::asinh(a.re * b.im - a.im * b.re)};
}

template <class F> parts<F> acos(parts<F> z) {
  if (is_huge(z))
    return {std::fabs(arg(z)), std::copysign(log_abs(z) + ln2<F>, -z.im)};
  const parts<F> a = sqrt<F>({1 - z.re, -z.im}), b = sqrt<F>({1 + z.re, z.im});
  return {z.re == 0 ? half_pi<F> : 2 * std::atan2(a.re, b.re),
          std::asinh(b.re * a.im - b.im * a.re)};
}

template <class F> parts<F> atanh(parts<F> z) {
  const F x = std::fabs(z.re), y = std::fabs(z.im);
  if (is_huge(z)) {
    const F half = abs<F>({x / 2, y / 2});
    return {std::copysign(is_infinite(z) ? 0 : x / 4 / half / half, z.re),
            std::isnan(y) || (std::isnan(x) && !std::isinf(y)) ? x + y
                                                               : std::copysign(half_pi<F>, z.im)};
  }
  const F re = x == 0                     ? 0
               : x == 1 && y < epsilon<F> ? (ln2<F> - std::log(y)) / 2
                                          : std::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  const F im = std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
  return {std::copysign(re, z.re), std::copysign(im, z.im)};
}

template <class F> parts<F> acosh(parts<F> z) {
  const parts<F> w = acos(z);
  return {std::fabs(w.im), std::copysign(w.re, z.im)};
}

template <class F> parts<F> asinh(parts<F> z) { return over_i(asin(times_i(z))); }
template <class F> parts<F> atan(parts<F> z) { return over_i(atanh(times_i(z))); }

// Each entry has its C name as a label only, so it cannot clash with a program's declarations.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define AXLE_ENTRY(result, symbol, ...)                                                            \
  inline result entry_##symbol(__VA_ARGS__) __asm__(#symbol);                                      \
  inline result entry_##symbol(__VA_ARGS__)
#define AXLE_RETURN(call)                                                                          \
  const auto result = call;                                                                        \
  return __builtin_complex(result.re, result.im);
#define AXLE_PARTS(F, z)                                                                           \
  parts<F> { __real__ z, __imag__ z }
#define AXLE_REAL(F, suffix, name)                                                                 \
  AXLE_ENTRY(F, c##name##suffix, _Complex F z) { return name(AXLE_PARTS(F, z)); }
#define AXLE_COMPLEX(F, suffix, name)                                                              \
  AXLE_ENTRY(_Complex F, c##name##suffix, _Complex F z) { AXLE_RETURN(name(AXLE_PARTS(F, z))) }
// Clang calls these without looking for a definition, so they have to be emitted unasked.
#define AXLE_ARITHMETIC(F, symbol, name)                                                           \
  [[gnu::used]] AXLE_ENTRY(_Complex F, symbol, F a, F b, F c, F d) {                               \
    AXLE_RETURN(name(parts<F>{a, b}, parts<F>{c, d}))                                              \
  }

// clang-format off
#define AXLE_LIBRARY(F, s, product, quotient) \
  AXLE_ARITHMETIC(F, product, recover_product) AXLE_ARITHMETIC(F, quotient, divide) \
  AXLE_REAL(F, s, abs) AXLE_REAL(F, s, arg) AXLE_COMPLEX(F, s, proj) \
  AXLE_COMPLEX(F, s, exp) AXLE_COMPLEX(F, s, log) AXLE_COMPLEX(F, s, sqrt) \
  AXLE_COMPLEX(F, s, sin) AXLE_COMPLEX(F, s, cos) AXLE_COMPLEX(F, s, tan) \
  AXLE_COMPLEX(F, s, sinh) AXLE_COMPLEX(F, s, cosh) AXLE_COMPLEX(F, s, tanh) \
  AXLE_COMPLEX(F, s, asin) AXLE_COMPLEX(F, s, acos) AXLE_COMPLEX(F, s, atan) \
  AXLE_COMPLEX(F, s, asinh) AXLE_COMPLEX(F, s, acosh) AXLE_COMPLEX(F, s, atanh) \
  AXLE_ENTRY(_Complex F, cpow##s, _Complex F z, _Complex F w) { \
    AXLE_RETURN(pow(AXLE_PARTS(F, z), AXLE_PARTS(F, w))) \
  }
AXLE_LIBRARY(float, f, __mulsc3, __divsc3)
AXLE_LIBRARY(double, , __muldc3, __divdc3)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#undef AXLE_LIBRARY
#undef AXLE_ARITHMETIC
#undef AXLE_COMPLEX
#undef AXLE_REAL
#undef AXLE_PARTS
#undef AXLE_RETURN
#undef AXLE_ENTRY

} // namespace axle::detail::complex_library

#include <axle/detail/restore_macros.h>
