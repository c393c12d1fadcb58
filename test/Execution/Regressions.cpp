// Faults that the random programs found, each reduced to a small kernel.
// RUN: %on-every-device execution-regressions
// RUN: %cxx -std=c++20 -I %root/include -S %s -o %t.s 2>&1 | FileCheck --allow-empty %s

#include "Axes.h"

#include <axle/numeric.h>
#include <axle/shapes.h>

#include <complex>

// The skeletons and the scalar code for the degrees of freedom both call llvm.smax.i64.
AXLE_KERNEL auto scan_tail(ax::in<int> x, index_t n) {
  return std::tuple{ax::cumsum(x(slice{.start = 2})), ax::var(ax::iota(n), ax::ddof{1})};
}

TEST(an_intrinsic_in_both_a_skeleton_and_scalar_code) {
  const auto [sums, variance] = ax::launch<scan_tail>(host<int>{1, 2, 3, 4}, 3);
  expect_elements(sums, {3, 7});
  expect_near(variance, 1, 1e-12);
}

// g++ remarks on its ABI wherever a small struct with a complex<float> at offset 4 is passed by
// value.
// CHECK-NOT: note:
AXLE_KERNEL auto complex_moments(ax::in<std::complex<float>> z) {
  return std::tuple{ax::sum(z), ax::var(z)};
}

AXLE_KERNEL auto complex_steps(ax::in<std::complex<float>> z) { return ax::recurrence(0.5, z); }

TEST(complex_reductions_compile_without_a_remark) {
  const auto [sum, variance] =
      ax::launch<complex_moments>(host<std::complex<float>>{{1, 2}, {3, 4}});
  expect_near(sum.real(), 4, 0);
  expect_near(sum.imag(), 6, 0);
  expect_near(variance, 2, 1e-6);
  expect_elements(ax::launch<complex_steps>(host<std::complex<float>>{{2, 4}, 1}),
                  {{2, 4}, {2, 2}});
}

// None of these sources needs the index to find its value.
AXLE_KERNEL auto from_full(index_t n, ax::in<int> at) { return ax::full(7, n)[at]; }
AXLE_KERNEL auto from_one_row(ax::in<int> x, ax::in<int> at) { return ax::sum(x(newaxis)[at]); }
AXLE_KERNEL auto from_broadcast(ax::in<int> x, index_t n, ax::in<int> at) {
  return ax::sum((ax::full(1, n)(slice{}, newaxis) * x)[at]);
}

TEST(an_index_is_checked_though_all_rows_are_equal) {
  const host<int> x{1, 2, 3};
  expect_elements(ax::launch<from_full>(3, host<int>{2, 0}), {7, 7});
  expect_same(ax::launch<from_one_row>(x, host<int>{0, 0}), 12L);
  expect_same(ax::launch<from_broadcast>(x, 4, host<int>{3, 1, 0}), 18L);
  for (const int wrong : {-1, 4}) {
    const host<int> at{0, wrong};
    expect_error(ax::errc::index, [&] { ax::launch<from_full>(4, at).to_vector(); });
    expect_error(ax::errc::index, [&] { ax::launch<from_one_row>(x, at); });
    expect_error(ax::errc::index, [&] { ax::launch<from_broadcast>(x, 4, at); });
  }
}

// The second store reads the first, whose map has fewer axes than the array.
AXLE_KERNEL void set_and_reverse(ax::inout<int> x) {
  x(-1) = 7;
  ax::flip(x) = x + 1;
}

TEST(a_store_overwrites_what_it_reads_of_a_store_to_one_element) {
  host<int> x{1, 2, 3};
  ax::launch<set_and_reverse>(x);
  expect_elements(x, {8, 3, 2});
}

AXLE_KERNEL auto totals_before_a_store(ax::inout<float, 2> y) {
  const auto sums = ax::sum(y, ax::axis<1>), largest = ax::max(y, ax::axis<0>);
  y = 0;
  return std::pair(ax::sum(sums), ax::max(largest));
}

