// Gathers, scatters, histograms and selections. It is built with --check-bounds.
// RUN: %on-every-device execution-indexed

#include "Check.h"

#include <algorithm>
#include <complex>
#include <functional>

using ax::slice;

/// The action must throw an index error that names this line of this file.
template <class F> static void expect_fault(int line, F action, place at = place::current()) {
  const std::string message = expect_error(ax::errc::index, action, at);
  if (message.find("indexed.cpp:" + std::to_string(line)) == std::string::npos)
    fail("the wrong line: " + message, at);
}

template <class T> static std::vector<T> positives(const host<T> &x) {
  std::vector<T> kept;
  std::ranges::copy_if(x, std::back_inserter(kept), [](T value) { return value > 0; });
  return kept;
}

constexpr int take_line = __LINE__ + 1;
AXLE_KERNEL void take(ax::in<int> x, ax::in<int> at, ax::out<int> y) { y = x[at]; }

TEST(gather) {
  const auto x = integers<int>(1000, -99, 99);
  for (index_t n : some_sizes()) {
    const auto at = integers<int>(n, 0, 999);
    host<int> y(n);
    ax::launch<take>(x, at, y);
    expect_each(y, n, [&](index_t i) { return x[at[i]]; });
  }
  host<int> none(0), one(1);
  ax::launch<take>(none, none, none);
  for (int bad : {-1, 1000})
    expect_fault(take_line, [&] { ax::launch<take>(x, host<int>{bad}, one); });
  expect_fault(take_line, [&] { ax::launch<take>(none, host<int>{0}, one); });
}

constexpr int look_up_line = __LINE__ + 2;
AXLE_KERNEL void look_up(ax::in<int> table, ax::in<int> at, ax::out<int> y) {
  y = ax::map([&](int i) { return table(i); }, at) + table(-1);
}

TEST(checked_table) {
  const host<int> table{5, 6, 7};
  host<int> y(2);
  ax::launch<look_up>(table, host<int>{2, 0}, y);
  expect_elements(y, {14, 12});
  for (int bad : {-1, 3})
    expect_fault(look_up_line, [&] { ax::launch<look_up>(table, host<int>{0, bad}, y); });
}

constexpr int spread_line = __LINE__ + 2;
AXLE_KERNEL void spread(ax::in<index_t> at, ax::in<int> x, ax::out<int> y) {
  ax::scatter(y(slice{1, -1}), at, x);
}

TEST(scatter) {
  for (index_t n : some_sizes()) {
    const auto x = integers<int>(n, 1, 99);
    host<int> y(n + 2);
    ax::launch<spread>(generate(n, [&](index_t i) { return n - 1 - i; }), x, y);
    expect_each(y, n + 2, [&](index_t i) { return i == 0 || i > n ? 0 : x[n - i]; });
  }
  ax::array<int> y(4);
  expect_fault(spread_line, [&] {
    ax::launch<spread>(host<index_t>{-1, 2}, host<int>{7, 8}, y);
    download(y);
  });
  expect_elements(y, {0, 0, 0, 0});
}

AXLE_KERNEL void add_rows(ax::in<int> to, ax::in<int> from, ax::in<float, 2> x,
                          ax::inout<float, 2> y) {
  ax::scatter_add(y, to, x[from]);
}

TEST(rows) {
  constexpr index_t n = 3001, rows = 7, width = 3;
  const auto to = integers<int>(n, 0, rows - 1), from = integers<int>(n, 0, rows - 1);
  const auto x = integers<float>(rows * width, 0, 9);
  host<float> y(rows * width), want(rows * width);
  ax::launch<add_rows>(to, from, ax::host_view<const float, 2>(x.data(), {rows, width}),
                       ax::host_view<float, 2>(y.data(), {rows, width}));
  for (index_t i = 0; i < n * width; ++i)
    want[to[i / width] * width + i % width] += x[from[i / width] * width + i % width];
  expect_elements(y, want);
}

template <class T> AXLE_KERNEL void add_to_odd(ax::in<int> at, ax::in<T> x, ax::inout<T> y) {
  ax::scatter_add(y(slice{.start = 1, .step = 2}), at, x);
}

