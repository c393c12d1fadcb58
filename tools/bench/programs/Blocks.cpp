// Building blocks on matrices.
#include "Names.h"

AXLE_KERNEL void stencil(in<float, 2> a, out<float, 2> y) {
  y = 0.25f * (a(before, inner) + a(after, inner) + a(inner, before) + a(inner, after));
}

AXLE_KERNEL void add_transposed(in<float, 2> a, in<float, 2> b, out<float, 2> y) {
  y = a + ax::transpose(b);
}

AXLE_KERNEL void column_sums(in<float, 2> x, out<float> y) { y = ax::sum(x, axis<0>); }
AXLE_KERNEL void row_sums(in<float, 2> x, out<float> y) { y = ax::sum(x, axis<1>); }
AXLE_KERNEL void column_cumsums(in<float, 2> x, out<float, 2> y) { y = ax::cumsum(x, axis<0>); }
AXLE_KERNEL void row_cumsums(in<float, 2> x, out<float, 2> y) { y = ax::cumsum(x, axis<1>); }

AXLE_KERNEL void softmax(in<float, 2> x, out<float, 2> y) {
  auto e = ax::exp(x - ax::max(x, axis<1>, keepdims));
  y = e / ax::sum(e, axis<1>, keepdims);
}

AXLE_KERNEL void softmax_function(in<float, 2> x, out<float, 2> y) { y = ax::softmax(x); }

AXLE_KERNEL void layernorm(in<float, 2> x, in<float> gain, in<float> bias, out<float, 2> y) {
  auto d = x - ax::mean(x, axis<1>, keepdims);
  y = d / ax::sqrt(ax::mean(d * d, axis<1>, keepdims) + 1e-5f) * gain + bias;
}

AXLE_KERNEL void allpairs(in<float> x, in<float> y, in<float> z, in<float> charge,
                          out<float> potential) {
  auto dx = x(all, newaxis) - x, dy = y(all, newaxis) - y, dz = z(all, newaxis) - z;
  potential = ax::sum(charge * ax::rsqrt(dx * dx + dy * dy + dz * dz + 1e-3f), axis<1>);
}
