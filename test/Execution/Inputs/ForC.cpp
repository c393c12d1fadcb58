// The module of CInterface.cpp.
#include <axle/axle.h>

namespace ax = axle;

struct sample {
  float place[2];
  unsigned kind : 3, weight : 5;
};

AXLE_KERNEL void add(long a, ax::inout<long> x) { x += a; }
AXLE_KERNEL void pick(ax::in<long> x, ax::in<long> at, ax::out<long> y) { y = x[at]; }
AXLE_KERNEL void turn(ax::inout<long> x) { x = ax::flip(x); }
AXLE_KERNEL auto running(ax::in<long> x) { return std::pair(ax::cumsum(x), ax::sum(x)); }
AXLE_KERNEL auto positive(ax::in<long> x) { return x[x > 0]; }
AXLE_KERNEL auto up_to_largest(ax::in<long> x) { return ax::iota(ax::max(x)); }
AXLE_KERNEL auto kinds(ax::in<sample, 2> all) {
  return ax::map([](sample one) { return int(one.kind); }, ax::transpose(all));
}

AXLE_KERNEL auto shifted(ax::in<long> x, long rounds) {
  ax::expr<long> moved = x;
  long done = 0;
  for (; done < rounds && done < x.size(); ++done)
    moved = ax::roll(moved, 1) + 1;
  return moved(ax::slice{.start = done});
}
