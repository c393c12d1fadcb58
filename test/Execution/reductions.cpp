// The built-in reductions.
// RUN: %on-every-device execution-reductions
// RUN: %on-every-device execution-reductions-small-tiles --few-sizes

#include "Check.h"

#include <algorithm>

using std::int64_t, std::uint64_t;

template <class T> AXLE_KERNEL auto total(ax::in<T> x) { return ax::sum(x); }

template <class T, class Total> void check_sum(int64_t low, int64_t high) {
  for (index_t n : sizes()) {
    auto x = integers<T>(n, low, high);
    Total want = 0;
    for (T value : x)
      want += value;
    expect_same(ax::launch<total<T>>(x), want);
  }
}

TEST(sum_of_uint8) { check_sum<std::uint8_t, uint64_t>(1, 255); }
TEST(sum_of_int16) { check_sum<std::int16_t, int64_t>(-32768, 32767); }
TEST(sum_of_float) { check_sum<float, float>(1, 9); }
TEST(sum_of_double) { check_sum<double, double>(1, 1 << 30); }

TEST(sums_are_no_left_fold) {
  // Added one at a time, every 1 would be lost against the first element.
  auto x = generate(50001, [](index_t i) { return i == 0 ? 0x1p24f : 1.0f; });
  expect_near(ax::launch<total<float>>(x), 0x1p24 + 50000, 1e-4);
}

TEST(each_run_gives_the_same_bits) {
  auto x = upload(uniform<float>(sizes().back(), -1, 1));
  const float first = ax::launch<total<float>>(x);
  for (int run = 0; run < 4; ++run)
    expect_same(ax::launch<total<float>>(x), first);
}

AXLE_KERNEL auto products(ax::in<int> odd, ax::in<double> sign) {
  return std::pair{ax::prod(odd), ax::prod(sign)};
}

TEST(products) {
  for (index_t n : sizes()) {
    auto odd = generate(n, [](index_t) { return static_cast<int>(random_bits() | 1); });
    auto sign = generate(n, [&](index_t i) { return odd[i] < 0 ? -1.0 : 1.0; });
    uint64_t wrapped = 1;
    double want_sign = 1;
    for (index_t i = 0; i < n; ++i) {
      wrapped *= odd[i];
      want_sign *= sign[i];
    }
    auto [integer, floating] = ax::launch<products>(odd, sign);
    expect_same(integer, static_cast<int64_t>(wrapped));
    expect_same(floating, want_sign);
  }
}

template <class T> AXLE_KERNEL auto extremes(ax::in<T> x) {
  return std::tuple{ax::min(x), ax::max(x), ax::argmin(x), ax::argmax(x)};
}

template <class T>
void expect_extremes(const host<T> &x, index_t lowest, index_t highest,
                     place at = place::current()) {
  auto [low, high, low_at, high_at] = ax::launch<extremes<T>>(x);
  expect_same(low, x[lowest], at);
  expect_same(high, x[highest], at);
  expect_same(low_at, lowest, at);
  expect_same(high_at, highest, at);
}

template <class T> void check_extremes(int64_t low, int64_t high) {
  for (index_t n : sizes(1)) {
    auto x = integers<T>(n, low, high);
    expect_extremes(x, std::min_element(x.begin(), x.end()) - x.begin(),
                    std::max_element(x.begin(), x.end()) - x.begin());
  }
}

// The ranges are narrow, for ties, and leave out 0, which padding would be.
TEST(extremes_of_int8) { check_extremes<std::int8_t>(-128, -1); }
TEST(extremes_of_float) { check_extremes<float>(1, 5000); }
TEST(extremes_of_uint64) { check_extremes<uint64_t>(-5000, -1); }

TEST(infinities_ties_and_nan) {
  expect_extremes<float>({-inf}, 0, 0);
  expect_extremes<float>({inf, inf}, 0, 0);
  expect_extremes<float>({2, 7, 2}, 0, 1);
  expect_extremes<float>({3, not_a_number, 1}, 1, 1);
  for (index_t n : some_sizes(1)) {
    expect_extremes(generate(n, [](index_t) { return -inf; }), 0, 0);
    auto x = uniform<float>(n, -1, 1);
    x[n - 1] = not_a_number;
    expect_extremes(x, n - 1, n - 1);
    x[n / 3] = not_a_number;
    expect_extremes(x, n / 3, n / 3);
  }
}

TEST(extremes_of_nothing_throw) {
  expect_error(ax::errc::empty, [] { ax::launch<extremes<float>>(host<float>(0)); });
}

AXLE_KERNEL auto truths(ax::in<bool> p) {
  return std::tuple{ax::any(p), ax::all(p), ax::count(p), ax::sum(p)};
}

TEST(any_all_and_count) {
  for (index_t n : sizes()) {
    // All alike, or all but the last.
    const bool most = random_bits() % 2 == 0, last = random_bits() % 2 == 0;
    auto p = generate(n, [&](index_t i) { return i == n - 1 ? last : most; });
    const index_t want = std::count(p.begin(), p.end(), true);
    auto [any, all, count, sum] = ax::launch<truths>(p);
    expect_same(any, want > 0);
    expect_same(all, want == n);
    expect_same(count, want);
    expect_same(sum, want);
  }
}

template <class T> AXLE_KERNEL auto moments(ax::in<T> x, std::size_t lost) {
  return std::tuple{ax::mean(x), ax::var(x), ax::stddev(x, ax::ddof{lost})};
}

template <class T, class Result> void check_moments(int64_t low, int64_t high, double tolerance) {
  for (index_t n : sizes(2)) {
    auto x = integers<T>(n, low, high);
    long double sum = 0, squares = 0;
    for (T value : x)
      sum += value;
    for (T value : x)
      squares += (value - sum / n) * (value - sum / n);
    auto got = ax::launch<moments<T>>(x, std::size_t{1});
    static_assert(std::is_same_v<decltype(got), std::tuple<Result, Result, Result>>);
    expect_near(std::get<0>(got), double(sum / n), tolerance);
    expect_near(std::get<1>(got), double(squares / n), tolerance);
    expect_near(std::get<2>(got), std::sqrt(double(squares / (n - 1))), tolerance);
  }
}

// Far from 0, where subtracting the squared mean from the mean square would leave no digits.
TEST(moments_of_float) { check_moments<float, float>(10000, 10020, 1e-3); }
TEST(moments_of_int) { check_moments<int, double>(2000000000, 2000000020, 1e-6); }
TEST(moments_near_zero) { check_moments<float, float>(-9, 9, 1e-5); }

TEST(moments_of_too_few) {
  auto [mean, var, deviation] = ax::launch<moments<float>>(host<float>(0), std::size_t{0});
  expect(std::isnan(mean) && std::isnan(var) && std::isnan(deviation));
  std::tie(mean, var, deviation) = ax::launch<moments<float>>(host<float>{5}, std::size_t{1});
  expect(mean == 5 && var == 0 && std::isnan(deviation));
}
