// Kernels give on sharded arrays what they give on whole ones.
// REQUIRES: openmpi
// RUN: %on-cpu %openmpi -n 1 interop-sharded-kernels
// RUN: %on-cpu %openmpi -n 2 interop-sharded-kernels
// RUN: %on-cpu %openmpi -n 3 interop-sharded-kernels
// RUN: %on-cpu %openmpi -n 5 interop-sharded-kernels
// RUN: %on-reference %openmpi -n 2 interop-sharded-kernels --few-sizes
// RUN: %on-sm90 %openmpi -n 1 interop-sharded-kernels
// RUN: %on-sm75 %openmpi -n 2 interop-sharded-kernels
// RUN: %on-sm90 AXLE_SIM_DEVICES=3 AXLE_NCCL=%nccl %openmpi -n 3 interop-sharded-kernels
// RUN: %on-sm90 AXLE_SIM_DEVICES=2 %openmpi -n 5 interop-sharded-kernels
// RUN: %if gpu %{ %on-gpu %openmpi -n 3 interop-sharded-kernels %}

#include "Sharding.h"

using matrix = ax::in<int, 2>;
using ax::axis;

AXLE_KERNEL auto positions(matrix x, ax::in<int> row, int scale) {
  const auto noise = ax::random::bits(7, x.extent(0), x.extent(1)) % 5;
  return x * scale + row + ax::iota(x.extent(0))(slice{}, ax::newaxis) + x.size() + noise;
}

AXLE_KERNEL void heat_step(ax::inout<float, 2> u) {
  constexpr slice in{1, -1}, before{0, -2}, after{2};
  u(in, in) = u(before, in) + u(after, in) + u(in, before) + u(in, after) - 4 * u(in, in);
  u(0) = u(1);
  u(-1) = 2 * u(0);
  u(slice{}, 0) = 1;
}

AXLE_KERNEL auto shifts(ax::in<int> x, index_t k) {
  return std::tuple(ax::roll(x, k) - ax::roll(x, -1) + x, x(slice{k}), ax::flip(x),
                    x(slice{.step = 3}), ax::concat(x, 5, x(slice{1})));
}

AXLE_KERNEL auto padded(matrix x, index_t k) {
  return std::tuple(ax::pad(x, k, 2, 7) + ax::pad(x, k, 2, ax::edge),
                    ax::pad(x, k, 1, ax::wrap, axis<0>) * ax::pad(x, 1, k, ax::reflect, axis<0>),
                    ax::sum(ax::windows(ax::pad(x, k, k), k, axis<0>), axis<2>));
}

AXLE_KERNEL void reshaped(ax::in<int, 3> x, ax::out<int> flat, ax::out<int, 2> merged) {
  const auto rows = ax::reshape(x, x.extent(0) * x.extent(1), x.extent(2));
  flat = ax::reshape(x - ax::max(x, axis<2>, ax::keepdims), -1);
  merged = ax::cumsum(rows, axis<1>);
}

/// It does not commute, so a fold notices two parts that are out of order.
struct line {
  unsigned scale, offset;
  bool operator==(const line &) const = default;
};
constexpr auto then = [](line f, line g) {
  return line{f.scale * g.scale, f.offset * g.scale + g.offset};
};
constexpr auto line_of = [](unsigned n) { return line{2 * n + 3, n * n + 1}; };

AXLE_KERNEL auto reductions(ax::in<int, 3> x) {
  const auto lines = ax::map(line_of, x);
  return std::tuple(ax::sum(x), ax::sum(x, axis<0>), ax::sum(x, axis<0, 2>), ax::sum(x, axis<1>),
                    ax::reduce(lines, line{3, 1}, then),
                    ax::reduce(ax::flip(lines, axis<0>), line{3, 1}, then, axis<0>));
}

AXLE_KERNEL auto extremes(matrix x) {
  return std::tuple(ax::argmax(x), x - ax::min(x, axis<0>), x(-1, 0), ax::sum(x[x > 4]));
}

AXLE_KERNEL auto scans(ax::in<int> x, matrix y) {
  const auto lines = ax::map(line_of, x);
  return std::tuple(ax::scan(lines, then), ax::exclusive_scan(lines, line{5, 2}, then),
                    ax::flip(ax::cumsum(ax::flip(ax::diff(x)))),
                    ax::cumsum(x, ax::segments{x == 0}),
                    ax::cumsum(ax::cummax(y, axis<0>), axis<1>));
}

