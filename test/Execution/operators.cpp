// Reductions and scans with the user's operators and element types.
// RUN: %on-every-device execution-operators
// RUN: %on-every-device execution-operators-small-tiles --few-sizes

#include "Chain.h"

#include <algorithm>
#include <functional>

template <class T> AXLE_KERNEL T fold(ax::in<T> x, T init) {
  return ax::reduce(x, init, compose{});
}
template <class T> AXLE_KERNEL void prefixes(ax::in<T> x, ax::out<T> y) {
  y = ax::scan(x, compose{});
}

template <class T> void check_order(const std::vector<index_t> &lengths) {
  for (index_t n : lengths) {
    auto x = generate(n, random_chain<T>);
    const T init = random_chain<T>();
    T total = init;
    for (const T &value : x)
      total = compose{}(total, value);
    expect_same(ax::launch<fold<T>>(x, init), total);

    host<T> y(n);
    ax::launch<prefixes<T>>(x, y);
    expect_each(y, n, [&](index_t i) { return total = i == 0 ? x[0] : compose{}(total, x[i]); });
  }
}

TEST(order_with_3_bytes) { check_order<chain3>(sizes()); }
TEST(order_with_8_bytes) { check_order<chain8>(sizes()); }
TEST(order_with_12_bytes) { check_order<chain12>(sizes()); }
TEST(order_with_64_bytes) { check_order<chain64>(some_sizes()); }
TEST(order_with_256_bytes) { check_order<chain256>({0, 1, 33, 256, 2051}); }

AXLE_KERNEL auto before(ax::in<chain8> x, chain8 init) {
  return ax::exclusive_scan(x, init, compose{});
}
AXLE_KERNEL auto before_in_segment(ax::in<chain8> x, chain8 init, ax::in<bool> starts) {
  return ax::exclusive_scan(x, init, compose{}, ax::segments{starts});
}

TEST(exclusive_scans_use_init_once_for_each_segment) {
  for (index_t n : sizes()) {
    auto x = generate(n, random_chain<chain8>);
    auto starts = generate(n, [](index_t) { return random_bits() % 700 == 0; });
    const auto init = random_chain<chain8>();
    chain8 total = init;
    expect_each(ax::launch<before>(x, init), n,
                [&](index_t i) { return total = i == 0 ? init : compose{}(total, x[i - 1]); });
    expect_each(ax::launch<before_in_segment>(x, init, starts), n, [&](index_t i) {
      return total = i == 0 || starts[i] ? init : compose{}(total, x[i - 1]);
    });
  }
}

static int add_positive(int a, int b) {
  assert(a > 0 && b > 0);
  return a + b;
}

AXLE_KERNEL auto positive_totals(ax::in<int> x) {
  return std::pair{ax::scan(x, add_positive), ax::reduce(x, 1000, add_positive, ax::commutative)};
}

TEST(operators_never_see_padding) {
  for (index_t n : sizes()) {
    auto x = integers<int>(n, 1, 99);
    auto [running, last] = ax::launch<positive_totals>(x);
    int total = 0;
    expect_each(running, n, [&](index_t i) { return total += x[i]; });
    expect_same(last, total + 1000);
  }
}

struct interval {
  index_t first, end;
  bool operator==(const interval &) const = default;
};

AXLE_KERNEL interval join_all(index_t n) {
  auto join = [](interval a, interval b) {
    assert(a.end == b.first);
    return interval{a.first, b.end};
  };
  auto units = ax::map([](index_t i) { return interval{i, i + 1}; }, ax::iota(n));
  return ax::reduce(units, interval{-5, 0}, join);
}

TEST(operands_are_neighbours) {
  for (index_t n : sizes())
    expect_same(ax::launch<join_all>(n), interval{-5, n});
}

AXLE_KERNEL index_t best_position(ax::in<float> x) {
  return ax::reduce(ax::iota(x.size()), index_t{0},
                    [&](index_t a, index_t b) { return x(b) > x(a) ? b : a; });
}

TEST(an_operator_reads_a_table) {
  for (index_t n : sizes(1)) {
    auto x = integers<float>(n, 0, 5000);
    expect_same<index_t>(ax::launch<best_position>(x),
                         std::max_element(x.begin(), x.end()) - x.begin());
  }
}

struct bounds {
  float low, high;
};

AXLE_KERNEL auto accumulators(ax::in<float> x, ax::in<std::uint8_t> k, unsigned modulus) {
  auto widen = [](bounds a, bounds b) {
    return bounds{std::min(a.low, b.low), std::max(a.high, b.high)};
  };
  auto points = ax::map([](float value) { return bounds{value, value}; }, x);
  return std::tuple{ax::reduce(points, bounds{inf, -inf}, widen, ax::commutative),
                    ax::reduce(k, 0.5, std::plus<>{}),
                    ax::reduce(k, 1u, [=](unsigned a, unsigned b) { return (a + b) % modulus; })};
}

TEST(accumulator_types_and_captures) {
  for (index_t n : sizes()) {
    auto x = uniform<float>(n, 1, 2);
    auto k = integers<std::uint8_t>(n, 0, 255);
    bounds want{inf, -inf};
    unsigned total = 0;
    for (index_t i = 0; i < n; ++i) {
      want = {std::min(want.low, x[i]), std::max(want.high, x[i])};
      total += k[i];
    }
    auto [range, wide, rest] = ax::launch<accumulators>(x, k, 1009u);
    expect_same(range.low, want.low);
    expect_same(range.high, want.high);
    expect_same(wide, total + 0.5);
    expect_same(rest, (total + 1) % 1009);
  }
}
