// Extents and bounds that come from the data.
// RUN: %on-every-device execution-lengths

#include "Axes.h"
#include "Surroundings.h"

#include <axle/all.h>

AXLE_KERNEL auto up_to_peak(ax::in<int> x) {
  return std::pair(x(slice{0, ax::argmax(x)}), ax::iota(ax::sum(x) % 4));
}

TEST(a_fold_gives_a_bound_and_an_extent) {
  const auto [rising, places] = ax::launch<up_to_peak>(host<int>{1, 3, 9, 2});
  expect_elements(rising, {1, 3});
  expect_elements(places, {0, 1, 2});
  expect_error(ax::errc::shape, [] { ax::launch<up_to_peak>(host<int>{-3}); });
}

AXLE_KERNEL auto gaps(ax::in<int> x) {
  const auto kept = x[x > 0];
  return ax::concat(ax::diff(kept), ax::flip(kept) + ax::cast<int>(ax::iota(kept.size())));
}

TEST(a_selection_is_an_array_like_any_other) {
  for (const index_t n : some_sizes()) {
    const auto x = integers<int>(n, -9, 9);
    std::vector<int> kept, want;
    std::ranges::copy_if(x, std::back_inserter(kept), [](int v) { return v > 0; });
    for (std::size_t i = 1; i < kept.size(); ++i)
      want.push_back(kept[i] - kept[i - 1]);
    for (std::size_t i = 0; i < kept.size(); ++i)
      want.push_back(kept[kept.size() - 1 - i] + static_cast<int>(i));
    expect_each(ax::launch<gaps>(x), std::ssize(want), [&](index_t i) { return want[i]; });
  }
}

AXLE_KERNEL int pair_up(ax::in<int> x, ax::out<int> y) {
  y = x[x > 0] * x[x < 0];
  return x[x > 0](-1);
}

TEST(selections_by_different_masks_meet_if_their_lengths_agree) {
  host<int> y(2);
  expect_same(ax::launch<pair_up>(host<int>{2, -3, -5, 0, 7}, y), 7);
  expect_elements(y, {-6, -35});
  expect_error(ax::errc::shape, [&] { ax::launch<pair_up>(host<int>{2, -3, 7}, y); });
}

AXLE_KERNEL auto move_odd_rows(ax::inout<int, 2> a) {
  const auto odd = a(slice{}, 0) % 2 != 0;
  const ax::expr<int, 2> rows = a[odd];
  a[odd] = 0;
  return rows;
}

TEST(a_mask_selects_rows) {
  ax::array<int, 2> a(host<int>{1, 2, 4, 5, 7, 8}, 3, 2);
  const auto rows = download(ax::launch<move_odd_rows>(a));
  expect_same(rows.rows, index_t{2});
  expect_elements(rows.elements, {1, 2, 7, 8});
  expect_elements(download(a).elements, {0, 0, 4, 5, 0, 0});
  expect_same(ax::launch<move_odd_rows>(a).extent(0), index_t{0});
}

AXLE_KERNEL auto expand(ax::in<int, 2> x, ax::in<short> counts) {
  return ax::repeat(x, counts, axis<1>);
}

TEST(each_element_repeats_by_its_count) {
  const ax::array<int, 2> x(host<int>{1, 2, 3, 4, 5, 6, 7, 8}, 2, 4);
  expect_elements(download(ax::launch<expand>(x, host<short>{0, 2, 0, 1})).elements,
                  {2, 2, 4, 6, 6, 8});
  expect_same(ax::launch<expand>(x, host<short>(4)).extent(1), index_t{0});
  expect_error(ax::errc::shape, [&] { ax::launch<expand>(x, host<short>{3, -1, 0, 0}); });
  expect_error(ax::errc::shape, [&] { ax::launch<expand>(x, host<short>{1, 1}); });
}

AXLE_KERNEL auto distances(ax::in<int, 2> neighbours) {
  const auto depth = ax::local<int>(ax::full(-1, neighbours.extent(0)));
  depth(0) = 0;
  for (int level = 0; ax::any(depth == level); ++level) {
    const auto reached = ax::reshape(neighbours[depth == level], -1);
    depth[reached[depth[reached] < 0]] = level + 1;
  }
  return depth;
}

TEST(a_length_changes_from_round_to_round) {
  const ax::array<int, 2> graph(host<int>{1, 2, 3, 0, 3, 2, 5, 3, 0, 0, 5, 5}, 6, 2);
  expect_elements(ax::launch<distances>(graph), {0, 1, 1, 2, -1, 3});
}

TEST(a_launch_that_waits_cannot_be_captured) {
  const ax::stream s;
  const ax::array<int> x(3);
  expect_refusal(ax::errc::argument, "Lengths.cpp:10",
                 [&] { return s.capture([&] { s.launch<up_to_peak>(x); }); });
}
