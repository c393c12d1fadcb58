// Reshapes, short axes, folds over several axes, and slices that interleave.
// RUN: %on-every-device execution-axes-shapes

#include "Axes.h"

#include <axle/shapes.h>

template <auto Kernel, class... As> static auto launch_fused(As &&...all) {
  expect(ax::describe<Kernel>(all...).stages.size() <= 1);
  return ax::launch<Kernel>(all...);
}

static host<int> flat(const ax::array<int, 3> &x) {
  host<int> to(x.size());
  ax::copy(x, ax::host_view<int, 3>(to.data(), {x.extent(0), x.extent(1), x.extent(2)}));
  return to;
}

AXLE_KERNEL auto centred_groups(ax::in<int, 3> x, ax::in<int> gain, index_t groups) {
  auto grouped = ax::reshape(x, x.extent(0), groups, -1);
  auto centred = grouped - ax::max(grouped, axis<2>, keepdims);
  return ax::reshape(centred, x.extent(0), x.extent(1), x.extent(2)) * gain(slice{}, newaxis);
}

TEST(a_fold_between_two_reshapes) {
  for (const index_t pixels : {1, 7, 64, 3001}) {
    const index_t images = 3, channels = 6, length = 2 * pixels, n = images * channels * pixels;
    const auto x = integers<int>(n, -99, 99), gain = integers<int>(channels, -9, 9);
    const ax::array<int, 3> given(x, images, channels, pixels);
    int peak = 0;
    expect_each(flat(launch_fused<centred_groups>(given, upload(gain), 3)), n, [&](index_t k) {
      if (k % length == 0)
        peak = *std::max_element(&x[k], &x[k] + length);
      return (x[k] - peak) * gain[k / pixels % channels];
    });
  }
}

AXLE_KERNEL auto pooled(ax::in<short, 2> x) {
  auto windows = ax::reshape(x, x.extent(0) / 2, 2, x.extent(1) / 2, 2);
  return ax::max(ax::max(windows, axis<3>), axis<1>);
}

TEST(windows_cut_by_a_reshape_at_any_pitch) {
  for (const shape s : {shape{1, 1}, {9, 16}, {30, 333}})
    for (const index_t padding : {0, 3}) {
      const auto x = random_matrix<short>({2 * s.rows, 2 * s.columns + padding}, -999, 999);
      const auto all = upload(x);
      const ax::view<const short, 2> given(all.data(), {2 * s.rows, 2 * s.columns}, {x.columns, 1});
      expect_matrix(launch_fused<pooled>(given), s, [&](index_t i, index_t j) {
        return std::max(
            {x(2 * i, 2 * j), x(2 * i, 2 * j + 1), x(2 * i + 1, 2 * j), x(2 * i + 1, 2 * j + 1)});
      });
    }
  expect_error(ax::errc::shape, [] { ax::launch<pooled>(ax::array<short, 2>(3, 4)); });
}

template <bool Nested> AXLE_KERNEL auto channel_totals(ax::in<int, 4> x) {
  if constexpr (Nested)
    return ax::sum(ax::sum(ax::sum(x, axis<3>), axis<2>), axis<0>);
  else
    return ax::sum(x, axis<0, 2, 3>);
}

AXLE_KERNEL auto last_odd(ax::in<int, 4> x) {
  return ax::reduce(x, 0, [](int a, int b) { return b % 2 != 0 ? b : a; }, axis<0, -2, -1>);
}

TEST(several_axes_are_one_fold) {
  for (const index_t side : {1, 3, 4, 50}) {
    const index_t images = 5, channels = 3, pixels = side * side;
    const auto x = integers<int>(images * channels * pixels, -99, 99);
    const ax::array<int, 4> given(x, images, channels, side, side);
    auto at = [&](index_t c, index_t k) {
      return x[(k / pixels * channels + c) * pixels + k % pixels];
    };
    auto total = [&](index_t c) { return fold(images * pixels, 0L, std::bind_front(at, c)); };
    expect_each(launch_fused<channel_totals<true>>(given), channels, total);
    expect_each(launch_fused<channel_totals<false>>(given), channels, total);
    expect_each(launch_fused<last_odd>(given), channels, [&](index_t c) {
      return fold(images * pixels, 0, std::bind_front(at, c),
                  [](int a, int b) { return b % 2 != 0 ? b : a; });
    });
  }
}

template <bool States> AXLE_KERNEL auto pulls(ax::in<int, 2> position) {
  if constexpr (States)
    ax::require(position.extent(1) == 3);
  auto gap = position - position(slice{}, newaxis);
  return ax::sum(gap * (ax::sum(gap * gap, axis<2>, keepdims) % 7), axis<1>);
}

template <bool States> static void check_pulls(shape s) {
  const auto x = random_matrix<int>(s);
  expect_matrix(launch_fused<pulls<States>>(upload(x)), s, [&](index_t i, index_t d) {
    return fold(s.rows, 0L, [&](index_t j) {
      auto square = [&](index_t k) { return (x(j, k) - x(i, k)) * (x(j, k) - x(i, k)); };
      return (x(j, d) - x(i, d)) * (fold(s.columns, 0L, square) % 7);
    });
  });
}

TEST(all_pairs_of_points_store_no_matrix) {
  check_pulls<true>({301, 3});
  for (const index_t dimensions : {1, 2, 3, 4, 9})
    check_pulls<false>({101, dimensions});
}

