// A module that release 0.1 wrote still folds in the same order. Each digest is of the bits that it
// gave under that release's runtime.
// RUN: %on-sm90 execution-stored-order
// RUN: %on-sm75 AXLE_MAX_LAUNCH_MS=1 execution-stored-order
// RUN: %if gpu %{ %on-gpu execution-stored-order %}

#include "Axes.h"
#include "Chain.h"
#include "Surroundings.h"

#include <bit>

namespace {

ax::module stored() { return ax::module::load(data_path("stored-1-folds.axm")); }

struct pinned {
  const char *layout;
  shape s;
  bool is_transposed;
  std::uint32_t digest;
};

void expect_digest(const host<float> &got, std::uint32_t want, place at = place::current()) {
  std::uint32_t digest = 0;
  for (const float each : got)
    digest = digest * 0x01000193 + std::bit_cast<std::uint32_t>(each);
  expect_same(digest, want, at);
}

/// Lines of a shape, which lie along the rows or the columns of memory.
template <class T> struct lines {
  template <class F>
  lines(shape s, bool is_transposed, F element)
      : x{generate(s.rows * s.columns, element), is_transposed ? s.columns : s.rows,
          is_transposed ? s.rows : s.columns},
        given(upload(x)), results(x.rows, x.columns), is_transposed(is_transposed) {}

  const T &operator()(index_t i, index_t j) const { return is_transposed ? x(j, i) : x(i, j); }
  ax::view<T, 2> turned(ax::view<T, 2> whole) const {
    return is_transposed ? ax::transpose(whole) : whole;
  }

  matrix<T> x;
  ax::array<T, 2> given, results;
  bool is_transposed;
};

float random_float(index_t) { return static_cast<float>(random_bits() >> 40) * 0x1p-24f; }

/// Runs a kernel that gives a value for each element. `want` gets them line by line.
template <class F> void check_elements(const std::string &kernel, const pinned &each, F want) {
  lines<float> x(each.s, each.is_transposed, random_float);
  expect_entry(kernel + "_stage0_" + each.layout,
               [&] { stored().launch(kernel, x.turned(x.given), x.turned(x.results)); });
  const matrix<float> got = download(x.results);
  for (index_t i = 0; i < each.s.rows; ++i)
    for (index_t j = 0; j < each.s.columns; ++j)
      expect_near((each.is_transposed ? got(j, i) : got(i, j)) * each.s.columns,
                  want(x, i, j) * each.s.columns, 1e-4);
  expect_digest(got.elements, each.digest);
}

} // namespace

TEST(a_vector_of_floats) {
  const ax::module m = stored();
  const host<float> x = generate(300001, random_float);
  const auto given = upload(x);
  for (const index_t first : {0, 1}) {
    const std::string layout = first ? "strided" : "vector";
    float total = 0;
    ax::array<float> y(x.size() - first);
    expect_entry("total_stage0_" + layout,
                 [&] { total = m.launch<float>("total", given(slice{first})); });
    expect_entry("running_stage0_" + layout, [&] { m.launch("running", given(slice{first}), y); });
    double sum = 0;
    expect_each_near(y, y.size(), 1e-5, [&](index_t i) { return sum += x[first + i]; });
    expect_near(total, sum, 1e-5);
    expect_digest({total}, first ? 0x48126d29 : 0x48126d61);
    expect_digest(download(y), first ? 0xd245ad95 : 0xdf937c70);
  }
}

TEST(sums_of_lines) {
  for (const pinned &each : {pinned{"vector", {70, 1000}, false, 0x7db0a09a},
                             {"vector", {2, 70000}, false, 0x59586194},
                             {"strided", {3, 9001}, false, 0x0248b010},
                             {"short", {999, 37}, false, 0xeec2aade},
                             {"columns", {200, 3001}, true, 0x09396ef2},
                             {"long", {7, 9001}, true, 0xc71ffe1c},
                             {"strided", {301, 301}, true, 0x5265e361}}) {
    lines<float> x(each.s, each.is_transposed, random_float);
    ax::array<float> y(each.s.rows);
    expect_entry(std::string("row_totals_stage0_") + each.layout,
                 [&] { stored().launch("row_totals", x.turned(x.given), y); });
    expect_each_near(y, y.size(), 1e-5, [&](index_t i) {
      return fold(each.s.columns, 0.0, [&](index_t j) { return x(i, j); });
    });
    expect_digest(download(y), each.digest);
  }
}

