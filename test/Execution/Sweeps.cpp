// Recurrences that are not associative.
// RUN: %on-every-device execution-sweeps
// RUN: %on-sm90 AXLE_VARIANT=turned execution-sweeps

#include "Axes.h"

#include <axle/numeric.h>

static unsigned mix(unsigned state, unsigned a, int b) { return (state ^ state >> 7) * 31 + a - b; }

template <int Along>
AXLE_KERNEL void mixed(ax::in<unsigned> start, ax::inout<unsigned, 2> x, ax::in<int, 2> b) {
  auto first = ax::sweep(mix, start, x, 2 * b, axis<Along>);
  x = ax::sweep([](unsigned state, unsigned a) { return mix(state, a, 0); }, 1, first,
                axis<Along>) +
      x;
}

template <int Along> static void check_mixed() {
  for (const shape s :
       {shape{0, 5}, {5, 0}, {1, 1}, {3, 7}, {70, 8}, {65, 100}, {130, 33}, {97, 65}, {2, 1024}}) {
    const auto old = random_matrix<unsigned>(s, 0, 999);
    const auto b = random_matrix<int>(s);
    const index_t lines = Along == 0 ? s.columns : s.rows;
    auto inner = integers<unsigned>(lines, 0, 999), outer = integers<unsigned>(lines, 1, 1);
    auto x = upload(old);
    expect(ax::describe<mixed<Along>>(upload(inner), x, upload(b)).stages.size() <= 1);
    ax::launch<mixed<Along>>(upload(inner), x, upload(b));
    expect_matrix(x, s, [&](index_t i, index_t j) {
      const index_t line = Along == 0 ? j : i;
      inner[line] = mix(inner[line], old(i, j), 2 * b(i, j));
      return (outer[line] = mix(outer[line], inner[line], 0)) + old(i, j);
    });
  }
}

TEST(along_rows) { check_mixed<1>(); }
TEST(down_columns) { check_mixed<0>(); }

AXLE_KERNEL auto clipped(ax::in<int> x, ax::in<int> starts, int most) {
  auto step = [=](auto level, int change) {
    return std::clamp<decltype(level)>(level + change, 0, most);
  };
  auto one = ax::flip(ax::sweep(step, 0L, ax::flip(x)));
  return std::tuple{one, ax::sum(one), ax::sweep(step, starts, x)};
}

TEST(a_single_line_backwards_and_many_starts) {
  for (const index_t n : {0, 1, 17, 1000}) {
    const auto x = integers<int>(n, -9, 9);
    host<int> levels{0, 11, 20};
    const auto [one, total, many] = ax::launch<clipped>(upload(x), upload(levels), 20);
    host<long> want(n);
    for (index_t i = n, level = 0; i-- > 0;)
      want[i] = level = std::clamp(level + x[i], 0L, 20L);
    expect_elements(one, want);
    expect_same(total, fold(n, 0L, [&](index_t i) { return want[i]; }));
    expect_matrix(many, {3, n}, [&](index_t i, index_t j) {
      return levels[i] = std::clamp(levels[i] + x[j], 0, 20);
    });
  }
}

struct record {
  short best;
  double held;
};

AXLE_KERNEL auto streaks(ax::in<short, 3> x) {
  auto step = [](record r, short value) {
    return value > r.best ? record{value, 0} : record{r.best, r.held + 1};
  };
  return ax::reshape(ax::map(&record::held, ax::sweep(step, record{-99, 0}, x, axis<1>)), -1);
}

TEST(a_struct_along_a_middle_axis) {
  const index_t n = 3, length = 21, columns = 10;
  const auto x = integers<short>(n * length * columns, -50, 50);
  host<record> states(n * columns);
  expect_each(ax::launch<streaks>(ax::array<short, 3>(x, n, length, columns)), x.size(),
              [&](index_t at) {
                record &r = states[at / columns / length * columns + at % columns];
                r = at / columns % length == 0 || x[at] > r.best ? record{x[at], 0}
                                                                 : record{r.best, r.held + 1};
                return r.held;
              });
}
