// RUN: %axlec --emit=plan %s | FileCheck %s --implicit-check-not={{^stage}} --implicit-check-not={{^temporary}}
// RUN: %axlec --emit=ptx --arch=sm_90 %s -o %t.ptx
// RUN: FileCheck %s --check-prefix=PTX --implicit-check-not=tf32 < %t.ptx
// RUN: %if ptxas-13.0 %{ %ptxas -arch=sm_90a -v %t.ptx -o %t.cubin 2>&1 | FileCheck %S/Inputs/spills.txt %}
#include <axle/axle.h>
#include <axle/numeric.h>
using namespace axle;

constexpr slice every{}, before{0, -2}, inner{1, -1}, after{.start = 2};

static expr<float, 2> laplacian(expr<float, 2> f) {
  return f(before, inner) + f(after, inner) + f(inner, before) + f(inner, after) -
         4 * f(inner, inner);
}

// CHECK-LABEL: kernel twice
// CHECK: stage 0: map over
// PTX: .entry twice_stage0_stencil
AXLE_KERNEL void twice(in<float, 2> x, out<float, 2> y) { y = laplacian(laplacian(x)); }

// CHECK-LABEL: kernel last_row
// CHECK: stage 0: map over [p.extent(1)]
AXLE_KERNEL void last_row(inout<float, 2> p) { p(-1) = p(-2); }

// CHECK-LABEL: kernel step_and_edges
// CHECK: stage 0:
// PTX: .entry step_and_edges_stage0_joint
AXLE_KERNEL void step_and_edges(in<float, 2> old, inout<float, 2> p) {
  p(inner, inner) = old(before, inner) + old(after, inner);
  p(every, -1) = p(every, -2);
  p(0) = p(1);
  p(every, 0) = p(every, 1);
  p(-1) = 0;
}

// CHECK-LABEL: kernel min_plus
// CHECK: stage 0: fold over {{.*}} in tiles
// PTX: .entry min_plus_stage0_large_tiles_vector
AXLE_KERNEL void min_plus(in<float, 2> d, out<float, 2> y) {
  y = minimum(d, min(d(every, every, newaxis) + d, axis<1>));
}

// CHECK-LABEL: kernel nearest
// CHECK: temporary temp0: [points.extent(0)] of 4 bytes
// CHECK: stage 0: fold over {{.*}} in tiles
// CHECK: stage 1: map over [points.extent(0)]
AXLE_KERNEL void nearest(in<float, 2> points, in<float, 2> centres, out<float> distance) {
  auto gaps = points(every, newaxis) - centres;
  distance = sqrt(min(sum(gaps * gaps, axis<2>), axis<1>));
}

// CHECK-LABEL: kernel layer
// CHECK: stage 0: fold over {{.*}} in tiles
// PTX: .entry layer_stage0_tensor_tiles
// PTX: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// PTX: .entry layer_stage0_wide_group_tiles
// PTX: wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16
AXLE_KERNEL void layer(in<bfloat16, 2> x, in<bfloat16, 2> w, in<float> bias, out<float, 2> y) {
  y = maximum(matmul(x, transpose(w)) + bias, 0);
}

// A product that is stored in any case keeps its own tiles.
// CHECK-LABEL: kernel probabilities
// CHECK: temporary temp0: [x.extent(0), w.extent(1)]
// CHECK: stage 0: fold over {{.*}} in tiles
// CHECK: stage 1: fold over [x.extent(0), w.extent(1)] along axis 1
AXLE_KERNEL void probabilities(in<half, 2> x, in<half, 2> w, out<float, 2> y) {
  y = softmax(matmul(x, w));
}

// CHECK-LABEL: kernel summed_area
// CHECK: temporary temp0: {{.*}} of 4 bytes
// CHECK: stage 0: fold over {{.*}} along axis 1
// CHECK: stage 1: fold over {{.*}} along axis 0
AXLE_KERNEL void summed_area(in<int, 2> x, out<int, 2> y) {
  y = cumsum(cumsum(x, axis<1>), axis<0>);
}
