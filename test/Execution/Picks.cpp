// Positions that come from the data, as subscripts and on the left of an assignment.
// RUN: %on-every-device execution-picks

#include "Axes.h"

#include <axle/numeric.h>

constexpr slice all{};

AXLE_KERNEL int pivot(ax::inout<int, 2> a, ax::out<int> column) {
  const index_t best = ax::argmax(a(all, 0));
  const ax::expr<int> old = a(best);
  a(best) = a(0);
  a(0) = old;
  a(best, -1) += 1000;
  column = ax::flip(a(all, best % a.extent(1)));
  return a(best - a.extent(0), 0);
}

TEST(rows_change_places) {
  for (const shape s : {shape{1, 2}, {7, 5}, {300, 132}}) {
    auto want = random_matrix<int>(s, 0, 99);
    const index_t best = s.rows / 2;
    want(best, 0) = 100;
    auto a = upload(want);
    ax::array<int> column(s.rows);
    const int first = ax::launch<pivot>(a, column);
    for (index_t j = 0; j < s.columns; ++j)
      std::swap(want(best, j), want(0, j));
    want(best, s.columns - 1) += 1000;
    expect_matrix(a, s, std::cref(want));
    expect_each(column, s.rows, [&](index_t i) { return want(s.rows - 1 - i, best % s.columns); });
    expect_same(first, want(best, 0));
  }
}

AXLE_KERNEL void mark(ax::in<int> at, ax::in<int, 2> rows, ax::inout<int, 2> y) {
  y(at(0), slice{1}) = rows(at(1))(slice{1});
  ax::scatter_add(y(at(1)), at, 10);
}

TEST(an_index_from_data_is_checked) {
  const matrix<int> rows{{1, 2, 3, 4, 5, 6}, 2, 3};
  auto y = upload(matrix<int>{host<int>(6), 2, 3});
  ax::launch<mark>(upload(host<int>{0, 1, 1}), upload(rows), y);
  expect_elements(download(y).elements, {0, 5, 6, 10, 20, 0});
  const std::string message = expect_error(ax::errc::index, [&] {
    ax::launch<mark>(upload(host<int>{2, 0}), upload(rows), y);
    download(y);
  });
  expect(message.find("index 2 is out of range for extent 2") != std::string::npos);
}

AXLE_KERNEL auto crossed(ax::inout<int, 2> a, ax::in<int> i, ax::in<long> j) {
  auto pairs = a(i, j);
  static_assert(std::is_same_v<decltype(pairs), ax::expr<int>>);
  auto grid = a(i(all, newaxis), j);
  a(i, j) = -pairs;
  return std::tuple{grid, a(-1, j)};
}

TEST(index_arrays_broadcast) {
  auto a = upload(matrix<int>{{1, 2, 3, 4, 5, 6}, 2, 3});
  const auto i = upload(host<int>{1, 0});
  const auto [grid, last] = ax::launch<crossed>(a, i, upload(host<long>{2, 1}));
  expect_elements(download(grid).elements, {6, 5, 3, 2});
  expect_elements(download(a).elements, {1, -2, 3, 4, 5, -6});
  expect_elements(last, {-6, 5});
  expect_error(ax::errc::index, [&] {
    download(std::get<0>(ax::launch<crossed>(a, i, upload(host<long>{0, -1}))));
  });
}

AXLE_KERNEL void masked(ax::inout<float, 2> y, ax::in<bool, 2> keep, ax::out<int, 2> z) {
  y[y < 0] = 0;
  y[y > 5] = y[y > 5] * -2;
  z[!keep] = 3;
}

TEST(stores_under_a_mask) {
  for (const shape s : {shape{0, 3}, {3, 5}, {40, 260}}) {
    const auto old = random_matrix<float>(s);
    const auto keep = random_matrix<bool>(s, 0, 1);
    const auto other = random_matrix<int>(s);
    auto y = upload(old);
    auto z = upload(other);
    ax::launch<masked>(y, upload(keep), z);
    expect_matrix(y, s, [&](index_t i, index_t j) {
      return old(i, j) > 5 ? old(i, j) * -2 : std::max(old(i, j), 0.0f);
    });
    expect_matrix(z, s, [&](index_t i, index_t j) { return keep(i, j) ? other(i, j) : 3; });
  }
}

AXLE_KERNEL void rearranged(ax::in<int> at, ax::inout<int, 2> y, ax::out<double> flags) {
  y[at] = y[ax::flip(at)] + 10;
  flags[at[at > 0]] = at[at > 0];
}

TEST(stores_at_indices) {
  auto y = upload(matrix<int>{{1, 2, 3, 4, 5, 6}, 3, 2});
  auto flags = upload(host<double>{9, 9, 9});
  ax::launch<rearranged>(upload(host<int>{2, 0}), y, flags);
  expect_elements(download(y).elements, {15, 16, 3, 4, 11, 12});
  expect_elements(flags, {9, 9, 2});
  expect_error(ax::errc::index, [&] {
    ax::launch<rearranged>(upload(host<int>{3}), y, flags);
    download(y);
  });
}

template <class T>
AXLE_KERNEL void bounds(ax::in<int> at, ax::in<T> x, ax::inout<T> low, ax::inout<T> high) {
  ax::scatter_min(low, at, x);
  ax::scatter_max(high, at, x);
}

template <class T> static void check_bounds() {
  for (const index_t bins : {1, 300}) {
    const auto at = integers<int>(2000, 0, bins - 1);
    const auto x = integers<T>(2000, -120, 120);
    auto least = integers<T>(bins, -50, 50), largest = integers<T>(bins, -50, 50);
    auto low = upload(least), high = upload(largest);
    ax::launch<bounds<T>>(upload(at), upload(x), low, high);
    for (index_t i = 0; i < x.size(); ++i) {
      least[at[i]] = std::min(least[at[i]], x[i]);
      largest[at[i]] = std::max(largest[at[i]], x[i]);
    }
    expect_elements(low, least);
    expect_elements(high, largest);
  }
}

TEST(scattered_extremes) {
  check_bounds<std::int8_t>();
  check_bounds<std::uint16_t>();
  check_bounds<int>();
  check_bounds<std::uint64_t>();
  check_bounds<float>();
  check_bounds<double>();
}

TEST(scattered_extremes_follow_minimum_and_maximum) {
  const float nan = not_a_number;
  const host<float> old{0.0f, -0.0f, -nan, nan, 1, 1, inf};
  auto low = upload(old), high = upload(old);
  ax::launch<bounds<float>>(upload(host<int>{0, 1, 2, 3, 4, 4, 4, 5, 5, 5, 6}),
                            upload(host<float>{-0.0f, 0.0f, 1, -1, -2, nan, 3, 3, -nan, -2, -inf}),
                            low, high);
  expect_elements(low, {-0.0f, -0.0f, nan, nan, nan, nan, -inf});
  expect_elements(high, {0.0f, 0.0f, nan, nan, nan, nan, inf});
}

AXLE_KERNEL auto weighed(ax::in<int> at, ax::in<float> x) {
  return std::pair{ax::bincount(at, 3, ax::weights{x}), ax::histogram(x, 2, 0, 4, ax::weights{at})};
}

TEST(weighted_bins) {
  const auto [by_index, by_value] =
      ax::launch<weighed>(upload(host<int>{2, 0, 2, 2}), upload(host<float>{0.5f, 1, 4, 9}));
  expect_elements(by_index, {1, 0, 13.5f});
  expect_elements(by_value, {2, 2});
  expect_error(ax::errc::shape,
               [] { ax::launch<weighed>(upload(host<int>{0}), ax::array<float>(2)); });
}
