// Each variant for several axes, at the shapes where its own paths run. Where there is a GPU, a
// case fails if the chooser no longer takes the variant that it is meant for.
// RUN: %on-every-device execution-axes-variants
// RUN: %on-every-device execution-axes-variants-small-tiles

#include "Axes.h"
#include "Chain.h"

template <auto Kernel, class... As> static auto launch_as(const std::string &variant, As &&...all) {
  for (const ax::description::stage &stage : ax::describe<Kernel>(all...).stages)
    if (!stage.entry.ends_with("_" + variant))
      fail(stage.entry + " would run, and not " + variant, place::current());
  return ax::launch<Kernel>(all...);
}

// A scan that does not commute, and a reduction of its results that does not either.
template <int K> AXLE_KERNEL auto composed_twice(ax::in<chain8, 2> x) {
  auto running = ax::scan(x, compose{}, axis<K>);
  return std::tuple{running, ax::reduce(running, chain8{1, {}}, compose{}, axis<K>)};
}

template <int K> static void check_composed(const std::string &variant, shape s) {
  const matrix<chain8> x{generate(s.rows * s.columns, random_chain<chain8>), s.rows, s.columns};
  const auto [running, totals] = launch_as<composed_twice<K>>(variant, upload(x));
  const index_t lines = K == 0 ? s.columns : s.rows;
  std::vector<chain8> states(lines, {1, {}}), sums = states;
  expect_matrix(running, s, [&](index_t i, index_t j) {
    const index_t line = K == 0 ? j : i;
    states[line] = compose{}(states[line], x(i, j));
    sums[line] = compose{}(sums[line], states[line]);
    return states[line];
  });
  expect_each(totals, lines, [&](index_t line) { return sums[line]; });
}

TEST(short_lines_of_one_run_and_of_several) {
  for (shape s : {shape{1500, 1}, {1001, 3}, {700, 15}, {300, 17}, {131, 101}, {9, 333}})
    check_composed<1>("short", s);
  for (shape s : {shape{2, 1500}, {7, 301}})
    check_composed<0>("short", s);
}

// With small tiles, the longest of these climb ten levels of the tree.
TEST(long_columns_and_rows) {
  for (shape s : {shape{45001, 3}, {3001, 32}, {1500, 70}, {40, 1000}})
    check_composed<0>("long", s);
  for (shape s : {shape{1, 200001}, {3, 40000}})
    check_composed<1>("long", s);
}

AXLE_KERNEL auto middle_peaks(ax::in<short, 3> x) { return ax::cummax(x, axis<1>); }

TEST(long_lines_of_two_bytes_in_a_middle_axis) {
  const index_t planes = 3, rows = 2500, columns = 13;
  const auto x = generate(planes * rows * columns, [](index_t k) {
    return static_cast<short>(k / columns % rows + random_bits() % 99);
  });
  const auto y = launch_as<middle_peaks>("long", ax::array<short, 3>(x, planes, rows, columns));
  host<short> got(x.size());
  ax::copy(y, ax::host_view<short, 3>(got.data(), {planes, rows, columns}));
  std::vector<short> peaks(columns);
  expect_each(got, x.size(), [&](index_t k) {
    short &peak = peaks[k % columns];
    return peak = k / columns % rows == 0 ? x[k] : std::max(peak, x[k]);
  });
}

AXLE_KERNEL auto gaps_below_peak(ax::in<int, 2> x) {
  auto gap = ax::max(x, axis<1>, keepdims) - x;
  return gap + ax::min(gap * gap - gap * 7, axis<1>, keepdims);
}

static void check_gaps(const std::string &variant, shape s) {
  const auto x = random_matrix<int>(s, -99, 99);
  int peak = 0, least = 0;
  expect_matrix(launch_as<gaps_below_peak>(variant, upload(x)), s, [&](index_t i, index_t j) {
    if (j == 0) {
      peak = *std::max_element(&x(i, 0), &x(i, 0) + s.columns);
      least = fold(
          s.columns, 0, [&](index_t k) { return (peak - x(i, k)) * (peak - x(i, k) - 7); },
          std::ranges::min);
    }
    return peak - x(i, j) + least;
  });
}

