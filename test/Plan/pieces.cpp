// What is built from pieces fuses into its readers.
// RUN: %axlec --emit=plan %s | FileCheck %s --implicit-check-not={{^stage}} --implicit-check-not={{^temporary}}
// RUN: %axlec --emit=ptx --arch=sm_90 %s -o %t.ptx
// RUN: FileCheck %s --check-prefix=PTX < %t.ptx
// RUN: %if ptxas-13.0 %{ %ptxas -arch=sm_90 -v %t.ptx -o %t.cubin 2>&1 | FileCheck %S/Inputs/spills.txt %}
#include <axle/all.h>
using namespace axle;

constexpr slice every{}, before{0, -2}, inner{1, -1}, after{.start = 2};

// CHECK-LABEL: kernel padded_laplacian
// CHECK: stage 0: map over
// PTX: .entry padded_laplacian_stage0_stencil
AXLE_KERNEL void padded_laplacian(in<float, 2> x, out<float, 2> y) {
  auto p = pad(x, 1, 1);
  y = p(before, inner) + p(after, inner) + p(inner, before) + p(inner, after) - 4 * x;
}

// CHECK-LABEL: kernel convolution
// CHECK: stage 0: map over
// PTX: .entry convolution_stage0_stencil
AXLE_KERNEL void convolution(in<float, 2> x, in<float, 2> w, out<float, 2> y) {
  y = sum(windows(windows(pad(x, 2, 2, reflect), 5, axis<0>), 5, axis<1>) * w, axis<2, 3>);
}

// A tile knows one edge, so the first step is stored.
// CHECK-LABEL: kernel two_steps
// CHECK: temporary temp0: [x.extent(0)]
// CHECK-COUNT-2: stage {{.}}: map over [x.extent(0)]
// PTX: .entry two_steps_stage0_stencil
// PTX: .entry two_steps_stage1_stencil
AXLE_KERNEL void two_steps(in<float> x, out<float> y) {
  auto step = [](expr<float> u) { return sum(windows(pad(u, 1, 1, edge), 3), axis<1>); };
  y = step(step(x));
}

// CHECK-LABEL: kernel backwards
// CHECK: stage 0: sweep over
AXLE_KERNEL auto backwards(in<float, 2> x) {
  return flip(sweep([](float later, float v) { return later * later + v; }, 0, flip(x))) + x;
}

// CHECK-LABEL: kernel discounted
// CHECK: stage 0: fold over
AXLE_KERNEL auto discounted(in<float, 2> gains) {
  return flip(2 * recurrence(0.5f, flip(gains), axis<1>));
}

// CHECK-LABEL: kernel joined
// CHECK: stage 0: map over
// PTX: .entry joined_stage0_vector
// PTX: ld.global{{.*}}.v{{2.b64|4}}
AXLE_KERNEL auto joined(in<half, 2> a, in<half, 2> b) { return concat(a, 2 * b, axis<1>); }

// CHECK-LABEL: kernel stacked
// CHECK: stage 0: map over [a.extent(0)]
AXLE_KERNEL auto stacked(in<float> a, in<float> b) { return stack(a + b, a - b); }

// CHECK-LABEL: kernel repeated
// CHECK: stage 0: reduce over
AXLE_KERNEL float repeated(in<float, 2> x, int n) { return sum(tile(repeat(x, n), 2, n)); }

// CHECK-LABEL: kernel clipped
// CHECK: stage 0: map over
AXLE_KERNEL void clipped(inout<float> y, out<float> z) {
  y[y < 0] = 0;
  z = y + 1;
}

// CHECK-LABEL: kernel with_border
// CHECK: stage 0: map over
// CHECK: writes result0
// CHECK: stage 1: map over [x.extent(1)]
AXLE_KERNEL auto with_border(in<float, 2> x) {
  auto y = local<float, 2>(2 * x);
  y(0) = 0;
  return y;
}

// CHECK-LABEL: kernel swap_rows
// CHECK-COUNT-2: temporary temp{{.}}: [a.extent(1)] of 4 bytes
// CHECK-COUNT-3: stage {{.}}: map{{s?}} over [a.extent(1)]
AXLE_KERNEL void swap_rows(inout<float, 2> a, in<int> at) {
  const expr<float> old = a(at(0));
  a(at(0)) = a(at(1));
  a(at(1)) = old;
}

// CHECK-LABEL: kernel hysteresis
// CHECK: stage 0: sweep over {{.*}} along axis 1
// PTX: .entry hysteresis_stage0_vector
AXLE_KERNEL void hysteresis(in<float, 2> x, out<float, 2> y) {
  y = x * sweep([](float on, float v) { return v > 1 ? 1 : v < -1 ? 0 : on; }, 0.0f, 2 * x);
}
