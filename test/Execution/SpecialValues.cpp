// The functions of <cmath> at zeros, denormals, the ends of the range, infinities and NaN.
// RUN: %on-every-device execution-special-values

#include "Check.h"

#include <algorithm>
#include <array>

// clang-format off
#define FUNCTIONS(F) \
  F(acos, x) F(acosh, x) F(asin, x) F(asinh, x) F(atan, x) F(atan2, x, y) F(atanh, x) F(cbrt, x) \
  F(ceil, x) F(copysign, x, y) F(cos, x) F(cosh, x) F(erf, x) F(erfc, x) F(exp, x) F(exp2, x) \
  F(expm1, x) F(fabs, x) F(fdim, x, y) F(floor, x) F(fma, x, y, x) F(fmod, x, y) F(hypot, x, y) \
  F(ldexp, x, 100) F(lgamma, x) F(log, x) F(log10, x) F(log1p, x) F(log2, x) F(logb, x) \
  F(nearbyint, x) F(nextafter, x, y) F(nexttoward, x, y) F(pow, x, y) F(remainder, x, y) \
  F(rint, x) F(round, x) F(scalbln, x, 1L << 40) F(scalbn, x, -100) F(sin, x) F(sinh, x) \
  F(sqrt, x) F(tan, x) F(tanh, x) F(tgamma, x) F(trunc, x)
// clang-format on
#define NAME(name, ...) #name,
#define ON_HOST(name, ...) std::name(__VA_ARGS__),
#define PICK(name, ...)                                                                            \
  if (which == index++)                                                                            \
    return ax::name(__VA_ARGS__);

constexpr std::array names{FUNCTIONS(NAME)};

template <class T> T call_one(int which, T x, T y) {
  int index = 0;
  FUNCTIONS(PICK)
  return 0;
}

template <class T> AXLE_KERNEL auto apply_one(int which, ax::in<T> x, ax::in<T> y) {
  return ax::map(call_one<T>, which, x, y);
}

template <class T> void check_special_values() {
  using limits = std::numeric_limits<T>;
  const host<T> magnitudes{0,    limits::denorm_min(), limits::min(), T(0.5),      1, T(2.5), 3,
                           1000, limits::max(),        inf,           not_a_number};
  const index_t n = 2 * magnitudes.size();
  auto value = [&](index_t i) { return i % 2 == 0 ? magnitudes[i / 2] : -magnitudes[i / 2]; };
  const auto xs = generate(n * n, [&](index_t i) { return value(i / n); });
  const auto ys = generate(n * n, [&](index_t i) { return value(i % n); });
  const auto wants = generate(n * n, [&](index_t i) {
    const T x = xs[i], y = ys[i];
    return std::array{FUNCTIONS(ON_HOST)};
  });
  for (std::size_t k = 0; k < names.size(); ++k) {
    const host<T> got = download(ax::launch<apply_one<T>>(static_cast<int>(k), xs, ys));
    for (index_t i = 0; i < n * n; ++i) {
      const T want = wants[i][k];
      const T allowed = 16 * limits::epsilon() * std::max(std::abs(want), limits::min());
      const bool inexact = std::isfinite(want) && want != 0;
      if (!same(got[i], want) && !(inexact && std::abs(got[i] - want) <= allowed))
        fail(names[k] + (" at " + show(xs[i])) + ", " + show(ys[i]) + ": got " + show(got[i]) +
                 ", want " + show(want),
             place::current());
    }
  }
}

TEST(special_floats) { check_special_values<float>(); }
TEST(special_doubles) { check_special_values<double>(); }

AXLE_KERNEL auto split(ax::in<float> x) {
  auto [fraction, exponent] = ax::frexp(x);
  auto [part, whole] = ax::modf(x);
  auto [rest, quotient] = ax::remquo(x, 2);
  return std::tuple{fraction,
                    exponent,
                    part,
                    whole,
                    rest,
                    quotient,
                    ax::fmin(x, std::nan("")),
                    ax::map([](float v) { return std::fmax(std::nanf(""), v); }, x)};
}

TEST(functions_with_two_results) {
  const host<float> x{-0.0f, 0x1p-140f, -5.5f, 21};
  auto [fraction, exponent, part, whole, rest, quotient, low, high] = ax::launch<split>(x);
  expect_elements(fraction, {-0.0f, 0.5f, -0.6875f, 0.65625f});
  expect_elements(exponent, {0, -139, 3, 5});
  expect_elements(part, {-0.0f, 0x1p-140f, -0.5f, 0});
  expect_elements(whole, {-0.0f, 0, -5, 21});
  expect_elements(rest, {-0.0f, 0x1p-140f, 0.5f, 1});
  expect_elements(quotient, {0, 0, -3, 2});
  expect_elements(low, x);
  expect_elements(high, x);
}

