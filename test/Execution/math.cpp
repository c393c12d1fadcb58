// Math functions, IEEE arithmetic and complex numbers.
// RUN: %on-every-device execution-math

#include "Check.h"

#include <complex>

// Each function is checked against the host's in long double. The arguments are `x` in (0.1, 0.9),
// and `y` in (-4, 4).
// clang-format off
#define TRIGONOMETRIC(F) \
  F(sin, y) F(cos, y) F(tan, x) F(asin, x) F(acos, x) F(atan, y) F(atan2, y, x) F(sinh, y) \
  F(cosh, y) F(tanh, y) F(asinh, y) F(acosh, x + 1) F(atanh, x) F(hypot, x, y)
#define EXPONENTIAL(F) \
  F(exp, y) F(exp2, y) F(expm1, y) F(log, x) F(log2, x) F(log10, x) F(log1p, x) F(pow, x, y) \
  F(sqrt, x) F(cbrt, y) F(erf, y) F(erfc, y) F(lgamma, x) F(tgamma, x)
#define ROUNDING(F) \
  F(ceil, y) F(floor, y) F(trunc, y) F(round, y) F(rint, y) F(nearbyint, y) F(lrint, y) \
  F(llrint, y) F(lround, y) F(llround, y) F(fmod, y, x) F(remainder, y, x) F(logb, y) F(ilogb, y)
#define PIECEWISE(F) \
  F(abs, y) F(fabs, y) F(copysign, x, y) F(fdim, y, x) F(fmax, x, y) F(fmin, x, y) \
  F(fma, x, y, x) F(lerp, x, y, x) F(ldexp, y, 3) F(scalbn, y, -2) F(scalbln, y, 2L)
// clang-format on

template <class T>
void expect_function(const char *name, const ax::array<T> &result, const host<double> &want,
                     double tolerance) try {
  expect_each_near(result, want.size(), tolerance, [&](index_t i) { return want[i]; });
} catch (const std::logic_error &error) {
  throw std::logic_error(name + (": " + std::string(error.what())));
}

#define IN_KERNEL(name, ...) ax::name(__VA_ARGS__),
#define ON_HOST(name, ...)                                                                         \
  check(#name, []([[maybe_unused]] long double x, [[maybe_unused]] long double y) {                \
    return std::name(__VA_ARGS__);                                                                 \
  });

