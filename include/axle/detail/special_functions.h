// The two special functions of <cmath> that libstdc++ computes by recursion, which a kernel cannot.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

namespace axle::detail::special {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Ei(x), from the power series near zero, where it converges before it cancels.
inline double expint_by_series(double x) {
  constexpr double euler = 0.5772156649015329;
  double sum = 0, power = 1;
  for (int k = 1; std::fabs(power) > 0x1p-54 * std::fabs(sum); ++k) {
    power *= x / k;
    sum += power / k;
  }
  return euler + std::log(std::fabs(x)) + sum;
}

/// Ei(x) / exp(x) below -1, from a continued fraction that is deep enough at -1.
inline double scaled_expint_by_fraction(double x) {
  double tail = 0;
  for (int k = 8 + static_cast<int>(-120 / x); k > 0; --k)
    tail = k * k / (2 * k + 1 - x - tail);
  return -1 / (1 - x - tail);
}

/// Ei(x) / exp(x) above 40, where the asymptotic series reaches full precision before it diverges.
inline double scaled_expint_far_out(double x) {
  double sum = 1;
  for (int k = 40; k > 0; --k)
    sum = 1 + k * sum / x;
  return sum / x;
}

inline double expint(double x) {
  if (x < -1)
    return std::exp(x) * scaled_expint_by_fraction(x);
  if (!(x > 40))
    return expint_by_series(x);
  const double root = std::exp(x / 2); // exp(x) overflows before the result does
  return root < infinity ? root * scaled_expint_far_out(x) * root : infinity;
}

/// By the Euler-Maclaurin formula, from -1/2 on.
inline double zeta_by_sum(double s) {
  constexpr int terms = 12, order = 8;
  // The Bernoulli number of each even index from 2, over that index's factorial.
  constexpr double weights[order] = {1.0 / 12,          -1.0 / 720,
                                     1.0 / 30240,       -1.0 / 1209600,
                                     1.0 / 47900160,    -691.0 / 1307674368000,
                                     1.0 / 74724249600, -3617.0 / 10670622842880000};
  if (s > 54)
    return 1;
  double rest = weights[order - 1];
  for (int k = order - 1; k > 0; --k)
    rest = weights[k - 1] + rest * (s + (2 * k - 1)) * (s + 2 * k) / (terms * terms);
  double sum = std::pow(terms, -s) * (terms / (s - 1) + 0.5 + rest * s / terms);
  for (int n = terms - 1; n > 1; --n)
    sum += std::pow(n, -s);
  return sum + 1;
}

inline double riemann_zeta(double s) {
  constexpr double pi = 3.141592653589793;
  if (!(s < -0.5))
    return zeta_by_sum(s);
  // The reflection formula. Its sine is reduced exactly, so that the even integers give zero.
  const double offset = std::remainder(s, 2), mirrored = 1 - s;
  if (offset == 0)
    return 0;
  const double sine = std::sin(pi / 2 * (std::fmod(s - offset, 4) == 0 ? offset : -offset));
  const double scale = mirrored < 170
                           ? std::tgamma(mirrored) * std::pow(2 * pi, -mirrored)
                           : std::exp(std::lgamma(mirrored) - mirrored * std::log(2 * pi));
  return 2 * sine * scale * zeta_by_sum(mirrored);
}

/// As in <cmath>, an integer gives a `double`.
template <double (*Function)(double), class T> auto in_double(T x) {
  using F = std::conditional_t<std::is_same_v<T, float>, float, double>;
  return static_cast<F>(Function(static_cast<double>(x)));
}

#ifdef __AXLE_TRACE__
// axlec puts these in the place of libstdc++'s, for functions that call std::expint themselves.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::used]] inline double __axle_std_expint(double x) { return expint(x); }
extern "C" [[gnu::used]] inline double __axle_std_riemann_zeta(double s) { return riemann_zeta(s); }
// NOLINTEND(bugprone-reserved-identifier)
#endif

} // namespace axle::detail::special