TEST(scans_of_lines) {
  for (const pinned &each : {pinned{"vector", {70, 1000}, false, 0xddec871c},
                             {"strided", {2, 1001}, false, 0xb6ef42be},
                             {"short", {999, 37}, false, 0xe1fa88e0},
                             {"long", {2, 70001}, false, 0x1fd3baaf},
                             {"long", {40, 3001}, true, 0x896419fa}}) {
    double sum = 0;
    check_elements("running_rows", each, [&](const lines<float> &x, index_t i, index_t j) {
      return sum = (j ? sum : 0) + x(i, j);
    });
  }
}

TEST(two_phases) {
  for (const pinned &each : {pinned{"resident", {70, 1000}, false, 0xe01b8435},
                             {"vector", {2, 70000}, false, 0x8350cb08},
                             {"strided", {2, 70001}, false, 0x7a34652a},
                             {"strided", {40, 3001}, true, 0x153b7f80},
                             {"short", {999, 37}, false, 0x9c739fcb}}) {
    double peak = 0, total = 0;
    check_elements("shares", each, [&](const lines<float> &x, index_t i, index_t j) {
      auto larger = [](double a, double b) { return std::max(a, b); };
      if (j == 0) {
        peak = fold(each.s.columns, 0.0, [&](index_t k) { return x(i, k); }, larger);
        total = fold(each.s.columns, 0.0, [&](index_t k) { return peak - x(i, k); });
      }
      return (peak - x(i, j)) / total;
    });
  }
}

TEST(lines_that_share_an_operand) {
  const host<float> x = generate(4099, random_float), y = generate(515, random_float);
  ax::array<float> totals(x.size());
  expect_entry("distances_stage0_blocked", [&] { stored().launch("distances", x, y, totals); });
  expect_each_near(totals, x.size(), 1e-5, [&](index_t i) {
    return fold(y.size(), 0.0, [&](index_t j) { return std::abs(x[i] - y[j]); });
  });
  expect_digest(download(totals), 0x530b2930);
}

TEST(operators_that_do_not_commute) {
  const ax::module m = stored();
  const host<chain8> x = generate(100001, random_chain<chain8>);
  const auto given = upload(x);
  for (const index_t first : {0, 1})
    expect_entry(first ? "chained_stage0_strided" : "chained_stage0_vector", [&] {
      expect_same(m.launch<chain8>("chained", given(slice{first})),
                  fold(
                      x.size() - first, chain8{1, {0}}, [&](index_t i) { return x[first + i]; },
                      compose{}));
    });

  for (const pinned &each : {pinned{"vector", {2, 70000}, false, 0},
                             {"strided", {20, 5001}, false, 0},
                             {"short", {999, 37}, false, 0},
                             {"long", {40, 3001}, true, 0}}) {
    lines<chain8> rows(each.s, each.is_transposed, random_chain<chain8>);
    ax::array<chain8> y(each.s.rows);
    expect_entry(std::string("chained_rows_stage0_") + each.layout,
                 [&] { m.launch("chained_rows", rows.turned(rows.given), y); });
    expect_each(y, y.size(), [&](index_t i) {
      return fold(each.s.columns, chain8{1, {0}}, [&](index_t j) { return rows(i, j); }, compose{});
    });
  }
}

// Whole weights keep the sums exact, since atomics come in any order.
TEST(bins) {
  const ax::module m = stored();
  const index_t n = 100001;
  const host<float> weights = integers<float>(n, 0, 9);
  for (const index_t length : {50, 50000})
    for (const index_t first : {0, 1}) {
      const host<int> keys = integers<int>(n, 0, length - 1);
      const auto given = upload(keys);
      const std::string layout =
          (first ? "strided" : "vector") + std::string(length == 50 ? "_bins" : "");
      std::vector<int> counts(length);
      std::vector<float> sums(length);
      for (index_t i = first; i < n; ++i)
        ++counts[keys[i]], sums[keys[i]] += weights[i];

      const auto terms = upload(weights);
      ax::array<float> weighed(length);
      expect_entry("weigh_stage0_" + layout,
                   [&] { m.launch("weigh", given(slice{first}), terms(slice{first}), weighed); });
      expect(weighed.to_vector() == sums);
      ax::array<int> counted(length);
      expect_entry("weigh_and_total_stage0_" + layout, [&] {
        expect_same(
            m.launch<float>("weigh_and_total", given(slice{first}), terms(slice{first}), counted),
            fold(length, 0.0f, [&](index_t bin) { return sums[bin]; }));
      });
      expect(counted.to_vector() == counts);
    }
}