#define TEST_FUNCTIONS(group, LIST)                                                                \
  template <class T> AXLE_KERNEL auto group(ax::in<T> x, ax::in<T> y) {                            \
    return std::tuple{LIST(IN_KERNEL)};                                                            \
  }                                                                                                \
  template <class T> void check_##group() {                                                        \
    const index_t n = 301;                                                                         \
    auto xs = uniform<T>(n, 0.1, 0.9), ys = uniform<T>(n, -4, 4);                                  \
    std::vector<std::pair<const char *, host<double>>> wants;                                      \
    auto check = [&](const char *name, auto f) {                                                   \
      wants.emplace_back(name, generate(n, [&](index_t i) { return double(f(xs[i], ys[i])); }));   \
    };                                                                                             \
    LIST(ON_HOST)                                                                                  \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): it names a template */                          \
    expect_functions(ax::launch<group<T>>(xs, ys), wants, 8 * std::numeric_limits<T>::epsilon());  \
  }                                                                                                \
  TEST(group##_of_float) { check_##group<float>(); }                                               \
  TEST(group##_of_double) { check_##group<double>(); }

template <class Results, class Wants>
void expect_functions(const Results &results, const Wants &wants, double tolerance) {
  auto want = wants.begin();
  std::apply(
      [&](const auto &...result) {
        ((expect_function(want->first, result, want->second, tolerance), ++want), ...);
      },
      results);
}

TEST_FUNCTIONS(trigonometric, TRIGONOMETRIC)
TEST_FUNCTIONS(exponential, EXPONENTIAL)
TEST_FUNCTIONS(rounding, ROUNDING)
TEST_FUNCTIONS(piecewise, PIECEWISE)

AXLE_KERNEL auto classify(ax::in<float> x) {
  return std::tuple{ax::isnan(x),    ax::isinf(x),   ax::isfinite(x),
                    ax::isnormal(x), ax::signbit(x), ax::fpclassify(x)};
}

TEST(classification) {
  const host<float> x{1, -0.0f, 1e-40f, -inf, not_a_number};
  auto [nan, infinite, finite, normal, negative, kind] = ax::launch<classify>(x);
  expect_elements(nan, {false, false, false, false, true});
  expect_elements(infinite, {false, false, false, true, false});
  expect_elements(finite, {true, true, true, false, false});
  expect_elements(normal, {true, false, false, false, false});
  expect_elements(negative, {false, true, false, true, false});
  expect_elements(kind, {FP_NORMAL, FP_ZERO, FP_SUBNORMAL, FP_INFINITE, FP_NAN});
}

AXLE_KERNEL auto compare_quietly(ax::in<double> x) {
  return std::tuple{ax::isless(x, 1),         ax::islessequal(x, 1),   ax::isgreater(x, 1),
                    ax::isgreaterequal(x, 1), ax::islessgreater(x, 1), ax::isunordered(x, 1)};
}

TEST(quiet_comparisons) {
  auto [lt, le, gt, ge, ne, nan] = ax::launch<compare_quietly>(host<double>{0, 1, 2, not_a_number});
  expect_elements(lt, {true, false, false, false});
  expect_elements(le, {true, true, false, false});
  expect_elements(gt, {false, false, true, false});
  expect_elements(ge, {false, true, true, false});
  expect_elements(ne, {true, false, true, false});
  expect_elements(nan, {false, false, false, true});
}

AXLE_KERNEL auto exact(ax::in<float> x, ax::in<float> y) {
  return std::tuple{x / y, ax::sqrt(x), x * y, ax::nextafter(x, y), ax::rsqrt(y)};
}

TEST(ieee_rounding_and_denormals) {
  const index_t n = 5000;
  auto x = uniform<float>(n, 0, 100), y = uniform<float>(n, 0.01, 1);
  for (index_t i = 0; i < n; i += 2)
    x[i] *= 1e-41f;
  auto [quotient, root, product, next, reciprocal] = ax::launch<exact>(x, y);
  expect_each(quotient, n, [&](index_t i) { return x[i] / y[i]; });
  expect_each(root, n, [&](index_t i) { return std::sqrt(x[i]); });
  expect_each(product, n, [&](index_t i) { return x[i] * y[i]; });
  expect_each(next, n, [&](index_t i) { return std::nextafter(x[i], y[i]); });
  expect_each_near(reciprocal, n, 0x1p-22, [&](index_t i) { return 1 / std::sqrt(double{y[i]}); });
}

AXLE_KERNEL ax::expr<float> softmax(ax::in<float> x) {
  auto scaled = 0.7f * x;
  auto weights = ax::exp(scaled - ax::max(scaled));
  return weights / ax::sum(weights);
}

// Fusing the product into the subtraction, but not into the maximum, would overflow `exp`.
TEST(a_value_has_the_same_bits_at_each_use) {
  expect_elements(ax::launch<softmax>(host<float>{7e9f, 0}), {1, 0});
}

using complex = std::complex<float>;

AXLE_KERNEL auto complex_parts(ax::in<complex> z, ax::in<complex> w) {
  return std::tuple{z - ax::conj(w) * 0.5, ax::real(z), ax::imag(z), ax::sum(z)};
}

TEST(complex_numbers) {
  for (index_t n : some_sizes()) {
    auto draw = [](index_t) {
      return complex{float(random_bits() % 5) - 2, float(random_bits() % 3) + 1};
    };
    auto z = generate(n, draw), w = generate(n, draw);
    auto [mixed, re, im, total] = ax::launch<complex_parts>(z, w);
    expect_each(mixed, n, [&](index_t i) { return z[i] - std::conj(w[i]) * 0.5f; });
    expect_each(re, n, [&](index_t i) { return z[i].real(); });
    expect_each(im, n, [&](index_t i) { return z[i].imag(); });
    complex want = 0;
    for (complex value : z)
      want += value;
    expect_same(total, want);
  }
}