TEST(several_phases_over_lines_on_the_chip) {
  for (shape s : {shape{301, 16}, {77, 100}, {5, 512}})
    check_gaps("resident", s);
  for (shape s : {shape{999, 5}, {77, 101}, {9, 1001}})
    check_gaps("short", s);
}

AXLE_KERNEL auto total_distances(ax::in<int> x, ax::in<int> y) {
  return ax::sum(ax::abs(x(slice{}, newaxis) - y), axis<1>);
}

TEST(lines_that_share_an_operand) {
  for (shape s : {shape{4096, 512}, {4099, 1031}}) {
    const auto x = integers<int>(s.rows, -99, 99), y = integers<int>(s.columns, -99, 99);
    expect_each(
        launch_as<total_distances>("blocked", upload(x), upload(y)), s.rows, [&](index_t i) {
          return fold(s.columns, index_t{0}, [&](index_t j) { return std::abs(x[i] - y[j]); });
        });
  }
}

// Operands that differ by element, by row and by column, and two accumulators for each line.
AXLE_KERNEL auto survey_columns(ax::in<int, 2> x, ax::in<short> weights, ax::in<int> centres) {
  return std::tuple{ax::sum((x - centres) * weights(slice{}, newaxis), axis<0>),
                    ax::max(x, axis<0>)};
}

// One block and many for a group, a last group that is not full, and teams of any size.
TEST(columns_in_vectors) {
  for (shape s :
       {shape{1, 8}, {9, 4}, {20011, 4}, {4001, 28}, {1501, 300}, {37, 5004}, {8, 2048}}) {
    const auto x = random_matrix<int>(s, -9999, -1);
    const auto weights = integers<short>(s.rows, -9, 9);
    const auto centres = integers<int>(s.columns, -9, 9);
    const auto [sums, peaks] =
        launch_as<survey_columns>("columns", upload(x), upload(weights), upload(centres));
    expect_each(sums, s.columns, [&](index_t j) {
      return fold(s.rows, 0L, [&](index_t i) { return (x(i, j) - centres[j]) * weights[i]; });
    });
    expect_each(peaks, s.columns, [&](index_t j) {
      return fold(s.rows, -9999, [&](index_t i) { return x(i, j); }, std::ranges::max);
    });
  }
}

AXLE_KERNEL auto tripled_with_sums(ax::inout<int, 2> x) {
  x = 3 * x + 1;
  return ax::sum(x, axis<0>);
}

// In place, so that an element which is stored twice, or read after its store, shows.
TEST(columns_that_are_stored_while_folded) {
  for (shape s : {shape{20011, 5}, {1501, 301}, {1501, 300}, {4001, 64}}) {
    const auto x = random_matrix<int>(s, -99, 99);
    auto given = upload(x);
    expect_each(ax::launch<tripled_with_sums>(given), s.columns, [&](index_t j) {
      return fold(s.rows, 0L, [&](index_t i) { return 3 * x(i, j) + 1; });
    });
    expect_matrix(given, s, [&](index_t i, index_t j) { return 3 * x(i, j) + 1; });
  }
}

AXLE_KERNEL void less_column_sums(ax::inout<int, 2> x) { x -= ax::sum(x, axis<0>); }

// In place, so that a row which is stored twice shows. Rows are left over after the last team.
TEST(columns_that_are_swept_again) {
  for (shape s : {shape{9001, 3}, {2003, 20}, {1103, 33}, {601, 67}, {523, 132}}) {
    const auto x = random_matrix<int>(s, -99, 99);
    const auto sums = generate(
        s.columns, [&](index_t j) { return fold(s.rows, 0, [&](index_t i) { return x(i, j); }); });
    auto given = upload(x);
    ax::launch<less_column_sums>(given);
    expect_matrix(given, s, [&](index_t i, index_t j) { return x(i, j) - sums[j]; });
  }
}

