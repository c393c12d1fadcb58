// Kernels of several statements: they must act as if run one statement after another.
// RUN: %on-every-device execution-fusion
// RUN: %on-every-device execution-fusion-small-tiles --few-sizes

#include "Check.h"

#include <algorithm>

using std::int64_t;

static int64_t sum_of(const host<int> &x) {
  int64_t total = 0;
  for (int value : x)
    total += value;
  return total;
}

AXLE_KERNEL void exchange(ax::inout<int> x, ax::inout<int> y, ax::out<int> seen) {
  const ax::expr<int> old = x; // NOLINT(performance-unnecessary-copy-initialization)
  auto alias = x;              // NOLINT(performance-unnecessary-copy-initialization)
  x = y;
  y = old;
  seen = 1;
  seen = alias * 1000 + old;
}

TEST(an_expr_is_a_value_and_auto_names_memory) {
  for (index_t n : some_sizes()) {
    auto a = integers<int>(n, 0, 999), b = integers<int>(n, 0, 999);
    auto x = upload(a), y = upload(b);
    host<int> seen(n);
    ax::launch<exchange>(x, y, seen);
    expect_elements(x, b);
    expect_elements(y, a);
    expect_each(seen, n, [&](index_t i) { return b[i] * 1000 + a[i]; });
  }
}

AXLE_KERNEL auto before_and_after(ax::inout<int> x, ax::inout<int, 0> counter) {
  const int old = counter;
  counter = old + 1;
  const auto before = ax::sum(x);
  x += counter;
  return std::tuple{before, ax::sum(x), old};
}

TEST(reads_see_the_stores_before_them) {
  ax::array<int, 0> counter;
  int calls = 0;
  for (index_t n : sizes()) {
    auto x = integers<int>(n, 0, 999);
    const int64_t total = sum_of(x);
    auto [before, after, old] = ax::launch<before_and_after>(x, counter);
    expect_same(old, calls++);
    expect_same(before, total);
    expect_same(after, total + n * calls);
    expect_same(sum_of(x), after);
  }
}

AXLE_KERNEL void standardize(ax::inout<double> x) { x = (x - ax::mean(x)) / ax::stddev(x); }

TEST(a_map_in_place_uses_reductions) {
  for (index_t n : sizes(3)) {
    auto x = uniform<double>(n, 5, 9);
    long double total = 0, squares = 0;
    for (double value : x)
      total += value;
    for (double value : x)
      squares += (value - total / n) * (value - total / n);
    auto result = upload(x);
    ax::launch<standardize>(result);
    expect_each_near(result, n, 1e-12,
                     [&](index_t i) { return (x[i] - total / n) / std::sqrt(squares / n); });
  }
}

AXLE_KERNEL index_t three_rounds(ax::in<int> x) {
  auto gap = ax::max(x) - x;
  const int64_t typical = ax::sum(gap) / x.size();
  return ax::count(gap > (typical % 2 == 0 ? typical : typical / 2));
}

TEST(reductions_feed_reductions) {
  for (index_t n : sizes(1)) {
    auto x = integers<int>(n, 0, 99999);
    const int high = *std::max_element(x.begin(), x.end());
    const int64_t typical = (high * n - sum_of(x)) / n;
    const int64_t limit = typical % 2 == 0 ? typical : typical / 2;
    expect_same<index_t>(ax::launch<three_rounds>(x), std::count_if(x.begin(), x.end(), [&](int v) {
                           return high - v > limit;
                         }));
  }
}

AXLE_KERNEL int64_t two_lengths(ax::in<int> a, ax::in<int> b, ax::out<int64_t> y) {
  y = b + ax::sum(a);
  return ax::sum(a) - ax::sum(b);
}

TEST(arrays_of_unrelated_lengths) {
  for (index_t m : some_sizes()) {
    for (index_t n : {0, 7, 5000}) {
      auto a = integers<int>(m, 0, 99), b = integers<int>(n, 0, 99);
      host<int64_t> y(n);
      const int64_t total = sum_of(a);
      expect_same(ax::launch<two_lengths>(a, b, y), total - sum_of(b));
      expect_each(y, n, [&](index_t i) { return b[i] + total; });
    }
  }
}

AXLE_KERNEL auto drawdown(ax::in<float> x, ax::out<float> drops) {
  auto price = 2 * x;
  auto drop = ax::cummax(price) - price;
  drops = drop;
  return std::tuple{ax::max(drop), ax::argmax(drop), ax::count(x > 9)};
}

TEST(maps_and_reductions_around_a_scan) {
  for (index_t n : sizes(1)) {
    auto x = generate(n, [](index_t i) { return float((i >> 4) + random_bits() % 999); });
    host<float> drops(n);
    auto [worst, worst_at, count] = ax::launch<drawdown>(x, drops);
    float peak = 0;
    expect_each(drops, n, [&](index_t i) { return 2 * ((peak = std::max(peak, x[i])) - x[i]); });
    expect_same<index_t>(worst_at, std::max_element(drops.begin(), drops.end()) - drops.begin());
    expect_same(worst, drops[worst_at]);
    expect_same<index_t>(count, std::count_if(x.begin(), x.end(), [](float v) { return v > 9; }));
  }
}

AXLE_KERNEL void scan_twice(ax::inout<int64_t> x) {
  x = ax::cumsum(x);
  x = ax::cumsum(x) - ax::cummax(x);
}

TEST(scans_of_scans_in_place) {
  for (index_t n : sizes()) {
    auto x = integers<int64_t>(n, -99, 99);
    auto result = upload(x);
    ax::launch<scan_twice>(result);
    int64_t once = 0, twice = 0, peak = INT64_MIN;
    expect_each(result, n, [&](index_t i) {
      once += x[i];
      twice += once;
      peak = std::max(peak, once);
      return twice - peak;
    });
  }
}

AXLE_KERNEL auto remaining(ax::in<int> x) {
  auto running = ax::cumsum(x - ax::min(x));
  return ax::max(running) - running;
}

TEST(a_scan_between_reductions) {
  for (index_t n : sizes(1)) {
    auto x = integers<int>(n, 5, 999);
    const int low = *std::min_element(x.begin(), x.end());
    int64_t rest = sum_of(x) - low * n;
    expect_each(ax::launch<remaining>(x), n, [&](index_t i) { return rest -= x[i] - low; });
  }
}
