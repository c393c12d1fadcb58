// RUN: %axlec --emit=plan %s | FileCheck %s --implicit-check-not={{^stage}} --implicit-check-not={{^temporary}}
#include <axle/axle.h>
using namespace axle;

// CHECK-LABEL: kernel stencil
// CHECK: stage 0: map over [y.extent(0), y.extent(1)]
AXLE_KERNEL void stencil(in<float, 2> a, out<float, 2> y) {
  const slice inner{1, -1}, before{0, -2}, after{2};
  y = (a(before, inner) + a(after, inner) + a(inner, before) + a(inner, after)) / 4;
}

// CHECK-LABEL: kernel interior
// CHECK: stage 0: map over [a.extent(0) - 2, a.extent(1) - 3]
AXLE_KERNEL auto interior(in<float, 2> a) { return a(slice{1, -1}, slice{3}) * 2; }

// CHECK-LABEL: kernel torus
// CHECK: stage 0: map over
AXLE_KERNEL void torus(in<int, 2> a, out<int, 2> y) {
  auto rows = a + roll(a, 1, axis<0>) + roll(a, -1, axis<0>);
  y = rows + roll(rows, 1) + roll(rows, -1);
}

// CHECK-LABEL: kernel softmax
// CHECK: stage 0: fold over {{.*}} along axis 1
AXLE_KERNEL void softmax(in<float, 2> x, out<float, 2> y) {
  auto e = exp(x - max(x, axis<1>, keepdims));
  y = e / sum(e, axis<1>, keepdims);
}

// CHECK-LABEL: kernel layer_norm
// CHECK: stage 0: fold over {{.*}} along axis 2
// CHECK: writes {{y, means|means, y}}
AXLE_KERNEL void layer_norm(in<float, 3> x, in<float> gain, out<float, 3> y, out<float, 2> means) {
  auto centre = mean(x, axis<-1>, keepdims);
  y = (x - centre) * rsqrt(var(x, axis<-1>, keepdims) + 1e-5f) * gain;
  means = mean(x, axis<-1>);
}

// CHECK-LABEL: kernel all_pairs
// CHECK: stage 0: fold over [x.extent(0), x.extent(0)] along axis 1
AXLE_KERNEL expr<float> all_pairs(in<float> x) {
  return sum(rsqrt(abs(x(slice{}, newaxis) - x) + 1), axis<1>);
}

// CHECK-LABEL: kernel nearest_on_line
// CHECK: stage 0: fold over
AXLE_KERNEL expr<index_t> nearest_on_line(in<float> points, in<float> centres) {
  return argmin(abs(points(slice{}, newaxis) - centres), axis<1>);
}

// The distances, one for each point and centre, are never stored.
// CHECK-LABEL: kernel nearest
// CHECK: temporary temp0: [points.extent(0)] of
// CHECK: stage 0: fold over
// CHECK: stage 1: map over [points.extent(0)]
AXLE_KERNEL expr<index_t> nearest(in<float, 2> points, in<float, 2> centres) {
  auto gap = points(slice{}, newaxis) - centres;
  return argmin(sum(gap * gap, axis<2>), axis<1>);
}

// CHECK-LABEL: kernel both_axes
// CHECK: temporary temp0: [min(
// CHECK: stage 0: fold over {{.*}} along axis 1 in bands
// CHECK: stage 1: fold over [min({{.*}} along axis 0
AXLE_KERNEL void both_axes(in<float, 2> x, out<float> columns, out<float> rows) {
  columns = sum(x, axis<0>);
  rows = sum(x, axis<1>);
}

// Only the row and the column are copied.
// CHECK-LABEL: kernel eliminate
// CHECK-COUNT-2: temporary temp{{.}}: [{{[^]]*}}] of
// CHECK: stage 0: maps
// CHECK: stage 1: map over [a.extent(0), a.extent(1)]
AXLE_KERNEL void eliminate(inout<float, 2> a, int k) {
  a -= a(slice{}, k)(slice{}, newaxis) * a(k);
}
