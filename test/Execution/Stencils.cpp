// Stencils in tiles, at the edges of tiles and arrays and at every alignment, and maps of different
// shapes in one launch. The program is built so that small arrays get the tiles of large ones.
// RUN: %on-every-device execution-stencils
// RUN: %on-every-device execution-stencils-small-tiles
// RUN: %on-sm90 AXLE_VARIANT=strided execution-stencils periodic

#include "Axes.h"

#include <axle/shapes.h>

#include <cstdlib>

constexpr slice all{}, before{0, -2}, inner{1, -1}, after{.start = 2};

/// Where there is a GPU, the one stage must be that variant's.
template <auto Kernel, class... As> static auto launch_as(const char *variant, As &&...arguments) {
  const auto stages = ax::describe<Kernel>(arguments...).stages;
  expect(stages.size() <= 1);
  if (!stages.empty() && *variant && !std::getenv("AXLE_VARIANT"))
    expect_same(stages[0].entry.substr(stages[0].entry.rfind('_') + 1), std::string(variant));
  return ax::launch<Kernel>(arguments...);
}

template <class T> AXLE_KERNEL void box(ax::in<T, 2> x, ax::in<T, 2> bias, ax::inout<T, 2> y) {
  auto down = x(before) + x(inner) + 2 * x(after);
  y(inner, inner) =
      down(all, before) - down(all, inner) + 3 * down(all, after) + bias(inner, inner);
}

template <class T> static void check_box() {
  for (const shape s : {shape{66, 512}, {61, 515}, {70, 270}})
    for (const index_t skipped : {0, 1}) {
      const auto x = random_matrix<T>({s.rows, s.columns + skipped}, 0, 3);
      const auto bias = random_matrix<T>(s, 0, 9), old = random_matrix<T>(s, 0, 9);
      const auto whole = upload(x);
      auto y = upload(old);
      launch_as<box<T>>("stencil", whole(all, slice{.start = skipped}), upload(bias), y);
      expect_matrix(y, s, [&](index_t i, index_t j) {
        if (i == 0 || j == 0 || i == s.rows - 1 || j == s.columns - 1)
          return old(i, j);
        auto down = [&](index_t k) {
          return x(i - 1, k + skipped) + x(i, k + skipped) + 2 * x(i + 1, k + skipped);
        };
        return static_cast<T>(down(j - 1) - down(j) + 3 * down(j + 1) + bias(i, j));
      });
    }
}

TEST(a_stencil_of_a_stencil_on_bytes) { check_box<std::uint8_t>(); }
TEST(a_stencil_of_a_stencil_on_shorts) { check_box<short>(); }
TEST(a_stencil_of_a_stencil_on_floats) { check_box<float>(); }
TEST(a_stencil_of_a_stencil_on_doubles) { check_box<double>(); }

template <class T> AXLE_KERNEL auto wrapped(ax::in<T, 2> x, ax::in<int> rule) {
  auto column = ax::roll(x, 2, axis<0>) + x + ax::roll(x, -1, axis<0>);
  return rule[ax::roll(column, 1) + 2 * column + ax::roll(ax::roll(column, -2), -1)];
}

template <class T> static void check_wrapped(const char *variant, shape s) {
  const auto x = random_matrix<T>(s, 0, 2);
  const auto rule = integers<int>(25, -99, 99);
  expect_matrix(launch_as<wrapped<T>>(variant, upload(x), upload(rule)), s,
                [&](index_t i, index_t j) {
                  auto column = [&](index_t k) {
                    auto at = [&](index_t row) {
                      return x((row + 2 * s.rows) % s.rows, (k + s.columns) % s.columns);
                    };
                    return at(i - 2) + at(i) + at(i + 1);
                  };
                  return rule[column(j - 1) + 2 * column(j) + column(j + 3)];
                });
}

TEST(periodic_edges_before_a_checked_gather) {
  for (const shape s : {shape{32, 128}, {33, 256}, {50, 131}, {64, 129}}) {
    check_wrapped<std::uint8_t>("stencil", s);
    check_wrapped<int>("stencil", s);
  }
  for (const shape s : {shape{1, 1}, {2, 3}, {1, 300}, {300, 2}, {0, 5}})
    check_wrapped<int>("", s);
}

