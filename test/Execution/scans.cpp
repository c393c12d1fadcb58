// The built-in scans.
// RUN: %on-every-device execution-scans
// RUN: %on-every-device execution-scans-small-tiles --few-sizes

#include "Check.h"

#include <algorithm>

using std::int64_t, std::uint64_t;

template <class T> AXLE_KERNEL auto running_sum(ax::in<T> x) { return ax::cumsum(x); }

template <class T, class Total> void check_cumsum(int64_t low, int64_t high) {
  for (index_t n : sizes()) {
    auto x = integers<T>(n, low, high);
    Total total = 0;
    expect_each(ax::launch<running_sum<T>>(x), n, [&](index_t i) { return total += x[i]; });
  }
}

TEST(cumsum_of_bool) { check_cumsum<bool, int64_t>(0, 1); }
TEST(cumsum_of_uint8) { check_cumsum<std::uint8_t, uint64_t>(0, 255); }
TEST(cumsum_of_float) { check_cumsum<float, float>(1, 9); }
TEST(cumsum_of_double) { check_cumsum<double, double>(1, 1 << 30); }

TEST(narrow_integers_do_not_wrap) {
  expect_elements(ax::launch<running_sum<std::uint8_t>>(host<std::uint8_t>{200, 100}), {200, 300});
  expect_elements(ax::launch<running_sum<bool>>(host<bool>{true, false, true, true}), {1, 1, 2, 3});
}

AXLE_KERNEL auto running_product(ax::in<int> x) { return ax::cumprod(x); }

TEST(cumprod_wraps_in_64_bits) {
  for (index_t n : sizes()) {
    auto x = generate(n, [](index_t) { return static_cast<int>(random_bits() | 1); });
    uint64_t product = 1;
    expect_each(ax::launch<running_product>(x), n,
                [&](index_t i) { return static_cast<int64_t>(product *= x[i]); });
  }
}

template <class T> AXLE_KERNEL auto envelope(ax::in<T> x) {
  return std::pair{ax::cummin(x), ax::cummax(x)};
}

TEST(cummin_and_cummax) {
  for (index_t n : sizes()) {
    // The spread grows, so that records keep falling.
    auto x = generate(n, [](index_t i) {
      const auto reach = static_cast<short>(random_bits() % (i / 32 + 2));
      return static_cast<short>(i % 2 == 0 ? 1000 + reach : 1000 - reach);
    });
    auto [lows, highs] = ax::launch<envelope<short>>(x);
    short low = 32767, high = -32768;
    expect_each(lows, n, [&](index_t i) { return low = std::min(low, x[i]); });
    expect_each(highs, n, [&](index_t i) { return high = std::max(high, x[i]); });
  }
}

TEST(cummin_and_cummax_propagate_nan) {
  for (index_t n : some_sizes(1)) {
    auto x = generate(n, [&](index_t i) { return i == n / 3 ? not_a_number : float(i + 1); });
    auto [lows, highs] = ax::launch<envelope<float>>(x);
    expect_each(lows, n, [&](index_t i) { return i < n / 3 ? 1 : not_a_number; });
    expect_each(highs, n, [&](index_t i) { return i < n / 3 ? x[i] : not_a_number; });
  }
}

AXLE_KERNEL auto recur(ax::in<float> a, ax::in<float> b) { return ax::recurrence(a, b); }

TEST(recurrence) {
  expect_elements(ax::launch<recur>(host<float>{2, 3, 4}, host<float>{1, 1, 1}), {1, 4, 17});
  for (index_t n : sizes()) {
    auto a = generate(n, [](index_t) { return random_bits() % 2 == 0 ? 1.0f : -1.0f; });
    auto b = integers<float>(n, 1, 9);
    float h = 0;
    expect_each_near(ax::launch<recur>(a, b), n, 0, [&](index_t i) { return h = a[i] * h + b[i]; });
  }
}

AXLE_KERNEL auto smooth(ax::in<double> x, double keep, double start) {
  return ax::recurrence(keep, (1 - keep) * x, start);
}

TEST(recurrence_from_a_start) {
  for (index_t n : sizes()) {
    auto x = uniform<double>(n, -1, 1);
    double h = 50;
    expect_each_near(ax::launch<smooth>(x, 0.999, h), n, 1e-11,
                     [&](index_t i) { return h = 0.999 * h + (1 - 0.999) * x[i]; });
  }
}

AXLE_KERNEL auto segment_sums(ax::in<float> x, ax::in<bool> starts) {
  return ax::cumsum(x, ax::segments{starts});
}

TEST(segments) {
  for (index_t n : sizes()) {
    auto x = integers<float>(n, 1, 9);
    const uint64_t length = n % 2 == 0 ? 7 : 5000;
    auto starts = generate(n, [&](index_t) { return random_bits() % length == 0; });
    float total = 0;
    expect_each(ax::launch<segment_sums>(x, starts), n,
                [&](index_t i) { return total = starts[i] ? x[i] : total + x[i]; });
  }
}

TEST(each_run_gives_the_same_bits) {
  const index_t n = std::min<index_t>(sizes().back(), 250000);
  auto x = upload(generate(n, [](index_t) { return 0.1f; }));
  auto starts = upload(generate(n, [](index_t i) { return i % 30011 == 0; }));
  const auto whole = download(ax::launch<running_sum<float>>(x));
  const auto parts = download(ax::launch<segment_sums>(x, starts));
  expect_near(whole[n - 1], 0.1 * double(n), 1e-5);
  for (int run = 0; run < 2; ++run) {
    expect_elements(ax::launch<running_sum<float>>(x), whole);
    expect_elements(ax::launch<segment_sums>(x, starts), parts);
  }
}
