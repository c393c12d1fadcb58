// The workloads on matrices.

#include "Samples.h"
#include "Workloads.h"

#include <axle/axle.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace ax = axle;
using ax::index_t;

namespace kernels {

using ax::axis, ax::keepdims, ax::newaxis, ax::slice;

AXLE_KERNEL void stencil(ax::in<float, 2> a, ax::out<float, 2> y) {
  const slice before{0, -2}, inner{1, -1}, after{.start = 2};
  y = 0.25f * (a(before, inner) + a(after, inner) + a(inner, before) + a(inner, after));
}

AXLE_KERNEL void add_transposed(ax::in<float, 2> a, ax::in<float, 2> b, ax::out<float, 2> y) {
  y = a + ax::transpose(b);
}

template <int K> AXLE_KERNEL void sums(ax::in<float, 2> x, ax::out<float> y) {
  y = ax::sum(x, axis<K>);
}

template <int K> AXLE_KERNEL void cumsums(ax::in<float, 2> x, ax::out<float, 2> y) {
  y = ax::cumsum(x, axis<K>);
}

AXLE_KERNEL void softmax(ax::in<float, 2> x, ax::out<float, 2> y) {
  auto e = ax::exp(x - ax::max(x, axis<1>, keepdims));
  y = e / ax::sum(e, axis<1>, keepdims);
}

constexpr float epsilon = 1e-5f, softening = 1e-3f;

AXLE_KERNEL void layernorm(ax::in<float, 2> x, ax::in<float> gain, ax::in<float> bias,
                           ax::out<float, 2> y) {
  auto d = x - ax::mean(x, axis<1>, keepdims);
  y = d / ax::sqrt(ax::mean(d * d, axis<1>, keepdims) + epsilon) * gain + bias;
}

AXLE_KERNEL void allpairs(ax::in<float> x, ax::in<float> y, ax::in<float> z, ax::in<float> charge,
                          ax::out<float> potential) {
  auto dx = x(slice{}, newaxis) - x, dy = y(slice{}, newaxis) - y, dz = z(slice{}, newaxis) - z;
  potential = ax::sum(charge * ax::rsqrt(dx * dx + dy * dy + dz * dz + softening), axis<1>);
}

} // namespace kernels

namespace {

ax::view<float, 2> as_matrix(ax::array<float> &x, shape matrix) {
  return {x.data(), {matrix.rows, matrix.columns}};
}

index_t side_of(index_t n) { return static_cast<index_t>(std::sqrt(static_cast<double>(n))); }
shape square(index_t n) { return {side_of(n), side_of(n)}; }
/// 65536 x 4096 at full size.
shape rows(index_t n) { return {side_of(n) * 4, side_of(n) / 4}; }

/// One row or column of a matrix.
struct line {
  index_t number, first, step, length;