template <int Radius> AXLE_KERNEL auto star(ax::in<float, 3> u, ax::in<float> weights) {
  auto at = [&](int k, int along) { return slice{Radius + k, u.extent(along) - Radius + k}; };
  const slice x = at(0, 0), y = at(0, 1), z = at(0, 2);
  ax::expr<float, 3> total = u(x, y, z);
  for (int k = 1; k <= Radius; ++k)
    total = total +
            weights(k - 1) * (u(at(k, 0), y, z) - u(at(-k, 0), y, z) + u(x, at(k, 1), z) +
                              2 * u(x, at(-k, 1), z) + u(x, y, at(k, 2)) + 3 * u(x, y, at(-k, 2)));
  return ax::reshape(total, total.extent(0), total.extent(1), total.extent(2));
}

template <int Radius> static void check_star(index_t planes, index_t rows, index_t columns) {
  const index_t pitch = columns + 2 * Radius, plane = (rows + 2 * Radius) * pitch;
  const auto u = integers<float>((planes + 2 * Radius) * plane, -9, 9),
             w = integers<float>(Radius, 1, 5);
  const auto result = launch_as<star<Radius>>(
      "stencil", ax::array<float, 3>(u, planes + 2 * Radius, rows + 2 * Radius, pitch), upload(w));
  host<float> got(result.size());
  ax::copy(result, ax::host_view<float, 3>(got.data(), {planes, rows, columns}));
  expect_each(got, planes * rows * columns, [&](index_t n) {
    const float *at = &u[(n / columns / rows + Radius) * plane +
                         (n / columns % rows + Radius) * pitch + n % columns + Radius];
    return fold(Radius, *at, [&](index_t r) {
      const index_t k = r + 1;
      return w[r] * (at[k * plane] - at[-k * plane] + at[k * pitch] + 2 * at[-k * pitch] + at[k] +
                     3 * at[-k]);
    });
  });
}

TEST(three_axes_and_weights_from_an_array) {
  check_star<1>(15, 75, 62);
  check_star<1>(9, 15, 127);
  check_star<3>(15, 14, 66);
}

AXLE_KERNEL void filtered(ax::in<int> x, ax::in<int> taps, ax::out<int> y) {
  ax::expr<int> total = ax::full(0, y.size());
  for (int k = 0; k < 21; ++k)
    total = total + taps(k) * x(slice{k, k + y.size()});
  y = total;
}

TEST(one_axis_and_a_long_filter) {
  for (const index_t n : {1000, 1536, 3073, 5000}) {
    const auto x = integers<int>(n + 20, -9, 9), taps = integers<int>(21, -9, 9);
    ax::array<int> y(2 * n);
    for (const index_t step : {1, -1, 2}) {
      const auto place = y(slice{.step = step})(slice{0, n});
      launch_as<filtered>("stencil", upload(x), upload(taps), place);
      host<int> got(n);
      ax::copy(place, got);
      expect_each(got, n, [&](index_t i) {
        return fold(21, 0, [&](index_t k) { return taps[k] * x[i + k]; });
      });
    }
  }
}

AXLE_KERNEL void colours(ax::in<std::uint8_t, 3> x, ax::out<std::uint8_t, 3> y) {
  ax::require(x.extent(2) == 3);
  y = x(before, inner) + x(after, inner) + 2 * x(inner, before) + 3 * x(inner, after);
}