/// The exact sums, which start at 1, must be rounded or wrapped once.
template <class T> static void check_sums(int bins, T unit = 1) {
  constexpr index_t n = 20001;
  const auto at = integers<int>(n, 0, bins - 1), counts = integers<int>(n, 0, 9);
  auto times = [&](int count) { return static_cast<T>(unit * static_cast<T>(count)); };
  std::vector<int> want(2 * index_t{bins}, 1);
  for (index_t i = 0; i < n; ++i)
    want[2 * at[i] + 1] += counts[i];
  std::vector<T> y(want.size(), unit);
  ax::launch<add_to_odd<T>>(at, generate(n, [&](index_t i) { return times(counts[i]); }), y);
  expect(std::ranges::equal(y, want, {}, {}, times));
}

TEST(scatter_add_of_every_number) {
  for (int bins : {3, 10007}) {
    check_sums<std::int8_t>(bins);
    check_sums<std::uint16_t>(bins);
    check_sums<ax::half>(bins);
    check_sums<ax::bfloat16>(bins);
    check_sums<std::complex<float>>(bins, {1, -2});
    check_sums<std::complex<double>>(bins, {0, 3});
  }
}

AXLE_KERNEL void count_in_rows(ax::in<int> at, ax::inout<ax::half, 2> y, ax::out<float, 0> total) {
  ax::scatter_add(y(slice{}, ax::newaxis), at, 1);
  ax::scatter_add(y(slice{}, 0), at[at > 0], y(0, 1));
  total = ax::sum(y);
}

TEST(narrow_scatter_add_keeps_statement_order) {
  ax::array<ax::half, 2> y(2, 2);
  ax::array<float, 0> total;
  ax::launch<count_in_rows>(host<int>{0, 1, 0, 1, 1}, y, total);
  expect(y.to_vector() == std::vector<ax::half>{2, 2, 9, 3});
  expect_same(total.item(), 16.0f);
}

constexpr int tally_line = __LINE__ + 1;
AXLE_KERNEL void tally(ax::in<int> x, ax::out<index_t> y) { y = ax::bincount(x, y.size()); }

TEST(bincount) {
  for (auto [n, bins, low, high] : {std::tuple{0, 3, 0, 2},
                                    {40001, 256, 0, 255},
                                    {40001, 256, 17, 17},
                                    {20001, 1000000, 0, 999999}}) {
    const auto x = integers<int>(n, low, high);
    host<index_t> y(bins), want(bins);
    ax::launch<tally>(x, y);
    for (int bin : x)
      ++want[bin];
    expect_elements(y, want);
  }
  host<index_t> y(3);
  for (int bad : {-1, 3})
    expect_fault(tally_line, [&] { ax::launch<tally>(host<int>{0, bad}, y); });
}

AXLE_KERNEL ax::expr<index_t> bin(ax::in<float> x, int bins, double low, double high) {
  return ax::histogram(x, bins, low, high);
}

TEST(histogram) {
  expect_elements(ax::launch<bin>(host<float>{0, 1, 2, 4, -1, 5, inf, not_a_number}, 4, 0, 4),
                  {1, 1, 1, 1});
  // Each edge belongs to the bin above it, and the float before it to the bin below.
  constexpr int bins = 1000;
  const auto x = generate(2 * index_t{bins}, [](index_t i) {
    const index_t index = (i + 1) / 2;
    const auto edge = static_cast<float>(0.1 + static_cast<double>(index) * ((0.8 - 0.1) / bins));
    return i % 2 ? std::nextafter(edge, 0.0f) : edge;
  });
  expect_each(ax::launch<bin>(x, bins, 0.1, 0.8), bins, [](index_t) { return index_t{2}; });
  expect_error(ax::errc::argument, [&] { download(ax::launch<bin>(x, 4, 1, 0)); });
}

constexpr int keep_line = __LINE__ + 1;
AXLE_KERNEL index_t keep(ax::in<int> x, ax::out<int> y) { return ax::copy_if(y, x, x > 0); }
AXLE_KERNEL index_t keep_backwards(ax::inout<int> x) { return ax::copy_if(ax::flip(x), x, x > 0); }

TEST(copy_if) {
  for (index_t n : sizes()) {
    auto x = integers<int>(n, -9, 9);
    const auto want = positives(x);
    const auto count = std::ssize(want);
    host<int> y(n);
    expect_same(ax::launch<keep>(x, y), index_t{count});
    expect_each(y, n, [&](index_t i) { return i < count ? want[i] : 0; });
    expect_same(ax::launch<keep_backwards>(x), index_t{count});
    expect(std::equal(want.rbegin(), want.rend(), x.end() - count));
  }
  ax::array<int> y(3);
  expect_fault(keep_line, [&] { ax::launch<keep>(host<int>{1, 2, 3}, y(slice{0, 2})); });
  expect_same(download(y)[2], 0);
}

