// `pad` in each mode, alone and under a stencil. The program is built so that small arrays get the
// tiles of large ones.
// RUN: %on-every-device execution-padding
// RUN: %on-sm90 AXLE_VARIANT=strided execution-padding stencil

#include "Axes.h"

#include <axle/shapes.h>

#include <cstdlib>

enum class rule : std::uint8_t { seven, edge, wrap, reflect };

template <rule How> static auto mode() {
  return std::get<static_cast<int>(How)>(std::tuple{7, ax::edge, ax::wrap, ax::reflect});
}

/// Walks to the index a step at a time. -1 stands for the fill.
static index_t source_of(rule how, index_t index, index_t n) {
  while (index < 0 || index >= n) {
    if (how == rule::seven)
      return -1;
    const bool low = index < 0;
    index = how == rule::edge || n == 1 ? (low ? 0 : n - 1)
            : how == rule::wrap         ? index + (low ? n : -n)
                                        : (low ? 0 : 2 * (n - 1)) - index;
  }
  return index;
}

template <class T> static T padded_at(rule how, const matrix<T> &x, index_t i, index_t j) {
  i = source_of(how, i, x.rows), j = source_of(how, j, x.columns);
  return i < 0 || j < 0 ? T{7} : x(i, j);
}

template <rule How> AXLE_KERNEL auto padded(ax::in<int, 2> x, int before, int after) {
  return std::pair{ax::pad(x, before, after, mode<How>()),
                   ax::pad(x, before, after, mode<How>(), axis<1>)};
}

template <rule How> static void check_padded() {
  for (const shape s : {shape{1, 1}, {2, 3}, {5, 8}, {33, 132}})
    for (const auto &widths : {std::pair{0, 0}, {1, 0}, {4, 4}, {11, 20}}) {
      const int before = widths.first, more = before + widths.second;
      const auto x = random_matrix<int>(s, 10, 99);
      const auto [both, last] = ax::launch<padded<How>>(upload(x), before, widths.second);
      expect_matrix(both, {s.rows + more, s.columns + more}, [&](index_t i, index_t j) {
        return padded_at(How, x, i - before, j - before);
      });
      expect_matrix(last, {s.rows, s.columns + more},
                    [&](index_t i, index_t j) { return padded_at(How, x, i, j - before); });
    }
}

TEST(with_a_value) { check_padded<rule::seven>(); }
TEST(with_the_edge) { check_padded<rule::edge>(); }
TEST(wrapped) { check_padded<rule::wrap>(); }
TEST(reflected) { check_padded<rule::reflect>(); }

TEST(an_empty_array_has_no_edge) {
  const ax::array<int, 2> empty(0, 3);
  expect_matrix(ax::launch<padded<rule::seven>>(empty, 1, 2).first, {3, 6},
                [](index_t, index_t) { return 7; });
  expect(ax::launch<padded<rule::wrap>>(empty, 0, 0).first.size() == 0);
  expect(expect_error(ax::errc::shape, [&] {
           ax::launch<padded<rule::edge>>(empty, 1, 0);
         }).find("an empty axis has no elements to continue with at ") != std::string::npos);
  expect(expect_error(ax::errc::shape, [&] {
           ax::launch<padded<rule::seven>>(ax::array<int, 2>(4, 4), -1, 2);
         }).find("extent -1 is negative at ") != std::string::npos);
}

template <rule How, class T> AXLE_KERNEL void smoothed(ax::in<T, 2> x, ax::out<T, 2> y) {
  auto p = ax::pad(x, 2, 1, mode<How>());
  auto down = p(slice{0, -3}) + 2 * p(slice{2, -1}) - p(slice{.start = 3});
  y = down(slice{}, slice{0, -3}) + 3 * down(slice{}, slice{1, -2}) +
      down(slice{}, slice{.start = 3}) + x;
}

template <rule How, class T> static void check_smoothed() {
  for (const shape s : {shape{64, 512}, {61, 259}, {1, 1}, {2, 2}, {3, 700}}) {
    const auto x = random_matrix<T>(s, 0, 5);
    const auto given = upload(x);
    ax::array<T, 2> y(s.rows, s.columns);
    const auto stages = ax::describe<smoothed<How, T>>(given, y).stages;
    expect(stages.size() <= 1);
    if (!stages.empty() && s.rows > 60 && !std::getenv("AXLE_VARIANT"))
      expect(stages[0].entry.ends_with("_stencil"));
    ax::launch<smoothed<How, T>>(given, y);
    expect_matrix(y, s, [&](index_t i, index_t j) {
      auto down = [&](index_t k) {
        return padded_at(How, x, i - 2, k) + 2 * padded_at(How, x, i, k) -
               padded_at(How, x, i + 1, k);
      };
      return static_cast<T>(down(j - 2) + 3 * down(j - 1) + down(j + 1) + x(i, j));
    });
  }
}

TEST(a_stencil_with_a_value) { check_smoothed<rule::seven, float>(); }
TEST(a_stencil_with_the_edge) { check_smoothed<rule::edge, short>(); }
TEST(a_stencil_wrapped) { check_smoothed<rule::wrap, double>(); }
TEST(a_stencil_reflected) { check_smoothed<rule::reflect, float>(); }

AXLE_KERNEL auto convolved(ax::in<int> x, ax::in<int> taps) {
  ax::require(taps.size() == 7);
  return ax::sum(ax::windows(ax::pad(x(slice{1, -1}) * 2, 6, 6), taps.size()) * ax::flip(taps),
                 axis<1>);
}

TEST(a_full_convolution_is_a_stencil) {
  const auto taps = integers<int>(7, -3, 3);
  for (const index_t n : {0, 1, 5, 5000}) {
    const auto x = integers<int>(n + 2, -9, 9);
    const auto stages = ax::describe<convolved>(upload(x), upload(taps)).stages;
    if (!stages.empty() && n > 1000 && !std::getenv("AXLE_VARIANT"))
      expect(stages.size() == 1 && stages[0].entry.ends_with("_stencil"));
    expect_each(ax::launch<convolved>(upload(x), upload(taps)), n + 6, [&](index_t i) {
      return fold(7, 0L, [&](index_t k) {
        return i - k >= 0 && i - k < n ? 2 * x[i - k + 1] * taps[k] : 0;
      });
    });
  }
}
