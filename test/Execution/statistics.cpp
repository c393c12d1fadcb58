// Means and variances of data far from zero, and near the end of the range.
// RUN: %on-every-device execution-statistics

#include "Check.h"

#include <complex>

using wide = long double;

/// By two passes over the elements `first`, `first + step`, ...
template <class T> double two_pass_variance(const host<T> &x, index_t first = 0, index_t step = 1) {
  wide sum = 0, squares = 0, count = 0;
  for (index_t i = first; i < x.size(); i += step, ++count)
    sum += wide(x[i]) - wide(x[first]);
  for (index_t i = first; i < x.size(); i += step)
    squares += std::pow(wide(x[i]) - wide(x[first]) - sum / count, 2);
  return double(squares / count);
}

template <class T> AXLE_KERNEL auto spread(ax::in<T> x) {
  return std::pair{ax::var(x), ax::stddev(x)};
}

template <class T> void check_offset(T offset, double tolerance) {
  for (const index_t n : {2, 3, 1000, 30000})
    for (const index_t outlier : {index_t{-1}, index_t{0}, n / 2}) {
      const auto x = generate(
          n, [&](index_t i) { return i == outlier ? T(0) : T(offset + T(float(i * 7 % 3))); });
      const auto [variance, deviation] = ax::launch<spread<T>>(x);
      const double want = two_pass_variance(x);
      expect_near(variance / want, 1, tolerance);
      expect_near(deviation / std::sqrt(want), 1, tolerance);
    }
}

TEST(an_offset_costs_no_digits) {
  check_offset(1e7f, 1e-6);
  check_offset(-1e15, 2e-15);
  check_offset(ax::half(2040), 1e-6);
}

TEST(integers_that_a_double_cannot_hold) {
  for (const std::int64_t offset : {INT64_MIN, INT64_MAX - 2}) {
    const auto x = generate(3000, [&](index_t i) { return offset + i % 3; });
    expect_near(ax::launch<spread<std::int64_t>>(x).first, 2.0 / 3, 2e-15);
  }
  expect_same(ax::launch<spread<std::int64_t>>(host<std::int64_t>{INT64_MIN, INT64_MAX}).second,
              0x1p63);
}

TEST(complex_numbers_with_an_offset) {
  const auto z = generate(
      3000, [](index_t i) { return std::complex(1e7f + float(i % 3), float(i % 2) - 1e7f); });
  expect_near(ax::launch<spread<std::complex<float>>>(z).first, 2.0 / 3 + 0.25, 1e-6);
}

AXLE_KERNEL auto spread_of_parts(ax::in<float, 2> x) {
  return std::tuple{ax::var(x, ax::axis<0>), ax::var(ax::transpose(x), ax::axis<1>),
                    ax::var(x[x > 0])};
}

TEST(each_line_has_its_own_offset) {
  for (const index_t columns : {2, 36}) {
    const auto x = generate(columns * 900, [&](index_t i) {
      return (i % columns == 0 ? 1e7f : -1e5f * float(i % columns)) + float(random_bits() % 5);
    });
    const auto [down, across, selected] =
        ax::launch<spread_of_parts>(ax::array<float, 2>(x, 900, columns));
    auto want = [&](index_t column) { return two_pass_variance(x, column, columns); };
    expect_each_near(down, columns, 2e-6, want);
    expect_each_near(across, columns, 2e-6, want);
    expect_near(selected, want(0), 2e-6);
  }
}

TEST(variances_at_the_edges) {
  auto variance = [](const host<float> &x) { return ax::launch<spread<float>>(x).first; };
  expect_same(variance(generate(999, [](index_t) { return 3e38f; })), 0.0f);
  expect_near(variance(generate(5000, [](index_t i) { return i % 2 ? 1e19f : -1e19f; })), 1e38,
              1e-6);
  expect_same(variance({inf}), not_a_number);
  expect_same(variance({1, inf}), not_a_number);
  expect_same(variance({-inf, 1, 2}), not_a_number);
}

template <class T> AXLE_KERNEL auto average(ax::in<T> x) { return ax::mean(x); }

TEST(a_mean_fits_though_the_sum_does_not) {
  auto mean_of = [](auto value) {
    return ax::launch<average<decltype(value)>>(generate(5000, [&](index_t) { return value; }));
  };
  expect_same(mean_of(0x1p127f), 0x1p127f);
  expect_same(mean_of(0x1p-149f), 0x1p-149f);
  expect_same(mean_of(-inf), -inf);
  expect_same(mean_of(-0x1p1023), -0x1p1023);
  expect_same(mean_of(ax::bfloat16(0x1p127f)), 0x1p127f);
  expect_same(mean_of(std::complex(1.0f, 0x1p127f)), std::complex(1.0f, 0x1p127f));
}
