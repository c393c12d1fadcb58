// The arrays of shapes.h that are made of pieces.
// RUN: %on-every-device execution-pieces

#include "Axes.h"

#include <axle/shapes.h>

#include <cassert>

constexpr slice all{};

AXLE_KERNEL auto sources(int n) {
  return std::tuple{ax::zeros<int>(n) - ax::ones<short>(n), ax::eye<float>(n),
                    ax::tabulate([](index_t i, index_t j) { return 10 * i + j; }, 2, n)};
}

AXLE_KERNEL auto range(index_t start, index_t stop, index_t step) {
  return ax::iota(start, stop, step);
}

TEST(arrays_from_nothing) {
  const auto [filled, identity, table] = ax::launch<sources>(5);
  expect_each(filled, 5, [](index_t) { return -1; });
  expect_matrix(identity, {5, 5}, [](index_t i, index_t j) { return i == j ? 1.0f : 0.0f; });
  expect_matrix(table, {2, 5}, [](index_t i, index_t j) { return 10 * i + j; });

  expect_elements(ax::launch<range>(-3, 4, 3), {-3, 0, 3});
  expect_elements(ax::launch<range>(5, -1, -2), {5, 3, 1});
  expect_elements(ax::launch<range>(INT64_MIN, INT64_MAX, INT64_MAX),
                  {INT64_MIN, -1, INT64_MAX - 1});
  expect(ax::launch<range>(4, 4, 1).size() + ax::launch<range>(1, 4, -1).size() == 0);
  expect_error(ax::errc::index, [] { ax::launch<range>(0, 4, 0); });
  expect_error(ax::errc::shape, [] { ax::launch<range>(INT64_MIN, INT64_MAX, 1); });
}

template <class T> AXLE_KERNEL auto chained(ax::in<T> a, ax::in<T> b) {
  return ax::concat(a, T{5}, ax::flip(b), b);
}

template <class T> static void check_chained() {
  for (const index_t n : {0, 1, 16, 1001})
    for (const index_t m : {0, 3, 2047}) {
      const auto a = integers<T>(n, 10, 99), b = integers<T>(m, 10, 99);
      expect_each(ax::launch<chained<T>>(upload(a), upload(b)), n + 1 + 2 * m, [&](index_t i) {
        return i < n ? a[i] : i == n ? T{5} : i <= n + m ? b[n + m - i] : b[i - n - m - 1];
      });
    }
}

TEST(concat_of_bytes) { check_chained<std::uint8_t>(); }
TEST(concat_of_floats) { check_chained<float>(); }

AXLE_KERNEL auto blocks(ax::in<int, 2> a, ax::in<int, 2> b, ax::in<double, 2> c) {
  auto whole = ax::concat(ax::concat(a, b + 1, axis<-1>), c);
  return std::pair{whole, ax::sum(whole, axis<0>)};
}

TEST(concat_nests_promotes_and_feeds_a_fold) {
  for (const shape s : {shape{3, 8}, {0, 4}, {70, 0}, {70, 129}}) {
    const auto a = random_matrix<int>(s), b = random_matrix<int>({s.rows, 4});
    const auto c = random_matrix<double>({2, s.columns + 4});
    const auto [whole, sums] = ax::launch<blocks>(upload(a), upload(b), upload(c));
    auto at = [&](index_t i, index_t j) -> double {
      return i >= s.rows ? c(i - s.rows, j) : j < s.columns ? a(i, j) : b(i, j - s.columns) + 1;
    };
    expect_matrix(whole, {s.rows + 2, s.columns + 4}, at);
    expect_each(sums, s.columns + 4, [&](index_t j) {
      return fold(s.rows + 2, 0.0, [&](index_t i) { return at(i, j); });
    });
  }
  expect_error(ax::errc::shape, [] {
    ax::launch<blocks>(ax::array<int, 2>(2, 2), ax::array<int, 2>(3, 2),
                       ax::array<double, 2>(1, 4));
  });
}

AXLE_KERNEL auto looked_up(ax::in<int> table, ax::in<int> at) {
  auto positive = [](int value) {
    assert(value > 0);
    return value;
  };
  return ax::concat(-1, ax::map(positive, table)[at - 5], -2);
}

TEST(a_part_is_computed_only_where_it_lies) {
  const host<int> table{4, 5, 6};
  expect_elements(ax::launch<looked_up>(upload(table), upload(host<int>{7, 5})), {-1, 6, 4, -2});
  expect_elements(ax::launch<looked_up>(upload(table), ax::array<int>(0)), {-1, -2});
  expect_error(ax::errc::index,
               [&] { download(ax::launch<looked_up>(upload(table), upload(host<int>{8}))); });
}

AXLE_KERNEL auto stacked(ax::in<float> x, ax::in<int> y, ax::in<int> which) {
  auto rows = ax::stack(x, y, 1.5);
  return std::tuple{rows, ax::stack(x, y, x * y, axis<1>), rows[which],
                    ax::stack(ax::sum(x), x(0))};
}

TEST(stack_on_any_axis) {
  for (const index_t n : {1, 1000}) {
    const auto x = integers<float>(n, 1, 9);
    const auto y = integers<int>(n, 1, 9);
    const auto [rows, columns, chosen, pair] =
        ax::launch<stacked>(upload(x), upload(y), upload(host<int>{2, 0}));
    auto row = [&](index_t i, index_t j) {
      return i == 0 ? x[j] : i == 1 ? static_cast<float>(y[j]) : 1.5f;
    };
    expect_matrix(rows, {3, n}, row);
    expect_matrix(columns, {n, 3},
                  [&](index_t i, index_t j) { return j < 2 ? row(j, i) : row(0, i) * row(1, i); });
    expect_matrix(chosen, {2, n}, [&](index_t i, index_t j) { return row(2 - 2 * i, j); });
    expect_elements(pair, {fold(n, 0.0f, [&](index_t i) { return x[i]; }), x[0]});
  }
}

