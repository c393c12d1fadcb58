// Views inside a kernel, above all where a statement reads what it writes.
// RUN: %on-every-device execution-views

#include "Check.h"

#include <algorithm>

using ax::slice;

static host<int> counting(index_t n) {
  return generate(n, [](index_t i) { return static_cast<int>(i + 1); });
}

AXLE_KERNEL void reverse(ax::inout<int> x) { x = ax::flip(x); }
AXLE_KERNEL void shift(ax::inout<int> x) { x(slice{.start = 1}) = x(slice{.stop = -1}); }
AXLE_KERNEL void assign(ax::in<int> x, ax::out<int> y) { y = x; }
AXLE_KERNEL void rotate(ax::inout<int> x, int by) { x = ax::roll(x, by); }

TEST(the_right_side_is_computed_before_it_is_stored) {
  for (index_t n : sizes()) {
    auto reversed = counting(n), shifted = counting(n), rotated = counting(n);
    ax::launch<reverse>(reversed);
    expect_each(reversed, n, [&](index_t i) { return static_cast<int>(n - i); });
    ax::launch<shift>(shifted);
    expect_each(shifted, n, [](index_t i) { return static_cast<int>(std::max<index_t>(i, 1)); });
    auto passed = upload(counting(n));
    ax::launch<assign>(passed(slice{.stop = -1}), passed(slice{.start = 1}));
    expect_elements(passed, shifted);
    ax::launch<rotate>(rotated, -5);
    expect_each(rotated, n, [&](index_t i) { return static_cast<int>((i + 5) % n + 1); });
  }
}

AXLE_KERNEL void overwrite_parts(ax::inout<int> x) {
  const int first = x(0);
  x = x * 10 + x(-1);
  x(slice{.step = 2}) = first;
  x(-1) = static_cast<int>(ax::max(x(slice{.stop = 2})));
}

TEST(elements_and_parts) {
  for (index_t n : some_sizes(3)) {
    auto x = counting(n);
    ax::launch<overwrite_parts>(x);
    expect_each(x, n, [&](index_t i) {
      return static_cast<int>(i == n - 1 ? 20 + n : i % 2 == 0 ? 1 : 10 * (i + 1) + n);
    });
  }
}

AXLE_KERNEL auto suffix_sums(ax::in<int> x) { return ax::flip(ax::cumsum(ax::flip(x))); }

TEST(views_around_a_scan) {
  for (index_t n : some_sizes())
    expect_each(ax::launch<suffix_sums>(counting(n)), n,
                [&](index_t i) { return (n * (n + 1) - i * (i + 1)) / 2; });
}

AXLE_KERNEL auto part(ax::in<int> x, std::size_t start, short stop, unsigned char step) {
  return x(slice{start, stop, step}) + 0;
}

TEST(bounds_take_any_integer_type) {
  const unsigned char three = 3;
  expect_elements(ax::launch<part>(counting(10), std::size_t{1}, short{-2}, three), {2, 5, 8});
  expect_same(ax::launch<part>(counting(10), SIZE_MAX, short{99}, three).size(), index_t{0});
}
