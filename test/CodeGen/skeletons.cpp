// What makes the skeletons fast and repeatable, as far as it shows without a clock.
// RUN: %axlec --emit=ptx --arch=sm_90 %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=.local --implicit-check-not=call.uni < %t.ptx
// RUN: %ptxas -arch=sm_90 --warn-on-local-memory-usage --warning-as-error %t.ptx -o %t.cubin
// RUN: %axlec --emit=ptx --arch=sm_75 %s -o %t.old.ptx
// RUN: FileCheck %s --check-prefix=OLD --implicit-check-not=cp.async < %t.old.ptx
// RUN: %ptxas -arch=sm_75 %t.old.ptx -o %t.cubin
#include <axle/axle.h>
using namespace axle;

// CHECK: .version 7.8
// OLD: .version 6.3

// CHECK-LABEL: .entry saxpy_stage0_vector
// CHECK-COUNT-2: ld.global.v4.b32
// CHECK: fma.rn.f32
// CHECK: st.global.v4.b32
AXLE_KERNEL void saxpy(float a, in<float> x, inout<float> y) { y = a * x + y; }

// The partial result is published before the ticket is taken, and read after it.
// CHECK-LABEL: .entry total_stage0_vector
// CHECK-COUNT-2: ld.global.v4.b32
// CHECK: shfl.sync.down
// CHECK: st.global
// CHECK: fence.acq_rel.gpu
// CHECK: atom.{{.*}}inc.u32
// CHECK: fence.acq_rel.gpu
AXLE_KERNEL float total(in<float> x) { return sum(x); }

// CHECK-LABEL: .entry running_stage0_vector
// CHECK-DAG: cp.async.cg.shared.global
// CHECK-DAG: st.relaxed.gpu.global.b64
// CHECK-DAG: ld.relaxed.gpu.global.b64
// CHECK-DAG: st.global.v4.b32
AXLE_KERNEL void running(in<float> x, out<float> y) { y = cumsum(x); }

struct point {
  float x, y, z;
};

// CHECK-LABEL: .entry points_stage0_vector
// CHECK-COUNT-3: ld.global.v4.b32
AXLE_KERNEL void points(in<point> p, out<float> x) { x = map(&point::x, p) + map(&point::z, p); }

// A product with two uses is rounded, and ptxas may not fuse what says `.rn`.
// CHECK-LABEL: .entry rounded_stage0_strided
// CHECK-NOT: fma
// CHECK: mul.rn.f32
// CHECK-NOT: fma
// CHECK-LABEL: .entry rounded_stage0_vector
AXLE_KERNEL void rounded(in<float> x, out<float> y, out<float> z) {
  y = x * x;
  z = x * x + 1;
}

// CHECK-LABEL: .entry turned_stage0_tiled
// CHECK: st.shared
// CHECK: bar.sync
// CHECK: ld.shared
AXLE_KERNEL void turned(in<float, 2> x, out<float, 2> y) { y = transpose(x); }

// CHECK-LABEL: .entry softmax_stage0_vector
// CHECK: ld.global.v4.b32
// CHECK: st.global.v4.b32
AXLE_KERNEL void softmax(in<float, 2> x, out<float, 2> y) {
  auto e = exp(x - max(x, axis<1>, keepdims));
  y = e / sum(e, axis<1>, keepdims);
}

// CHECK-LABEL: .entry totals_stage0_columns
// CHECK-COUNT-4: ld.global.v4.b32
// CHECK: atom{{.*}}inc
AXLE_KERNEL expr<float> totals(in<float, 2> x) { return sum(x, axis<0>); }

// CHECK-LABEL: .entry pairs_stage0_blocked
AXLE_KERNEL expr<float> pairs(in<float> x) { return sum(abs(x(slice{}, newaxis) - x), axis<1>); }