AXLE_KERNEL auto binned(ax::in<int> keys, ax::in<float> x, ax::inout<float> totals,
                        ax::inout<int> least, ax::inout<ax::half> narrow) {
  ax::scatter_add(totals(slice{2}), keys, x);
  ax::scatter_min(least, keys, ax::cast<int>(x) - 3);
  ax::scatter_max(narrow, keys, ax::cast<ax::half>(x));
  return std::tuple(ax::histogram(x, 4, 0.0f, 8.0f), ax::bincount(keys, 10)[keys]);
}

AXLE_KERNEL auto filtered(matrix x, ax::in<int> table) {
  const auto column = x(slice{}, 0);
  return std::tuple(column[ax::iota(column.size()) % 3 == 0], x[x > 5], table[table > 5],
                    ax::nonzero(ax::flip(x, axis<0>)), ax::count(x > 5));
}

AXLE_KERNEL auto along_rows(ax::in<float, 2> x, ax::in<float, 2> w) {
  const auto gaps = x(slice{}, ax::newaxis) - w;
  return std::tuple(ax::sort(x, axis<1>), ax::matmul(x, ax::transpose(w)),
                    ax::matmul(ax::transpose(x), x),
                    ax::argmin(ax::sum(gaps * gaps, axis<2>), axis<1>));
}

AXLE_KERNEL int relax(ax::inout<float, 2> u, float tolerance) {
  for (int rounds = 1;; ++rounds) {
    const auto next =
        ax::floor((ax::roll(u, 1, axis<0>) + ax::roll(u, -1, axis<0>) + ax::roll(u, 1) + u) / 5);
    const float change = ax::max(ax::abs(next - u));
    u = next;
    if (change <= tolerance)
      return rounds;
  }
}

AXLE_KERNEL auto eliminate(ax::inout<unsigned, 2> a, int steps) {
  ax::expr<unsigned, 2> total = ax::zeros<unsigned>(a.extent(0), a.extent(1));
  for (int k = 0; k < steps; ++k) {
    a(slice{k + 1}) -= a(k) * a(slice{k + 1}, 0, ax::newaxis);
    if (ax::sum(a) % 2 == 0)
      total = total + ax::roll(total, 2, axis<0>) + a;
  }
  return total;
}

namespace {

TEST(begin) { begin_mpi(); }

TEST(extents_positions_and_random_numbers_are_those_of_the_whole) {
  for (const index_t rows : row_counts())
    for (const index_t columns : {0, 5})
      agrees<positions>().on(numbers<int>(rows, columns), whole(numbers<int>(columns)), 3);
}

TEST(stencils) {
  for (const index_t rows : row_counts(2))
    agrees<heat_step>().on(numbers<float>(rows, 37));
}

TEST(shifts_of_any_width) {
  for (const index_t rows : row_counts(1))
    for (const index_t k : {1, 4, 50}) {
      agrees<shifts>().on(numbers<int>(rows), k);
      agrees<padded>().on(numbers<int>(rows, 3), k);
    }
}

TEST(reshapes) {
  for (const index_t rows : row_counts())
    agrees<reshaped>().on(numbers<int>(rows, 3, 5), numbers<int>(rows * 15),
                          numbers<int>(rows * 3, 5));
}

TEST(folds_go_in_order) {
  for (const index_t rows : row_counts()) {
    for (const index_t columns : {0, 3})
      agrees<reductions>().on(numbers<int>(rows, 2, columns));
    agrees<scans>().on(numbers<int>(rows), numbers<int>(rows, 4));
  }
  for (const index_t rows : row_counts(1))
    agrees<extremes>().on(numbers<int>(rows, 6));
}

TEST(scatters_that_merge) {
  for (const index_t rows : row_counts())
    agrees<binned>().on(numbers<int>(rows), numbers<float>(rows), whole(numbers<float>(12)),
                        whole(numbers<int>(10)), whole(ax::array<ax::half>(11)));
}

TEST(filters_sorts_and_products) {
  for (const index_t rows : row_counts()) {
    agrees<filtered>().on(numbers<int>(rows, 3), whole(numbers<int>(20)));
    agrees<along_rows>().on(numbers<float>(rows, 9), whole(numbers<float>(6, 9)));
  }
}

TEST(loops) {
  for (const index_t rows : row_counts(1)) {
    agrees<relax>().on(numbers<float>(rows, 8), 0.0f);
    agrees<eliminate>().on(numbers<unsigned>(rows, 4), int(std::min<index_t>(rows, 70)));
  }
}

TEST(end) { MPI_Finalize(); }

} // namespace
