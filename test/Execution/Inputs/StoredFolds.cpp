// The source of the module in stored-1-folds.tar.xz. Its results show the order of each fold:
// floating sums round by it, and chains do not commute.

#include <axle/axle.h>

#include <cstdint>

namespace ax = axle;
using ax::axis, ax::keepdims, ax::newaxis, ax::slice;

struct Chain {
  std::uint32_t scale, offset;
};
constexpr auto compose = [](Chain f, Chain g) {
  return Chain{f.scale * g.scale, f.offset * g.scale + g.offset};
};

AXLE_KERNEL float total(ax::in<float> x) { return ax::sum(x); }

AXLE_KERNEL void running(ax::in<float> x, ax::out<float> y) { y = ax::cumsum(x); }

AXLE_KERNEL Chain chained(ax::in<Chain> x) { return ax::reduce(x, Chain{1, 0}, compose); }

AXLE_KERNEL void chained_rows(ax::in<Chain, 2> x, ax::out<Chain> y) {
  y = ax::reduce(x, Chain{1, 0}, compose, axis<1>);
}

AXLE_KERNEL void row_totals(ax::in<float, 2> x, ax::out<float> y) { y = ax::sum(x, axis<1>); }

AXLE_KERNEL void running_rows(ax::in<float, 2> x, ax::out<float, 2> y) {
  y = ax::cumsum(x, axis<1>);
}

AXLE_KERNEL void shares(ax::in<float, 2> x, ax::out<float, 2> y) {
  auto gap = ax::max(x, axis<1>, keepdims) - x;
  y = gap / ax::sum(gap, axis<1>, keepdims);
}

AXLE_KERNEL void distances(ax::in<float> x, ax::in<float> y, ax::out<float> totals) {
  totals = ax::sum(ax::abs(x(slice{}, newaxis) - y), axis<1>);
}

AXLE_KERNEL void weigh(ax::in<int> keys, ax::in<float> weights, ax::inout<float> bins) {
  ax::scatter_add(bins, keys, weights);
}

AXLE_KERNEL float weigh_and_total(ax::in<int> keys, ax::in<float> weights, ax::inout<int> bins) {
  ax::scatter_add(bins, keys, 1);
  return ax::sum(weights);
}
