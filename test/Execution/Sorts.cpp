// sort, argsort and sort_by_key, against std::stable_sort.
// RUN: %on-every-device execution-sorts
// RUN: %on-every-device execution-sorts-small-tiles

#include "Sorting.h"

template <class T> AXLE_KERNEL auto sorted(ax::in<T> x) { return ax::sort(x); }
template <class T> AXLE_KERNEL auto order(ax::in<T> x) { return ax::argsort(x); }

template <class T> static void check_sort(const host<T> &x) {
  const auto want = order_of(x, before);
  const host<T> got = download(ax::launch<sorted<T>>(x));
  expect_same(got.size(), x.size());
  for (index_t i = 0; i < x.size(); ++i)
    if (before(got[i], x[want[i]]) || after(got[i], x[want[i]]))
      fail("element " + show(i) + " of " + show(x.size()) + " is wrong", place::current());
}

template <class T> static void check_argsort(const host<T> &x) {
  const auto want = order_of(x, before);
  expect_each(ax::launch<order<T>>(x), x.size(), [&](index_t i) { return want[i]; });
}

TEST(every_tile_boundary) {
  for (const index_t n : sort_sizes()) {
    check_sort(any_bits<int>(n));
    check_argsort(integers<int>(n, -300, 300));
  }
}

TEST(equal_sorted_and_reversed_keys) {
  for (const index_t n : {100, 9001})
    for (const host<int> &x : patterns<int>(n)) {
      check_sort(x);
      check_argsort(x);
    }
}

template <class... Ts> static void check_types() {
  for (const index_t n : {77, 9001})
    (check_sort(any_bits<Ts>(n)), ...);
}

TEST(every_number_type) {
  check_types<std::int8_t, std::uint16_t, std::uint64_t, __int128, ax::half, ax::bfloat16, float,
              double>();
  check_sort(generate(9001, [](index_t) { return random_bits() % 2 == 0; }));
  for (const index_t n : {77, 9001}) {
    check_argsort(any_bits<ax::half>(n));
    check_argsort(any_bits<double>(n));
  }
}

TEST(zeros_infinities_and_nans) {
  for (const index_t n : {50, 9001}) {
    check_sort(special_floats(n));
    check_argsort(special_floats(n));
  }
  expect_elements(ax::launch<sorted<float>>(host<float>{not_a_number, 0.0f, inf, -0.0f, -inf}),
                  {-inf, -0.0f, 0.0f, inf, not_a_number});
}

AXLE_KERNEL auto falling(ax::in<float> keys) {
  const auto [own, places] =
      ax::sort_by_key(keys, ax::cast<int>(ax::iota(keys.size())), ax::descending);
  return std::tuple(own, places, ax::sort(keys, ax::descending));
}

TEST(descending_keeps_the_order_of_equal_keys) {
  for (const index_t n : {50, 13001}) {
    const auto x = special_floats(n);
    const auto want = order_of(x, after);
    const auto [keys, places, plain] = ax::launch<falling>(x);
    expect_each(keys, n, [&](index_t i) { return x[want[i]]; });
    expect_each(places, n, [&](index_t i) { return static_cast<int>(want[i]); });
    expect(std::ranges::is_sorted(download(plain), after));
  }
}

template <class K, class V> AXLE_KERNEL auto by_key(ax::in<K> keys, ax::in<V> values) {
  return ax::sort_by_key(keys, values);
}

template <class K, class V> static void check_by_key(const host<K> &x, const host<V> &values) {
  const auto want = order_of(x, std::less{});
  const auto [keys, moved] = ax::launch<by_key<K, V>>(x, values);
  expect_each(keys, x.size(), [&](index_t i) { return x[want[i]]; });
  expect_each(moved, x.size(), [&](index_t i) { return values[want[i]]; });
}

TEST(values_of_any_type_go_along) {
  for (const index_t n : {0, 90, 9001}) {
    check_by_key(any_bits<std::uint8_t>(n), any_bits<std::int8_t>(n));
    check_by_key(any_bits<short>(n), records(n));
    check_by_key(integers<std::int64_t>(n, -999, 999), any_bits<std::uint64_t>(n));
    check_by_key(integers<int>(n, -999, 999), bulkies(n));
    check_by_key(records(n), any_bits<short>(n));
  }
  expect_error(ax::errc::shape, [] { check_by_key(host<short>(3), records(2)); });
}

AXLE_KERNEL auto by_remainder(ax::in<int> x, int modulus) {
  auto less = [=](int a, int b) { return a % modulus < b % modulus; };
  return std::pair(ax::sort(x, less), ax::argsort(x, less, ax::descending));
}

TEST(a_comparator_with_captures) {
  for (const index_t n : sort_sizes()) {
    const auto x = integers<int>(n, 0, 99999);
    const auto up = order_of(x, [](int a, int b) { return a % 97 < b % 97; });
    const auto down = order_of(x, [](int a, int b) { return a % 97 > b % 97; });
    const auto [values, places] = ax::launch<by_remainder>(x, 97);
    expect_each(values, n, [&](index_t i) { return x[up[i]]; });
    expect_each(places, n, [&](index_t i) { return down[i]; });
  }
}

static constexpr auto lighter = [](const bulky &a, const bulky &b) { return a.weight < b.weight; };

AXLE_KERNEL auto by_weight(ax::in<bulky, 2> x) {
  return std::pair(ax::sort(x, lighter, axis<0>), ax::argsort(x, lighter, axis<0>));
}