TEST(a_reduction_of_a_reduction_keeps_what_it_read) {
  ax::array<float, 2> y(host<float>{1, 2, 3, 4, 5, 6}, 2, 3);
  const auto [sum, largest] = ax::launch<totals_before_a_store>(y);
  expect_same(sum, 21.0f);
  expect_same(largest, 6.0f);
}

// LLVM does not unroll this loop, and those that `scatter` has inside it must still go.
AXLE_KERNEL void scattered_in_rounds(ax::in<int> at, ax::in<int> go, int always, int stop,
                                     ax::inout<int, 3> y) {
  int round = 0;
  while (++round < 4 && (ax::max(go) > 0 || always % 2 == 0)) {
    const ax::expr<int> rows = at + round;
    if (stop % 3 != 0)
      break;
    ax::scatter(y, rows, round);
  }
}

TEST(loops_of_the_library_unroll_inside_one_that_stays) {
  ax::array<int, 3> y(5, 1, 1);
  ax::launch<scattered_in_rounds>(host<int>{1}, host<int>{3}, 1, 0, y);
  expect(y.to_vector() == std::vector{0, 0, 1, 2, 3});
}

// A warp at the end of a row overlaps its neighbour, and must not read what that one stores.
AXLE_KERNEL void add_slopes(ax::in<int, 2> x, ax::inout<int, 2> y) {
  const ax::slice all{};
  y += x(all, ax::slice{0, -2}) + x(all, ax::slice{1, -1}) - 2 * x(all, ax::slice{2});
}

TEST(a_small_stencil_adds_in_place) {
  const index_t rows = 3, columns = 1101;
  const auto x = integers<int>(rows * (columns + 2), -9, 9);
  ax::array<int, 2> y(rows, columns);
  ax::launch<add_slopes>(ax::array<int, 2>(x, rows, columns + 2), y);
  const std::vector<int> got = y.to_vector();
  for (index_t n = 0; n < rows * columns; ++n) {
    const index_t at = n + n / columns * 2;
    expect_same(got[n], x[at] + x[at + 1] - 2 * x[at + 2]);
  }
}

AXLE_KERNEL auto crossed(ax::in<int, 2> a, ax::in<int, 2> b) {
  ax::require(a.extent(1) == 3);
  return ax::reshape(ax::roll(a, -1) * ax::roll(b, 4) - ax::roll(a, 1) * ax::roll(b, 2), -1);
}

TEST(rolls_along_a_short_axis) {
  const ax::array<int, 2> a(host<int>{1, 2, 3, 0, 1, 0}, 2, 3),
      b(host<int>{4, 5, 6, 1, 0, 0}, 2, 3);
  expect_elements(ax::launch<crossed>(a, b), {-3, 6, -3, 0, 0, -1});
}

// Nothing reads what these scatter. The first computes its indices in a stage of their own.
AXLE_KERNEL void bounded_then_filled(ax::inout<std::int8_t, 2> y, ax::in<int> at, int n) {
  ax::scatter_min(y, at % n % (n - 1), ax::cast<std::int8_t>(at)(slice{}, newaxis));
  y = 1;
}

AXLE_KERNEL void scattered_before_a_branch(ax::in<int> at, ax::inout<int> y) {
  ax::scatter(ax::local<int>(4), at, at);
  if (ax::sum(at) > 0)
    y = 2;
}

TEST(a_scatter_is_checked_though_nothing_reads_it) {
  ax::array<std::int8_t, 2> bytes(2, 3);
  ax::array<int> y(1);
  ax::launch<bounded_then_filled>(bytes, host<int>{1}, 99);
  expect(bytes.to_vector() == std::vector<std::int8_t>(6, 1));
  ax::launch<scattered_before_a_branch>(host<int>{3}, y);
  expect_elements(y, {2});
  expect_error(ax::errc::index, [&] {
    ax::launch<bounded_then_filled>(bytes, host<int>{2}, 99);
    bytes.to_vector();
  });
  expect_error(ax::errc::index, [&] {
    ax::launch<scattered_before_a_branch>(host<int>{4}, y);
    y.to_vector();
  });
}