  index_t at(index_t i) const { return first + i * step; }
};

/// Lines along `axis`, from the first to the last. A reference reads a whole line, so long ones
/// are few.
std::vector<line> sample_lines(int axis, shape matrix) {
  const index_t length = axis == 0 ? matrix.rows : matrix.columns, all = matrix.size() / length;
  const index_t count = std::min(all, std::clamp<index_t>((1 << 22) / length, 2, 16));
  std::vector<line> lines;
  for (index_t k = 0; k < count; ++k) {
    const index_t number = (all - 1) * k / std::max<index_t>(count - 1, 1);
    lines.push_back(axis == 0 ? line{number, number, matrix.columns, length}
                              : line{number, number * length, 1, length});
  }
  return lines;
}

float element(const ax::array<float> &y, index_t i) { return y(ax::slice{i, i + 1}).item(); }

/// Checks elements from a line's first to its last, in order. `want` takes a position in the line.
template <class F>
void check_line(const ax::array<float> &y, line along, double tolerance, F want) {
  const index_t count = std::min<index_t>(along.length, 32);
  for (index_t k = 0; k < count; ++k) {
    const index_t i = (along.length - 1) * k / std::max<index_t>(count - 1, 1);
    check(element(y, along.at(i)), want(i), tolerance);
  }
}

/// The sum of `f(x)` over a line of `xs`.
template <class F> double total_of(line along, F f) {
  double total = 0;
  for (index_t i = 0; i < along.length; ++i)
    total += f(xs(along.at(i)));
  return total;
}

void stencil(index_t n, const measure &time) {
  const index_t side = side_of(n), inner = side - 2;
  auto a = on_device(xs, side * side), y = ax::array<float>(inner * inner);
  auto work = [&] {
    ax::launch<kernels::stencil>(as_matrix(a, square(n)), as_matrix(y, {inner, inner}));
  };
  work();
  check_samples(y, 1e-6, [&](index_t i) {
    const index_t centre = (i / inner + 1) * side + i % inner + 1;
    return (double{xs(centre - side)} + xs(centre + side) + xs(centre - 1) + xs(centre + 1)) / 4;
  });
  time(work);
}

void transpose(index_t n, const measure &time) {
  const shape matrix = square(n);
  const index_t side = matrix.rows;
  auto a = on_device(xs, matrix.size()), b = on_device(ys, matrix.size());
  ax::array<float> y(matrix.size());
  auto work = [&] {
    ax::launch<kernels::add_transposed>(as_matrix(a, matrix), as_matrix(b, matrix),
                                        as_matrix(y, matrix));
  };
  work();
  check_samples(y, 0, [&](index_t i) { return xs(i) + ys(i % side * side + i / side); });
  time(work);
}

void layernorm(index_t n, const measure &time) {
  const shape matrix = rows(n);
  auto x = on_device(xs, matrix.size()), y = ax::array<float>(matrix.size());
  auto gain = on_device(fractions, matrix.columns), bias = on_device(ys, matrix.columns);
  auto work = [&] {
    ax::launch<kernels::layernorm>(as_matrix(x, matrix), gain, bias, as_matrix(y, matrix));
  };
  work();
  for (const line row : sample_lines(1, matrix)) {
    const double count = static_cast<double>(row.length);
    const double mean = total_of(row, std::identity{}) / count;
    const double variance =
        total_of(row, [&](double v) { return (v - mean) * (v - mean); }) / count;
    check_line(y, row, 1e-5, [&](index_t i) {
      return (xs(row.at(i)) - mean) / std::sqrt(variance + kernels::epsilon) * fractions(i) + ys(i);
    });
  }
  time(work);
}

/// `n` counts the pairs.
void allpairs(index_t n, const measure &time) {
  constexpr noise zs{4, -1, 1};
  const index_t points = side_of(n);
  auto x = on_device(xs, points), y = on_device(ys, points), z = on_device(zs, points);
  auto charge = on_device(fractions, points), potential = ax::array<float>(points);
  auto work = [&] { ax::launch<kernels::allpairs>(x, y, z, charge, potential); };
  work();
  auto want = [&](index_t i) {
    double total = 0;
    for (index_t j = 0; j < points; ++j) {
      const double dx = xs(i) - xs(j), dy = ys(i) - ys(j), dz = zs(i) - zs(j);
      total += fractions(j) / std::sqrt(dx * dx + dy * dy + dz * dz + kernels::softening);
    }
    return total;
  };
  check_samples(potential, 5e-6 * static_cast<double>(points), want, /*run=*/4);
  time(work);
}

void colsum(index_t n, const measure &time) { sum_along(0, square(n), time); }
void softmax(index_t n, const measure &time) { softmax_of_rows(rows(n), time); }
void rowcumsum(index_t n, const measure &time) { cumsum_along(1, rows(n), time); }

constexpr workload all_workloads[] = {
    {"stencil", 28, 8, 750, stencil},     {"transpose", 28, 12, 1080, transpose},
    {"colsum", 28, 4, 350, colsum},       {"softmax", 28, 8, 720, softmax},
    {"layernorm", 28, 8, 720, layernorm}, {"rowcumsum", 28, 8, 740, rowcumsum},
    {"allpairs", 32, 0, 2000, allpairs},
};

} // namespace

std::span<const workload> axis_workloads() { return all_workloads; }

void sum_along(int axis, shape matrix, const measure &time) {
  auto x = on_device(xs, matrix.size());
  ax::array<float> y(axis == 0 ? matrix.columns : matrix.rows);
  auto work = [&] {
    if (axis == 0)
      ax::launch<kernels::sums<0>>(as_matrix(x, matrix), y);
    else
      ax::launch<kernels::sums<1>>(as_matrix(x, matrix), y);
  };
  work();
  for (const line along : sample_lines(axis, matrix))
    check(element(y, along.number), total_of(along, std::identity{}), sum_tolerance(along.length));
  time(work);
}

void cumsum_along(int axis, shape matrix, const measure &time) {
  auto x = on_device(xs, matrix.size()), y = ax::array<float>(matrix.size());
  auto work = [&] {
    if (axis == 0)
      ax::launch<kernels::cumsums<0>>(as_matrix(x, matrix), as_matrix(y, matrix));
    else
      ax::launch<kernels::cumsums<1>>(as_matrix(x, matrix), as_matrix(y, matrix));
  };
  work();
  for (const line along : sample_lines(axis, matrix))
    check_line(y, along, sum_tolerance(along.length),
               [&, total = 0.0, next = index_t{0}](index_t i) mutable {
                 while (next <= i)
                   total += xs(along.at(next++));
                 return total;
               });
  time(work);
}

void softmax_of_rows(shape matrix, const measure &time) {
  auto x = on_device(xs, matrix.size()), y = ax::array<float>(matrix.size());
  auto work = [&] { ax::launch<kernels::softmax>(as_matrix(x, matrix), as_matrix(y, matrix)); };
  work();
  for (const line row : sample_lines(1, matrix)) {
    const double total = total_of(row, [](float v) { return std::exp(v); });
    check_line(y, row, 2e-5 / total, [&](index_t i) { return std::exp(xs(row.at(i))) / total; });
  }
  time(work);
}
