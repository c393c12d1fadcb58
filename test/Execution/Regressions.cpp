// Faults that the random programs found, each reduced to a small kernel.
// RUN: %on-every-device execution-regressions

#include "Axes.h"

// The skeletons and the scalar code for the degrees of freedom both call llvm.smax.i64.
AXLE_KERNEL auto scan_tail(ax::in<int> x, index_t n) {
  return std::tuple{ax::cumsum(x(slice{.start = 2})), ax::var(ax::iota(n), ax::ddof{1})};
}

TEST(an_intrinsic_in_both_a_skeleton_and_scalar_code) {
  const auto [sums, variance] = ax::launch<scan_tail>(host<int>{1, 2, 3, 4}, 3);
  expect_elements(sums, {3, 7});
  expect_near(variance, 1, 1e-12);
}
