// Branches around array operations, on arguments and on data.
// RUN: %on-every-device execution-branches

#include "Axes.h"

#include <axle/shapes.h>

AXLE_KERNEL auto sort_out(ax::in<int> x, int mode) {
  if (x.size() == 0)
    return ax::expr<int>(ax::full(7, 2));
  switch (mode) {
  case 0:
    return ax::expr<int>(x(slice{.step = 2}));
  case 1:
  case 5:
    return x * ax::max(x);
  default:
    return mode < 0 ? ax::expr<int>(x) : ax::expr<int>(ax::flip(x));
  }
}

TEST(the_host_chooses_among_arrays_of_different_shapes) {
  const host<int> x{1, 4, 2};
  expect_elements(ax::launch<sort_out>(host<int>(0), 1), {7, 7});
  expect_elements(ax::launch<sort_out>(x, 0), {1, 2});
  expect_elements(ax::launch<sort_out>(x, 5), {4, 16, 8});
  expect_elements(ax::launch<sort_out>(x, -1), {1, 4, 2});
  expect_elements(ax::launch<sort_out>(x, 2), {2, 4, 1});
}

AXLE_KERNEL int classify(ax::inout<int> x, ax::out<int> old) {
  const ax::expr<int> before = x; // NOLINT(performance-unnecessary-copy-initialization)
  int kind = 0;
  if (ax::min(x) < 0) {
    x = -x;
    kind = x(0) > 0 ? 1 : 2;
  } else if (ax::sum(x) > 10 && x(-1) % 2 == 0) {
    x(0) = 0;
    kind = 3;
  } else if (ax::max(x) == 1) {
    return 4;
  }
  old = before;
  return kind;
}

TEST(the_device_takes_one_way_of_several) {
  struct trial {
    std::vector<int> x, after;
    int kind;
  };
  for (trial t : {trial{{-1, 2}, {1, -2}, 1},
                  {{1, -2}, {-1, 2}, 2},
                  {{9, 2}, {0, 2}, 3},
                  {{9, 3}, {9, 3}, 0},
                  {{1, 0}, {1, 0}, 4}}) {
    const std::vector<int> untouched{5, 5}, first = t.x;
    std::vector<int> old = untouched;
    expect_same(ax::launch<classify>(t.x, old), t.kind);
    expect(t.x == t.after);
    expect(old == (t.kind == 4 ? untouched : first));
  }
}

AXLE_KERNEL int element_or(ax::in<int> x, ax::in<int> at, int otherwise) {
  const int i = at(0);
  return i < x.size() ? x(i) : otherwise;
}

AXLE_KERNEL void add_if_positive(ax::inout<int> x, ax::in<int> y) {
  if (ax::sum(x) > 0)
    x += y;
}

TEST(what_is_not_reached_is_not_checked) {
  expect_same(ax::launch<element_or>(host<int>{3, 4}, host<int>{1}, 9), 4);
  expect_same(ax::launch<element_or>(host<int>{3, 4}, host<int>{2}, 9), 9);
  expect_same(ax::launch<element_or>(host<int>(0), host<int>{0}, 9), 9);
  host<int> x{-1, 0};
  ax::launch<add_if_positive>(x, host<int>{1, 2, 3});
  expect_elements(x, {-1, 0});
  x[0] = 1;
  expect_error(ax::errc::shape, [&] { ax::launch<add_if_positive>(x, host<int>{1, 2, 3}); });
}

AXLE_KERNEL auto larger(ax::in<int> a, ax::in<int> b) {
  const auto tally = ax::local<int>(a.size());
  const ax::expr<int> chosen = ax::sum(a) > ax::sum(b) ? a : b;
  if (chosen(0) > 0)
    tally += chosen;
  tally(-1) += 100;
  return tally;
}

TEST(a_local_array_lives_across_branches) {
  expect_elements(ax::launch<larger>(host<int>{1, 2}, host<int>{3, 4}), {3, 104});
  expect_elements(ax::launch<larger>(host<int>{-1, 9}, host<int>{3, 4}), {0, 100});
}

AXLE_KERNEL auto grown_enough(ax::in<int> start, int rounds) {
  const auto u = ax::local<int>(start);
  for (index_t total = 0;;) {
    for (int round = 0; round < rounds; ++round)
      u *= 2;
    const index_t earlier = std::exchange(total, ax::sum(u));
    if (total - earlier > 20)
      return ax::expr<int>(u);
  }
}

TEST(an_array_is_returned_past_a_loops_own_variables) {
  expect_elements(ax::launch<grown_enough>(host<int>{1, 2}, 1), {16, 32});
}