// The first takes its counts from its scans. The second counts another mask, and the third writes
// its count over what other blocks may still read.
AXLE_KERNEL auto split(ax::in<int> x, ax::out<int> high, ax::out<int> low) {
  return std::pair(ax::copy_if(high, x, x > 0), ax::copy_if(low, x, x < -3));
}
AXLE_KERNEL auto keep_and_count(ax::in<int> x, ax::out<int> y) {
  return std::pair(ax::copy_if(y, x, x > 0), ax::count(x > 5));
}
AXLE_KERNEL void keep_shifted(ax::in<index_t> x, ax::out<index_t> y, ax::inout<index_t, 0> shift) {
  shift = ax::copy_if(y, x + shift, x > 0);
}

TEST(the_counts_of_filters) {
  for (index_t n : some_sizes()) {
    const auto x = integers<int>(n, -9, 9);
    auto above = [&](int bound) {
      return std::ranges::count_if(x, [=](int v) { return v > bound; });
    };
    ax::array<int> y(n), z(n);
    expect(ax::launch<split>(x, y, z) == std::pair<index_t, index_t>(above(0), n - above(-4)));
    expect(ax::launch<keep_and_count>(x, y) == std::pair<index_t, index_t>(above(0), above(5)));

    const auto want = positives(x);
    ax::array<index_t> shifted(n), shift(host<index_t>{100});
    ax::launch<keep_shifted>(generate(n, [&](index_t i) { return index_t{x[i]}; }), shifted,
                             shift(0));
    expect_same(shift(0).item(), index_t{above(0)});
    expect_each(shifted, n,
                [&](index_t i) { return index_t{i < std::ssize(want) ? want[i] + 100 : 0}; });
  }
}

AXLE_KERNEL auto selected(ax::in<int> x) {
  auto kept = x[x > 0];
  auto odd = kept[kept % 2 == 1];
  return std::tuple(ax::cumsum(kept + x[x > 0]), ax::sum(odd), odd);
}

TEST(selections_are_mapped_folded_and_returned) {
  for (index_t n : some_sizes()) {
    const auto x = integers<int>(n, -9, 9);
    auto want = positives(x);
    const auto [running, total, odd] = ax::launch<selected>(x);
    index_t sum = 0;
    expect_each(running, std::ssize(want), [&](index_t i) { return sum += index_t{2} * want[i]; });
    std::erase_if(want, [](int value) { return value % 2 == 0; });
    sum = 0;
    expect_each(odd, std::ssize(want), [&](index_t i) { return sum += want[i], want[i]; });
    expect_same(total, sum);
  }
}

AXLE_KERNEL auto best_valid(ax::in<int, 2> at, ax::in<double> score) {
  auto valid = score[at[at >= 0]];
  return std::tuple(ax::argmax(valid), ax::mean(valid), valid.size());
}

TEST(what_is_not_selected_is_not_used) {
  auto launch = [](const host<int> &at) {
    return ax::launch<best_valid>(ax::host_view<const int, 2>(at.data(), {2, 2}),
                                  host<double>{9, 1, 5});
  };
  expect(launch({-1, 1, -7, 2}) == std::tuple(1, 3.0, 2));
  expect_error(ax::errc::empty, [&] { launch({-1, -1, -1, -1}); });
}

struct Last {
  short value;
  double total;
};

AXLE_KERNEL auto user_operators(ax::in<int> x) {
  auto kept = x[x > 0];
  auto parts = ax::map([](int v) { return Last{static_cast<short>(v), v * 0.5}; }, kept);
  auto merge = [](Last a, Last b) { return Last{b.value, a.total + b.total}; };
  return std::tuple(ax::reduce(parts, Last{}, merge), ax::exclusive_scan(kept, 10, std::plus{}),
                    ax::bincount(kept, 4));
}

TEST(operators_see_selected_elements_in_order) {
  const auto [last, before, counts] = ax::launch<user_operators>(host<int>{-1, 3, 0, 1, 2, -5});
  expect(last.value == 2 && last.total == 3);
  expect_elements(before, {10, 13, 14});
  expect_elements(counts, {0, 1, 1, 1});
}
