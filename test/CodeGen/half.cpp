// 16-bit floats move in vectors and convert in hardware, and every target accepts them.
// RUN: %axlec --emit=ptx --arch=sm_90 %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %ptxas -arch=sm_90 %t.ptx -o %t.cubin
// RUN: %axlec --emit=ptx --arch=sm_75 %s -o %t.ptx
// RUN: %ptxas -arch=sm_75 %t.ptx -o %t.cubin

#include <axle/axle.h>

namespace ax = axle;

// CHECK-DAG: ld.global{{.*}}.{{v4.b32|v2.b64}}
// CHECK-DAG: cvt.f32.f16
// CHECK-DAG: cvt.rn.bf16{{(x2)?}}.f32
AXLE_KERNEL void recode(ax::in<ax::half> x, ax::out<ax::bfloat16> y) { y = x; }

// CHECK-DAG: cvt.rn.f16.f64
AXLE_KERNEL void narrow(ax::in<double> x, ax::out<ax::half> y, ax::out<ax::bfloat16> z) {
  y = ax::cast<ax::half>(x) * 3 + 1;
  z = ax::cast<ax::bfloat16>(x) / 3 + 1;
}