AXLE_KERNEL auto powers_of_two(ax::in<std::int64_t> exponent) {
  return std::pair{ax::ldexp(1.0f, exponent), ax::scalbn(1.0f, exponent)};
}

TEST(wide_exponents_do_not_wrap) {
  auto [a, b] = ax::launch<powers_of_two>(host<std::int64_t>{-3, 1LL << 32, -(1LL << 32)});
  expect_elements(a, {0.125f, inf, 0});
  expect_elements(b, {0.125f, inf, 0});
}

#ifdef __cpp_lib_math_special_functions
AXLE_KERNEL auto special(ax::in<double> x) {
  return std::tuple{ax::legendre(2, x), ax::beta(x, 1), ax::cyl_bessel_j(0.5, x),
                    ax::ellint_1(0, x)};
}

TEST(special_functions) {
  const index_t n = 100;
  const auto x = uniform<double>(n, 0.1, 0.9);
  auto [polynomial, beta, bessel, elliptic] = ax::launch<special>(x);
  expect_each_near(polynomial, n, 1e-12, [&](index_t i) { return 1.5 * x[i] * x[i] - 0.5; });
  expect_each_near(beta, n, 1e-12, [&](index_t i) { return 1 / x[i]; });
  expect_each_near(bessel, n, 1e-12,
                   [&](index_t i) { return std::sin(x[i]) / std::sqrt(std::acos(0.0) * x[i]); });
  expect_each_near(elliptic, n, 1e-12, [&](index_t i) { return x[i]; });
}

AXLE_KERNEL auto recursive_in_the_library(ax::in<float> x) {
  return std::tuple{ax::map([](float v) { return std::expintf(v); }, x),
                    ax::map([](double v) { return std::expint(v); }, x),
                    ax::map([](float v) { return std::riemann_zeta(v); }, x),
                    ax::map([](float v) { return std::riemann_zeta(static_cast<int>(v)); }, x)};
}

TEST(expint_and_zeta_under_std) {
  const auto x = uniform<float>(20, 2, 9);
  auto [narrow_integral, integral, narrow_zeta, zeta] = ax::launch<recursive_in_the_library>(x);
  expect_each_near(narrow_integral, 20, 1e-5, [&](index_t i) { return std::expint(x[i]); });
  expect_each_near(integral, 20, 1e-12, [&](index_t i) { return std::expint(double{x[i]}); });
  expect_each_near(narrow_zeta, 20, 1e-5, [&](index_t i) { return std::riemann_zeta(x[i]); });
  expect_each_near(zeta, 20, 1e-12,
                   [&](index_t i) { return std::riemann_zeta(static_cast<int>(x[i])); });
}
#endif

AXLE_KERNEL double integral(double x) { return ax::expint(x); }

AXLE_KERNEL double zeta(double s) { return ax::riemann_zeta(s); }

// The finite values are from mpmath, and lie on both sides of each change of method.
TEST(expint_and_zeta) {
  using point = std::pair<double, double>;
  auto check = [](double got, double want) {
    if (want == 0 || !std::isfinite(want))
      expect_same(got, want);
    else
      expect_near(got / want, 1, 1e-12);
  };
  // clang-format off
  for (auto [x, want] : std::initializer_list<point>{
           {-50, -3.783264029550459e-24}, {-3.5, -0.0069701398575483929},
           {-1, -0.21938393439552027}, {0x1p-20, -13.28572699262283}, {1, 1.8951178163559368},
           {40, 6039718263611241.6}, {41, 16006649143245041.0}, {712, 2.3216800841052113e306},
           {-inf, -0.0}, {0, -inf}, {717, inf}, {inf, inf}, {not_a_number, not_a_number}})
    check(ax::launch<integral>(x), want);
  for (auto [s, want] : std::initializer_list<point>{
           {-200.5, -2.3200006633528991e215}, {-25.5, -78486.148569217687}, {-3, 1.0 / 120},
           {-0.75, -0.13364277443658456}, {-0.5, -0.20788622497735457}, {0, -0.5},
           {0.5, -1.4603545088095868}, {2, 1.6449340668482264}, {30, 1.0000000009313274},
           {-1e300, 0}, {-2, 0}, {1, inf}, {inf, 1}, {not_a_number, not_a_number}})
    check(ax::launch<zeta>(s), want);
  // clang-format on
  static_assert(std::same_as<decltype(ax::expint(1.0f)), float> &&
                std::same_as<decltype(ax::expint(ax::half(1))), ax::half> &&
                std::same_as<decltype(ax::riemann_zeta(2)), double>);
}