TEST(interleaved_channels) {
  for (const shape s : {shape{16, 512}, {20, 510}, {17, 333}}) {
    const index_t pitch = 3 * (s.columns + 2);
    const auto x = integers<std::uint8_t>((s.rows + 2) * pitch, 0, 30);
    host<std::uint8_t> y(s.rows * s.columns * 3);
    ax::array<std::uint8_t, 3> result(s.rows, s.columns, 3);
    launch_as<colours>("stencil", ax::array<std::uint8_t, 3>(x, s.rows + 2, s.columns + 2, 3),
                       result);
    ax::copy(result, ax::host_view<std::uint8_t, 3>(y.data(), {s.rows, s.columns, 3}));
    expect_each(y, y.size(), [&](index_t n) {
      const std::uint8_t *at = &x[(n / (3 * s.columns) + 1) * pitch + n % (3 * s.columns) + 3];
      return static_cast<std::uint8_t>(at[-pitch] + at[pitch] + 2 * at[-3] + 3 * at[3]);
    });
  }
}

AXLE_KERNEL void relaxed(ax::inout<int, 2> p) {
  p(inner, inner) = p(before, inner) + p(after, inner) + p(inner, before) + p(inner, after);
  p(all, -1) = p(all, -2);
  p(0) = p(1);
  p(all, 0) = p(all, 1) + 1;
  p(-1) = -p(-2);
}

TEST(a_step_and_its_four_edges_take_two_stages) {
  for (const shape s : {shape{2, 2}, {3, 2}, {3, 3}, {40, 50}, {150, 3}, {3, 20000}}) {
    const auto old = random_matrix<int>(s);
    auto p = upload(old);
    expect(ax::describe<relaxed>(p).stages.size() <= 2);
    ax::launch<relaxed>(p);
    expect_matrix(p, s, [&](index_t i, index_t j) {
      auto stepped = [&](index_t r, index_t c) {
        return r == 0 || c == 0 || r == s.rows - 1 || c == s.columns - 1
                   ? old(r, c)
                   : old(r - 1, c) + old(r + 1, c) + old(r, c - 1) + old(r, c + 1);
      };
      auto right = [&](index_t r, index_t c) { return stepped(r, c - (c == s.columns - 1)); };
      auto top = [&](index_t r, index_t c) { return right(r + (r == 0), c); };
      auto left = [&](index_t r, index_t c) { return c == 0 ? top(r, 1) + 1 : top(r, c); };
      return i == s.rows - 1 ? -left(i - 1, j) : left(i, j);
    });
  }
}

AXLE_KERNEL void both_ends(ax::in<int> head, ax::in<int> tail, ax::inout<int> y) {
  y(slice{0, 100}) += ax::cast<int>(ax::iota(y(slice{0, 100}).size())) + head(0);
  y(slice{.start = y.size() - tail.size()}) *= tail;
}

TEST(parts_keep_their_order_where_they_do_overlap) {
  for (const index_t n : {50, 100, 130, 5000, 5100, 9000}) {
    const index_t last = std::min<index_t>(n, 5000);
    const auto old = integers<int>(n, -9, 9), tail = integers<int>(last, -9, 9);
    auto y = upload(old);
    ax::launch<both_ends>(upload(host<int>{7}), upload(tail), y);
    expect_each(y, n, [&](index_t i) {
      return (old[i] + (i < 100 ? static_cast<int>(i) + 7 : 0)) *
             (i < n - last ? 1 : tail[i - (n - last)]);
    });
  }
}

AXLE_KERNEL void staggered(ax::in<int, 2> h, ax::inout<int, 2> across, ax::inout<int, 2> down) {
  const slice head{0, -1}, tail{.start = 1};
  down(0) = 1;
  down(tail) -= h(tail) - h(head);
  across(all, tail) -= h(all, tail) - h(all, head);
}

TEST(large_parts_of_different_shapes_share_a_launch) {
  for (const shape s : {shape{1, 1}, {2, 700}, {64, 128}, {101, 77}}) {
    const auto h = random_matrix<int>(s), old = random_matrix<int>(s);
    auto across = upload(old), down = upload(old);
    launch_as<staggered>("joint", upload(h), across, down);
    expect_matrix(down, s,
                  [&](index_t i, index_t j) { return i ? old(i, j) - h(i, j) + h(i - 1, j) : 1; });
    expect_matrix(across, s, [&](index_t i, index_t j) {
      return old(i, j) - (j ? h(i, j) - h(i, j - 1) : 0);
    });
  }
}