TEST(a_requirement_is_checked) {
  const std::string message =
      expect_error(ax::errc::shape, [] { ax::launch<pulls<true>>(ax::array<int, 2>(5, 4)); });
  expect(message.find("AxesShapes.cpp:") != std::string::npos);
}

AXLE_KERNEL auto turned_points(ax::in<int, 3> matrices, ax::in<int, 2> points) {
  ax::require(matrices.extent(1) == 3 && matrices.extent(2) == 3);
  return ax::cast<int>(ax::sum(matrices * points(slice{}, newaxis), axis<2>));
}

TEST(a_small_matrix_for_each_point) {
  for (const index_t n : {1, 15, 16, 23456}) {
    const auto m = random_matrix<int>({n, 9}), p = random_matrix<int>({n, 3});
    const auto all = upload(m);
    expect_matrix(launch_fused<turned_points>(reshape(all, n, 3, 3), upload(p)), {n, 3},
                  [&](index_t i, index_t row) {
                    return fold(3, 0, [&](index_t k) { return m(i, 3 * row + k) * p(i, k); });
                  });
  }
}

AXLE_KERNEL auto planes(ax::in<std::uint8_t, 2> rgb, ax::in<short> offset) {
  ax::require(rgb.extent(1) == 3);
  return ax::cast<short>(ax::transpose(rgb + offset));
}

TEST(a_short_axis_moves_to_the_front) {
  for (const index_t pixels : {1, 48, 5001, 4096}) {
    const auto x = random_matrix<std::uint8_t>({pixels, 3}, 0, 255);
    const host<short> offset{100, 200, 300};
    expect_matrix(launch_fused<planes>(upload(x), upload(offset)), {3, pixels},
                  [&](index_t c, index_t i) { return static_cast<short>(x(i, c) + offset[c]); });
  }
}

AXLE_KERNEL void butterflies(ax::in<short, 2> x, ax::out<short, 2> y) {
  const slice even{.start = 0, .step = 2}, odd{.start = 1, .step = 2};
  y(slice{}, even) = x(slice{}, even) + x(slice{}, odd);
  y(slice{}, odd) = x(slice{}, even) - x(slice{}, odd);
}

TEST(slices_that_interleave) {
  for (const shape s : {shape{3, 2}, {70, 64}, {11, 1002}}) {
    const auto x = random_matrix<short>(s, -999, 999);
    ax::array<short, 2> y(s.rows, s.columns);
    launch_fused<butterflies>(upload(x), y);
    expect_matrix(y, s, [&](index_t i, index_t j) {
      return static_cast<short>(j % 2 == 0 ? x(i, j) + x(i, j + 1) : x(i, j - 1) - x(i, j));
    });
  }
}

AXLE_KERNEL auto turned(ax::in<short, 2> x) { return ax::transpose(x) + short{}; }
AXLE_KERNEL auto looked_up(ax::in<short, 2> x, ax::in<int> at) { return x[at]; }

TEST(narrow_elements_move_in_vectors) {
  for (const shape s : {shape{64, 64}, {136, 200}, {50, 77}}) {
    const auto x = random_matrix<short>(s, -999, 999);
    expect_matrix(launch_fused<turned>(upload(x)), {s.columns, s.rows},
                  [&](index_t j, index_t i) { return int{x(i, j)}; });
    const auto at = integers<int>(99, 0, s.rows - 1);
    expect_matrix(launch_fused<looked_up>(upload(x), upload(at)), {99, s.columns},
                  [&](index_t i, index_t j) { return x(at[i], j); });
  }
}

AXLE_KERNEL void tally(ax::in<int> group, ax::in<float> x, ax::inout<double, 2> sums) {
  ax::scatter_add(sums(0), group, x);
  ax::scatter_add(sums(1), group, x * x);
  ax::scatter_add(sums(2), group, 1);
}

// Bins for each thread, for each block, and none.
TEST(several_sums_by_group_share_a_pass) {
  for (const index_t groups : {1, 6, 300, 30000}) {
    const index_t n = 20003;
    const auto group = integers<int>(n, 0, groups - 1);
    const auto x = integers<float>(n, -9, 9);
    auto want = random_matrix<double>({3, groups});
    auto sums = upload(want);
    launch_fused<tally>(upload(group), upload(x), sums);
    for (index_t k = 0; k < n; ++k)
      want(0, group[k]) += x[k], want(1, group[k]) += x[k] * x[k], want(2, group[k]) += 1;
    expect_matrix(sums, {3, groups}, std::cref(want));
  }
}

AXLE_KERNEL void add_rows(ax::in<float, 2> x, ax::in<int> at, ax::inout<float, 2> table) {
  ax::scatter_add(table, at, x);
}

TEST(rows_are_added_in_vectors) {
  for (const shape s : {shape{300, 64}, {41, 1028}, {90, 7}, {260, 531}}) {
    const auto x = random_matrix<float>(s, 1, 9);
    const auto at = integers<int>(s.rows, 0, 199);
    auto want = random_matrix<float>({200, s.columns}, 1, 9);
    auto table = upload(want);
    launch_fused<add_rows>(upload(x), upload(at), table);
    for (index_t k = 0; k < s.rows * s.columns; ++k)
      want(at[k / s.columns], k % s.columns) += x.elements[k];
    expect_matrix(table, {200, s.columns}, std::cref(want));
  }
}
