// The source of the module in stored-2.tar.xz. Its kernels cover all that format 2 adds.

#include <axle/all.h>

namespace ax = axle;
using ax::axis, ax::keepdims, ax::slice;

struct weighting {
  float weights[2];
  short shift;
};

AXLE_KERNEL void relax(int steps, ax::inout<int> u) {
  for (int step = 0; step < steps; ++step)
    u(slice{1, -1}) = u(slice{0, -2}) + u(slice{.start = 2}) + step;
}

AXLE_KERNEL int halvings(ax::inout<int> x, int most) {
  int count = 0;
  for (; ax::max(x) > most; ++count)
    x /= 2;
  return count;
}

AXLE_KERNEL ax::expr<long> counted(ax::in<int> x) { return ax::iota(ax::sum(x)); }

AXLE_KERNEL ax::expr<int> sorted(ax::in<int> x) { return ax::sort(x); }

AXLE_KERNEL ax::expr<int> positive(ax::in<int> x) { return x[x > 0]; }

AXLE_KERNEL void product(ax::in<ax::half, 2> a, ax::in<ax::half, 2> b, ax::out<float, 2> c) {
  c = ax::matmul(a, b);
}

AXLE_KERNEL void gaps(ax::in<int, 2> x, ax::out<int, 2> y) {
  y = ax::max(x, axis<1>, keepdims) - x;
}

AXLE_KERNEL void sums(ax::in<int> x, ax::out<long> y) { y = ax::cumsum(x); }

AXLE_KERNEL float weighted(weighting w, ax::in<float> x, ax::in<int> at) {
  ax::require(x.size() > 1);
  return w.weights[0] * ax::sum(x) + w.weights[1] * x(at(0)) + static_cast<float>(w.shift);
}
