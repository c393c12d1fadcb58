// Becomes the module that modules.cpp loads.

#include <axle/axle.h>

#include <complex>
#include <tuple>

namespace ax = axle;

struct Range {
  float low, high;
};

AXLE_KERNEL void saxpy(float a, ax::in<float> x, ax::inout<float> y) { y += a * x; }

AXLE_KERNEL std::tuple<long, ax::expr<int>, ax::expr<long>> survey(ax::in<int> x, short floor) {
  return {ax::sum(x), x[x > floor], ax::cumsum(x)};
}

AXLE_KERNEL Range widen(ax::in<float, 2> x, Range seen) {
  return {ax::minimum(ax::min(x), seen.low), ax::maximum(ax::max(x), seen.high)};
}

AXLE_KERNEL void pick(ax::in<int> x, ax::in<int> at, ax::out<int> y) { y = x[at]; }

namespace shapes {

AXLE_KERNEL void fill(ax::out<int> y, int value) { y = value; }
AXLE_KERNEL void fill(ax::out<int> y, long value) { y = -static_cast<int>(value); }
AXLE_KERNEL void fill(ax::out<ax::half> y, ax::half value) { y = value; }
AXLE_KERNEL void fill(ax::out<std::complex<float>> y, std::complex<float> value) { y = value; }

} // namespace shapes