AXLE_KERNEL auto darkest_rows(ax::in<std::uint8_t, 3> x) { return ax::argmin(x, axis<1>); }

TEST(columns_of_bytes_in_a_middle_axis) {
  const index_t planes = 3, rows = 2500, columns = 48;
  const auto x = integers<std::uint8_t>(planes * rows * columns, 0, 255);
  const ax::array<std::uint8_t, 3> given(x, planes, rows, columns);
  expect_matrix(launch_as<darkest_rows>("columns", given), {planes, columns},
                [&](index_t plane, index_t j) {
                  auto at = [&](index_t i) { return x[(plane * rows + i) * columns + j]; };
                  return fold(rows, index_t{0}, std::identity{},
                              [&](index_t best, index_t i) { return at(i) < at(best) ? i : best; });
                });
}

AXLE_KERNEL auto slopes(ax::in<int, 2> x) {
  const slice before{0, -1}, after{.start = 1};
  return x(after, before) + 3 * x(before, after) - 4 * x(before, before);
}

// Rows of less than a warp's part, of several, and of several and a bit; few and many of them.
TEST(a_stencil_in_bands) {
  for (shape s : {shape{500, 9}, {31, 1025}, {33, 1025}, {75, 700}, {41, 2311}}) {
    const auto x = random_matrix<int>(s);
    expect_matrix(
        ax::launch<slopes>(upload(x)), {s.rows - 1, s.columns - 1},
        [&](index_t i, index_t j) { return x(i + 1, j) + 3 * x(i, j + 1) - 4 * x(i, j); });
  }
}

AXLE_KERNEL void moved_left(ax::in<int, 2> x, ax::inout<int, 2> y) {
  y(slice{}, slice{0, -1}) = x(slice{}, slice{.start = 1});
}

TEST(short_rows_with_gaps_in_tiles) {
  const shape s{131, 61};
  const auto x = random_matrix<int>(s);
  ax::array<int, 2> y(s.rows, s.columns);
  launch_as<moved_left>("tiled", upload(x), y);
  expect_matrix(y, s, [&](index_t i, index_t j) { return j + 1 < s.columns ? x(i, j + 1) : 0; });
}

AXLE_KERNEL void smoothed(ax::in<int, 2> x, ax::inout<int, 2> y) {
  const slice inner{1, -1};
  y(slice{}, inner) = x(slice{}, slice{0, -2}) + x(slice{}, inner) + x(slice{}, slice{.start = 2});
}

TEST(a_brief_stencil_keeps_to_its_rows) {
  const shape s{70, 256};
  const auto x = random_matrix<int>(s, -99, 99);
  ax::array<int, 2> y(s.rows, s.columns);
  launch_as<smoothed>("brief", upload(x), y);
  expect_matrix(y, s, [&](index_t i, index_t j) {
    return j == 0 || j + 1 == s.columns ? 0 : x(i, j - 1) + x(i, j) + x(i, j + 1);
  });
}

AXLE_KERNEL void less_own_sums(ax::inout<short, 2> x) { x -= ax::sum(x, axis<1>, keepdims); }

// A block's rows move as one piece, unless that starts or ends within 16 bytes.
TEST(short_rows_in_one_piece) {
  for (const shape s : {shape{1027, 2}, {1024, 3}, {600, 6}})
    for (const index_t first : {0, 1}) {
      const auto x = random_matrix<short>(s, -99, 99);
      auto given = upload(x);
      launch_as<less_own_sums>("short", given(slice{.start = first}));
      expect_matrix(given, s, [&](index_t i, index_t j) {
        const int sum = fold(i < first ? 0 : s.columns, 0, [&](index_t k) { return x(i, k); });
        return static_cast<short>(x(i, j) - sum);
      });
    }
}
