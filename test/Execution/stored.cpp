// A module that release 0.1 wrote, on every layout and with every word that its code is given.
// RUN: %on-sm90 execution-stored
// RUN: %on-sm75 AXLE_MAX_LAUNCH_MS=1 execution-stored
// RUN: %if gpu %{ %on-gpu execution-stored %}

#include "Axes.h"
#include "Surroundings.h"

namespace {

ax::module stored() { return ax::module::load(data_path("stored-1.axm")); }

} // namespace

TEST(maps) {
  const ax::module m = stored();
  const shape s{100, 100};
  const auto x = random_matrix<int>(s);
  const auto given = upload(x);
  ax::array<int, 2> y(s.rows, s.columns);
  expect_entry("add_stage0_vector", [&] { m.launch("add", 1, given, y); });
  expect_entry("add_stage0_tiled", [&] { m.launch("add", 20, ax::transpose(given), y); });
  expect_entry("add_stage0_strided",
               [&] { m.launch("add", 400, given(slice{}, slice{.step = -1}), y); });
  expect_matrix(y, s,
                [&](index_t i, index_t j) { return x(i, j) + 20 * x(j, i) + 400 * x(i, 99 - j); });
}

TEST(a_stencil) {
  const auto x = random_matrix<int>({41, 2311});
  ax::array<int, 2> y(40, 2310);
  expect_entry("slopes_stage0_strided", [&] { stored().launch("slopes", upload(x), y); });
  expect_matrix(y, {40, 2310}, [&](index_t i, index_t j) { return x(i + 1, j) - x(i, j + 1); });
}

TEST(a_reduction_a_scan_and_bins) {
  const ax::module m = stored();
  const index_t n = 300001, most = 7;
  const auto x = integers<int>(n, 0, most);
  const auto given = upload(x);
  // From the second element on, vectors are not aligned.
  for (const index_t first : {0, 1}) {
    const auto part = given(slice{first});
    const std::string layout = first ? "strided" : "vector";
    expect_entry("total_stage0_" + layout, [&] {
      expect_same(m.launch<long>("total", part),
                  fold(n - first, 0L, [&](index_t i) { return x[first + i]; }));
    });

    std::vector<int> kept;
    std::copy_if(x.begin() + first, x.end(), std::back_inserter(kept), [](int v) { return v > 0; });
    expect_entry("positive_stage0_" + layout, [&] {
      expect_each(m.launch<ax::array<int>>("positive", part), std::ssize(kept),
                  [&](index_t i) { return kept[i]; });
    });

    ax::array<int> bins(most + 1);
    expect_entry("tally_stage0_" + layout + "_bins", [&] { m.launch("tally", part, bins); });
    expect_each(bins, most + 1, [&](index_t bin) {
      return static_cast<int>(std::count(x.begin() + first, x.end(), bin));
    });
  }
}

TEST(rows_and_columns) {
  const ax::module m = stored();
  const struct {
    shape s;
    std::string of_rows, of_columns;
  } cases[] = {{{77, 100}, "resident", "long"},
               {{999, 5}, "short", "long"},
               {{3001, 32}, "resident", "long"},
               {{2, 70000}, "vector", "short"},
               {{2, 70001}, "strided", "short"}};
  for (const auto &each : cases) {
    const shape s = each.s;
    const auto x = random_matrix<int>(s, -99999, 99999);
    ax::array<int, 2> y(s.rows, s.columns);
    expect_entry("gaps_stage0_" + each.of_rows, [&] { m.launch("gaps", upload(x), y); });
    int peak = 0;
    expect_matrix(y, s, [&](index_t i, index_t j) {
      if (j == 0)
        peak = *std::max_element(&x(i, 0), &x(i, 0) + s.columns);
      return peak - x(i, j);
    });

    expect_entry("peaks_stage0_" + each.of_columns, [&] { m.launch("peaks", upload(x), y); });
    std::vector<int> peaks(s.columns, -99999);
    expect_matrix(y, s,
                  [&](index_t i, index_t j) { return peaks[j] = std::max(peaks[j], x(i, j)); });
  }
}

TEST(reductions_of_columns) {
  const ax::module m = stored();
  for (const shape s : {shape{3001, 200}, {3001, 3}}) {
    const auto x = random_matrix<int>(s);
    expect_entry(s.columns == 3 ? "totals_stage0_long" : "totals_stage0_columns", [&] {
      expect_each(m.launch<ax::array<long>>("totals", upload(x)), s.columns,
                  [&](index_t j) { return fold(s.rows, 0L, [&](index_t i) { return x(i, j); }); });
    });
  }
}

TEST(lines_that_share_an_operand) {
  const auto x = integers<int>(4099, -999, 999), y = integers<int>(515, -999, 999);
  const auto [least, most] = std::ranges::minmax(y);
  ax::array<int> distances(x.size());
  expect_entry("farthest_stage0_blocked", [&] { stored().launch("farthest", x, y, distances); });
  expect_each(distances, x.size(), [&](index_t i) { return std::max(x[i] - least, most - x[i]); });
}

TEST(checks_on_the_host_and_on_the_device) {
  const ax::module m = stored();
  const ax::array<int> x(std::vector{5, 6, 7});
  ax::array<int, 2> y(2, 2);
  expect_refusal(ax::errc::shape, "Stored.cpp:8",
                 [&] { m.launch("add", 1, ax::array<int, 2>(3, 2), y); });
  expect_same(m.launch<int>("at", x, std::vector{2}), 7);
  expect_refusal(ax::errc::index, "Stored.cpp:30", [&] { m.launch<int>("at", x, std::vector{3}); });
}
