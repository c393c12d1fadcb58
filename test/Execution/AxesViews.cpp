// Broadcasting, views and strides above rank 1, and the errors that go with them.
// RUN: %on-every-device execution-axes-views

#include "Axes.h"

AXLE_KERNEL void stencil(ax::out<float, 2> y, ax::in<float, 2> x) {
  const slice inner{1, -1}, before{.stop = -2}, after{.start = 2};
  y(inner, inner) =
      x(before, inner) + x(after, inner) + x(inner, before) + x(inner, after) - 4 * x(inner, inner);
}

TEST(a_stencil_leaves_the_border_alone_and_may_run_in_place) {
  for (shape s : shapes()) {
    auto x = random_matrix<float>(s);
    for (bool in_place : {false, true}) {
      ax::array<float, 2> from(x.elements, s.rows, s.columns), to(x.elements, s.rows, s.columns);
      ax::launch<stencil>(to, in_place ? to : from);
      expect_matrix(to, s, [&](index_t i, index_t j) {
        if (i == 0 || j == 0 || i == s.rows - 1 || j == s.columns - 1)
          return x(i, j);
        return x(i - 1, j) + x(i + 1, j) + x(i, j - 1) + x(i, j + 1) - 4 * x(i, j);
      });
    }
  }
}

AXLE_KERNEL auto add_transposed(ax::in<int, 2> a, ax::in<int, 2> b) { return a + ax::transpose(b); }
AXLE_KERNEL void symmetrize(ax::inout<int, 2> x) { x += ax::transpose(x); }

TEST(transposed_operands) {
  for (shape s : shapes()) {
    auto a = random_matrix<int>(s), b = random_matrix<int>({s.columns, s.rows});
    expect_matrix(ax::launch<add_transposed>(a.view(), b.view()), s,
                  [&](index_t i, index_t j) { return a(i, j) + b(j, i); });
  }
  for (index_t n : {0, 1, 5, 32, 33, 200}) {
    auto x = random_matrix<int>({n, n});
    ax::array<int, 2> y(x.elements, n, n);
    ax::launch<symmetrize>(y);
    expect_matrix(y, {n, n}, [&](index_t i, index_t j) { return x(i, j) + x(j, i); });
  }
}

AXLE_KERNEL void assign(ax::out<int, 2> y, ax::in<int, 2> x) { y = x; }

TEST(to_column_major_and_back) {
  for (shape s : shapes()) {
    auto x = random_matrix<int>(s);
    ax::array<int, 2> from(x.elements, s.rows, s.columns), columns(s.columns, s.rows);
    ax::array<int, 2> back(s.rows, s.columns);
    ax::launch<assign>(ax::transpose(columns), from);
    expect_matrix(columns, {s.columns, s.rows}, [&](index_t j, index_t i) { return x(i, j); });
    ax::copy(ax::transpose(columns), back);
    expect_matrix(back, s, std::cref(x));
  }
}

TEST(zero_and_negative_strides) {
  for (shape s : shapes()) {
    auto row = integers<int>(s.columns, -99, 99);
    auto on_device = upload(row);
    ax::array<int, 2> y(s.rows, s.columns);
    ax::view<int, 2> repeated(on_device.data() + s.columns - 1, {s.rows, s.columns}, {0, -1});
    ax::launch<assign>(y, repeated);
    expect_matrix(y, s, [&](index_t, index_t j) { return row[s.columns - 1 - j]; });
    if (s.rows > 1)
      expect_error(ax::errc::overlap, [&] { ax::launch<assign>(repeated, y); });
  }
}

AXLE_KERNEL auto outer(ax::in<int> u, ax::in<int> v) { return u(slice{}, newaxis) * v + v; }

TEST(new_and_missing_axes_stretch) {
  for (shape s : shapes()) {
    auto u = integers<int>(s.rows, -99, 99), v = integers<int>(s.columns, -99, 99);
    expect_matrix(ax::launch<outer>(u, v), s,
                  [&](index_t i, index_t j) { return u[i] * v[j] + v[j]; });
  }
}

AXLE_KERNEL void tumble(ax::inout<int, 2> x) { x = ax::roll(ax::flip(x, axis<0>), 3); }
AXLE_KERNEL auto refold(ax::in<int, 2> x) { return ax::reshape(ax::transpose(x), x.extent(0), -1); }

TEST(flip_roll_and_reshape) {
  for (shape s : shapes()) {
    auto x = random_matrix<int>(s);
    ax::array<int, 2> y(x.elements, s.rows, s.columns);
    expect_matrix(ax::launch<refold>(y), s, [&](index_t i, index_t j) {
      return x((i * s.columns + j) % s.rows, (i * s.columns + j) / s.rows);
    });
    ax::launch<tumble>(y);
    expect_matrix(y, s, [&](index_t i, index_t j) {
      return x(s.rows - 1 - i, (j + 3 * s.columns - 3) % s.columns);
    });
  }
}

AXLE_KERNEL auto rotate_axes(ax::in<index_t, 6> x) {
  return ax::reshape(ax::permute<5, 0, 1, 2, 3, 4>(x), -1);
}

TEST(rank_six) {
  const index_t last = 7, rest = 2 * 3 * 4 * 5 * 6;
  const ax::array<index_t, 6> x(generate(rest * last, [](index_t k) { return k; }), 2, 3, 4, 5, 6,
                                last);
  expect_each(ax::launch<rotate_axes>(x), rest * last,
              [&](index_t k) { return k % rest * last + k / rest; });
}

constexpr int mismatch_line = __LINE__ + 3;
AXLE_KERNEL void mismatch(ax::out<int, 2> y, ax::in<int, 2> a, ax::in<int, 2> b) {
  y = 1;
  y = a + b;
}

constexpr int pick_line = __LINE__ + 3;
AXLE_KERNEL void pick_row(ax::out<int> y, ax::in<int, 2> x, int row) {
  y = 1;
  y = x(row, slice{});
}

static void expect_mention(const std::string &message, const std::string &part,
                           place at = place::current()) {
  if (message.find(part) == std::string::npos)
    fail("no '" + part + "' in: " + message, at);
}

TEST(a_mismatch_names_both_shapes_and_writes_nothing) {
  ax::array<int, 2> y(3, 4), a(3, 4), b(1, 4); // an extent of 1 does not stretch
  const auto message = expect_error(ax::errc::shape, [&] { ax::launch<mismatch>(y, a, b); });
  expect_mention(message, "[3, 4]");
  expect_mention(message, "[1, 4]");
  expect_mention(message, "AxesViews.cpp:" + show(mismatch_line));
  expect_matrix(y, {3, 4}, [](index_t, index_t) { return 0; });
}

TEST(an_index_out_of_range_names_its_line_and_writes_nothing) {
  auto x = random_matrix<int>({3, 2});
  ax::array<int> y(2);
  for (int row : {3, -4}) {
    const auto message =
        expect_error(ax::errc::index, [&] { ax::launch<pick_row>(y, x.view(), row); });
    expect_mention(message, show(row));
    expect_mention(message, "AxesViews.cpp:" + show(pick_line));
    expect_elements(y, {0, 0});
  }
  ax::launch<pick_row>(y, x.view(), -3);
  expect_elements(y, {x(0, 0), x(0, 1)});
}