TEST(structs_of_any_size) {
  for (const index_t n : {5, 4500}) {
    const auto x = records(n);
    const auto want = order_of(x, std::less{});
    expect_each(ax::launch<sorted<record>>(x), n, [&](index_t i) { return x[want[i]]; });

    const matrix<bulky> large{bulkies(2 * n), n, 2};
    const std::vector<index_t> orders[] = {order_of(line_of(large, 0, 0), lighter),
                                           order_of(line_of(large, 0, 1), lighter)};
    const auto [values, places] = ax::launch<by_weight>(upload(large));
    expect_matrix(values, {n, 2}, [&](index_t i, index_t j) { return large(orders[j][i], j); });
    expect_matrix(places, {n, 2}, [&](index_t i, index_t j) { return orders[j][i]; });
  }
}

AXLE_KERNEL auto at_random(ax::in<unsigned> x, unsigned mask, bool otherwise) {
  return ax::sort(x, [=](unsigned a, unsigned b) {
    return ((a * 2654435761U ^ b * 40503U) >> 9 & mask) != 0 || otherwise;
  });
}

TEST(a_comparator_that_is_no_order_gives_a_permutation) {
  for (const index_t n : {100, 2048, 20011})
    for (const auto &[mask, otherwise] : {std::pair(1U, false), {7U, false}, {0U, true}}) {
      auto x = any_bits<unsigned>(n);
      auto got = download(ax::launch<at_random>(x, mask, otherwise));
      std::ranges::sort(x);
      std::ranges::sort(got);
      expect_elements(got, x);
    }
}

template <int K> AXLE_KERNEL auto lines(ax::in<int, 2> x) {
  return std::pair(ax::sort(x * 2, axis<K>) + x, ax::argsort(x, axis<K>));
}

template <int K> static void check_lines(shape s) {
  const auto x = random_matrix<int>(s, -500, 500);
  const auto orders = orders_of_lines(x, K, before);
  const auto [values, places] = ax::launch<lines<K>>(upload(x));
  expect_matrix(values, s, [&](index_t i, index_t j) {
    return 2 * (K == 0 ? x(orders[j][i], j) : x(i, orders[i][j])) + x(i, j);
  });
  expect_matrix(places, s,
                [&](index_t i, index_t j) { return K == 0 ? orders[j][i] : orders[i][j]; });
}

TEST(lines_along_either_axis_with_maps_around) {
  for (const shape s : {shape{0, 5},
                        {5, 0},
                        {700, 1},
                        {301, 3},
                        {150, 16},
                        {33, 100},
                        {5, 1025},
                        {3, 4096},
                        {3, 9001}}) {
    check_lines<1>(s);
    check_lines<0>({s.columns, s.rows});
  }
}

AXLE_KERNEL void in_place(ax::inout<int> x) { x(slice{1}) = ax::sort(x(slice{1})); }
AXLE_KERNEL void into(ax::in<int> x, ax::out<int> y) { y = ax::sort(x); }
AXLE_KERNEL void backwards(ax::inout<int> x) { x = ax::flip(ax::sort(x, std::greater{})); }

TEST(a_sort_may_overwrite_its_input) {
  for (const index_t n : {60, 9001})
    for (host<int> &x : patterns<int>(n)) {
      auto tail = upload(x), whole = upload(x), flipped = upload(x);
      ax::launch<in_place>(tail);
      ax::launch<into>(whole, whole);
      ax::launch<backwards>(flipped);
      std::sort(x.begin() + 1, x.end());
      expect_elements(tail, x);
      std::ranges::sort(x);
      expect_elements(whole, x);
      expect_elements(flipped, x);
    }
}

template <class... Less>
AXLE_KERNEL void pairs_into(ax::in<int, 2> keys, ax::in<float, 2> values, ax::out<int, 2> sorted,
                            ax::out<float, 2> moved) {
  const auto both = ax::sort_by_key(keys, values, Less{}...);
  sorted = both.first;
  moved = both.second;
}

// Between its passes, a long sort keeps whole pairs in either output.
template <class... Less> static void check_pairs_in_outputs(shape s) {
  const auto x = random_matrix<int>({s.rows, s.columns + 1}, -2000000000, 2000000000);
  const auto y = random_matrix<float>({s.rows, s.columns + 1}, -999, 999);
  auto keys = upload(x);
  auto values = upload(y);
  const slice all{}, tail{1}, head{0, -1};
  ax::launch<pairs_into<Less...>>(upload(x)(all, tail), upload(y)(all, head), keys(all, tail),
                                  values(all, head));
  const auto orders = generate(s.rows, [&](index_t i) {
    return order_of(generate(s.columns, [&](index_t j) { return x(i, j + 1); }), before);
  });
  expect_matrix(keys, {s.rows, s.columns + 1},
                [&](index_t i, index_t j) { return x(i, j == 0 ? 0 : orders[i][j - 1] + 1); });
  expect_matrix(values, {s.rows, s.columns + 1},
                [&](index_t i, index_t j) { return y(i, j == s.columns ? j : orders[i][j]); });
}

TEST(pairs_stay_within_their_outputs) {
  for (const shape s : {shape{1, 8192}, {2, 8193}, {1, 20031}}) {
    check_pairs_in_outputs<>(s);
    check_pairs_in_outputs<std::less<>>(s);
  }
}

AXLE_KERNEL auto used_further(ax::in<int> x) {
  const auto ranks = ax::local<index_t>(x.size());
  ax::scatter(ranks, ax::argsort(x), ax::iota(x.size()));
  return std::tuple(ranks, ax::cumsum(ax::sort(x[x > 0])), ax::max(ax::diff(ax::sort(x))));
}

TEST(results_are_arrays_like_any_other) {
  const auto [ranks, sums, gap] = ax::launch<used_further>(host<int>{5, -9, 2, 5, 0});
  expect_elements(ranks, {3, 0, 2, 4, 1});
  expect_elements(sums, {2, 7, 12});
  expect_same(gap, 9);
}