AXLE_KERNEL auto copies(ax::in<int, 2> x, int count) {
  return std::tuple{ax::repeat(x, count), ax::repeat(x, count, axis<1>), ax::tile(x, 2, count),
                    ax::tile(x(0), count, 1),
                    ax::broadcast_to(x(all, 0, newaxis), x.extent(0), count)};
}

TEST(repeat_tile_and_broadcast) {
  for (const shape s : {shape{1, 1}, {5, 132}})
    for (const int k : {0, 1, 4}) {
      const auto x = random_matrix<int>(s);
      const auto [down, across, tiled, rows, columns] = ax::launch<copies>(upload(x), k);
      expect_matrix(down, {s.rows * k, s.columns},
                    [&](index_t i, index_t j) { return x(i / k, j); });
      expect_matrix(across, {s.rows, s.columns * k},
                    [&](index_t i, index_t j) { return x(i, j / k); });
      expect_matrix(tiled, {2 * s.rows, k * s.columns},
                    [&](index_t i, index_t j) { return x(i % s.rows, j % s.columns); });
      expect_matrix(rows, {k, s.columns}, [&](index_t, index_t j) { return x(0, j); });
      expect_matrix(columns, {s.rows, k}, [&](index_t i, index_t) { return x(i, 0); });
    }
  expect_error(ax::errc::shape, [] { ax::launch<copies>(ax::array<int, 2>(2, 2), -1); });
}

AXLE_KERNEL auto moving_sums(ax::inout<int, 2> x, int length) {
  auto runs = ax::windows(x, length, axis<0>);
  x = 0;
  return ax::sum(runs, axis<2>);
}

TEST(windows_of_any_length_are_a_value) {
  const auto x = random_matrix<int>({40, 33});
  for (const int k : {0, 1, 7, 40}) {
    auto given = upload(x);
    expect_matrix(ax::launch<moving_sums>(given, k), {41 - k, 33}, [&](index_t i, index_t j) {
      return fold(k, 0L, [&](index_t step) { return x(i + step, j); });
    });
  }
  auto given = upload(x);
  expect(expect_error(ax::errc::shape, [&] {
           ax::launch<moving_sums>(given, 41);
         }).find("a window of 41 does not fit an extent of 40 at ") != std::string::npos);
}

AXLE_KERNEL auto bands(ax::inout<int, 2> x, int k) {
  ax::diagonal(x, k) += 100;
  return std::tuple{ax::diagonal(x, k), ax::tril(x, k), ax::triu(x, k)};
}

TEST(diagonals_and_triangles) {
  for (const shape s : {shape{4, 7}, {70, 3}, {0, 2}})
    for (const int k : {-100, -2, 0, 1, 6, 7}) {
      const auto x = random_matrix<int>(s, 1, 9);
      auto given = upload(x);
      const auto [line, lower, upper] = ax::launch<bands>(given, k);
      auto now = [&](index_t i, index_t j) { return x(i, j) + (j - i == k ? 100 : 0); };
      const index_t row = std::max(-k, 0), column = std::max(k, 0);
      expect_each(line, std::max(std::min(s.rows - row, s.columns - column), 0L),
                  [&](index_t i) { return now(row + i, column + i); });
      expect_matrix(lower, s, [&](index_t i, index_t j) { return j - i <= k ? now(i, j) : 0; });
      expect_matrix(upper, s, [&](index_t i, index_t j) { return j - i >= k ? now(i, j) : 0; });
    }
}

AXLE_KERNEL auto taken(ax::in<int, 2> x, ax::in<int> at) {
  return std::tuple{ax::take(x, at), ax::take(x, at, axis<1>),
                    ax::take_along_axis(x, ax::argmax(x, axis<1>, keepdims)), ax::nonzero(x - 1)};
}

TEST(take_and_nonzero) {
  const matrix<int> x{{1, 8, 1, 5, 1, 3}, 2, 3};
  const auto [flat, columns, largest, positions] =
      ax::launch<taken>(upload(x), upload(host<int>{2, 1, 1}));
  expect_elements(flat, {1, 8, 8});
  expect_elements(download(columns).elements, {1, 8, 8, 3, 1, 1});
  expect_matrix(largest, {2, 1}, [](index_t i, index_t) { return i == 0 ? 8 : 5; });
  expect_elements(positions, {1, 3, 5});
  expect_error(ax::errc::index, [&] { ax::launch<taken>(upload(x), upload(host<int>{3})); });
}

AXLE_KERNEL auto worked_on(ax::in<int> x, ax::in<int> at) {
  auto copy = ax::local<long>(x);
  auto totals = ax::local<long, 2>(2, x.size());
  const ax::expr<long> before = copy;
  copy(slice{.step = 2}) *= -1;
  ax::scatter_add(totals(1), at, 1);
  totals(0) = ax::cumsum(copy);
  return std::tuple{totals, copy, before, totals};
}

TEST(local_arrays_name_memory) {
  const auto [totals, copy, before, again] =
      ax::launch<worked_on>(upload(host<int>{1, 2, 3}), upload(host<int>{2, 0, 2}));
  expect_elements(download(totals).elements, {-1, 1, -2, 1, 0, 2});
  expect_elements(download(again).elements, {-1, 1, -2, 1, 0, 2});
  expect_elements(copy, {-1, 2, -3});
  expect_elements(before, {1, 2, 3});
  expect(totals.data() != again.data());
}
