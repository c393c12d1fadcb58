// The source of the module in stored-1.tar.xz. Between them, its kernels have every layout.

#include <axle/axle.h>

namespace ax = axle;
using ax::axis, ax::keepdims, ax::newaxis, ax::slice;

AXLE_KERNEL void add(int a, ax::in<int, 2> x, ax::inout<int, 2> y) { y += a * x; }

AXLE_KERNEL void slopes(ax::in<int, 2> x, ax::out<int, 2> y) {
  y = x(slice{1}, slice{0, -1}) - x(slice{0, -1}, slice{1});
}

AXLE_KERNEL long total(ax::in<int> x) { return ax::sum(x); }

AXLE_KERNEL ax::expr<int> positive(ax::in<int> x) { return x[x > 0]; }

AXLE_KERNEL void tally(ax::in<int> x, ax::inout<int> bins) { ax::scatter_add(bins, x, 1); }

AXLE_KERNEL void gaps(ax::in<int, 2> x, ax::out<int, 2> y) {
  y = ax::max(x, axis<1>, keepdims) - x;
}

AXLE_KERNEL void peaks(ax::in<int, 2> x, ax::out<int, 2> y) { y = ax::cummax(x, axis<0>); }

AXLE_KERNEL void farthest(ax::in<int> x, ax::in<int> y, ax::out<int> distances) {
  distances = ax::max(ax::abs(x(slice{}, newaxis) - y), axis<1>);
}

AXLE_KERNEL int at(ax::in<int> x, ax::in<int> index) { return x(index(0)); }

AXLE_KERNEL ax::expr<long> totals(ax::in<int, 2> x) { return ax::sum(x, axis<0>); }
