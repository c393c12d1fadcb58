// The code for the CPU is in vectors of each instruction set, and its math functions are too.
// RUN: %axlec --emit=asm %s | FileCheck %s -DV=zmm -DFMA=vfmadd -DLANES=16
// RUN: %axlec --emit=asm --cpu-isa=avx2 %s | FileCheck %s -DV=ymm -DFMA=vfmadd -DLANES=8 \
// RUN:   --implicit-check-not=zmm
// RUN: %axlec --emit=asm --cpu-isa=baseline %s | FileCheck %s -DV=xmm -DFMA=mulps -DLANES=4 \
// RUN:   --implicit-check-not=ymm --implicit-check-not=fmaf

#include <axle/axle.h>
#include <axle/shapes.h>

using namespace axle;

// CHECK-LABEL: saxpy_stage0_rows:
// CHECK: [[FMA]]{{.*}}%[[V]]
AXLE_KERNEL void saxpy(float a, in<float> x, inout<float> y) { y += a * x; }

// CHECK-LABEL: waves_stage0_rows:
// CHECK-NOT: expf
// CHECK: axle.math_sin.[[LANES]].4
// CHECK-NOT: expf
// CHECK: .Lfunc_end
AXLE_KERNEL void waves(in<float> x, out<float> y) { y = sin(x) * exp(x); }

// CHECK-LABEL: escape_stage0_rows:
// CHECK: mulps{{.*}}%[[V]]
AXLE_KERNEL void escape(in<float> c, out<int> steps) {
  steps = map(
      [](float start) {
        int count = 0;
        for (float z = start; count < 1000 && z < 2; ++count)
          z = z * z * start;
        return count;
      },
      c);
}

// CHECK-LABEL: product_stage0_contraction:
// CHECK-COUNT-6: [[FMA]]{{.*}}%[[V]]
AXLE_KERNEL void product(in<float, 2> a, in<float, 2> b, out<float, 2> c) {
  c = sum(a(slice{}, slice{}, newaxis) * b, axis<1>);
}

// The count is compared with the room, and such a flag must not keep the stage out of vectors.
// CHECK-LABEL: positive_stage0_rows:
// CHECK: cmpltps
AXLE_KERNEL void positive(in<float> x, out<float> y, out<long, 0> n) { n = copy_if(y, x, x > 0); }

// CHECK-LABEL: turn_stage0_short_rows:
// CHECK-COUNT-9: {{mul|fmadd.*}}ss
AXLE_KERNEL void turn(in<float, 3> m, in<float, 2> v, out<float, 2> y) {
  require(m.extent(1) == 3 && m.extent(2) == 3);
  y = sum(m * v(slice{}, newaxis), axis<2>);
}
