// With -g the PTX names the user's lines, and no others.
// RUN: cd %S && %axlec -g --emit=ptx --arch=sm_90 lines.cpp -o %t.ptx
// RUN: %python %S/Inputs/lines.py < %t.ptx > %t.lines
// RUN: FileCheck %s < %t.lines
// RUN: FileCheck %s --check-prefix=FILE --implicit-check-not=.file --implicit-check-not=debug, < %t.ptx
// FILE: .target sm_90{{$}}
// FILE: .file 1 "{{/.*}}/test/CodeGen/lines.cpp"

// RUN: %ptxas -arch=sm_90 -lineinfo %t.ptx -o %t.cubin
// RUN: llvm-readelf --sections %t.cubin | FileCheck %s --check-prefix=SECTIONS
// SECTIONS: .debug_line

// The instructions are those of a build without -g. The last flag counts.
// RUN: %axlec -g -g0 --emit=ptx --arch=sm_90 %s -o %t.plain.ptx
// RUN: not grep -F .loc %t.plain.ptx
// RUN: %python %S/Inputs/lines.py --same %t.plain.ptx < %t.ptx

// Paths can be mapped, and lose the characters that PTX cannot hold.
// RUN: %axlec -ggdb '-ffile-prefix-map=%S=/my "é' --emit=ptx %s | FileCheck %s --check-prefix=MAPPED
// MAPPED: .file 1 "/my ___/lines.cpp"

#include <axle/axle.h>

namespace ax = axle;

static float shape(float v) {
  const float root = std::sqrt(v);
  return 1 / root;
}

// CHECK-LABEL: mapped_stage0_vector
// CHECK-DAG: [[@LINE-5]] sqrt.rn.f32
// CHECK-DAG: [[@LINE-5]] rcp.rn.f32
AXLE_KERNEL void mapped(ax::in<float> x, ax::in<int> k, ax::out<float> y) {
  // CHECK-DAG: [[@LINE+1]] ld.global.v4
  const auto shaped = ax::map(shape, x);
  // CHECK-DAG: [[@LINE+2]] ld.global.v4
  // CHECK-DAG: [[@LINE+1]] cvt.rn.f32.s32
  const auto weight = ax::cast<float>(k);
  // Code from libdevice counts as its call.
  // CHECK-DAG: [[@LINE+1]] ex2.approx
  const auto grown = ax::exp(shaped + weight);
  // CHECK-DAG: [[@LINE+1]] st.global.v4
  y = grown;
}

// CHECK-LABEL: folded_stage0_vector
AXLE_KERNEL void folded(ax::in<float> x, ax::out<float, 0> y) {
  // CHECK-DAG: [[@LINE+1]] abs.f32
  const auto size = ax::abs(x);
  // CHECK-DAG: [[@LINE+2]] add.rn.f32
  // CHECK-DAG: [[@LINE+1]] shfl.sync
  const float total = ax::sum(size);
  // CHECK-DAG: [[@LINE+1]] st.global
  y = total;
}

// Equal functions are compiled once, so neither may claim the other's lines.
static int first(int v) { return v * v ^ 12345; }
static int second(int v) { return v * v ^ 12345; }

// CHECK-LABEL: twins_stage0_vector
AXLE_KERNEL void twins(ax::in<int> a, ax::in<int> b, ax::out<int> p, ax::out<int> q) {
  // CHECK-DAG: [[@LINE+1]] xor.b32
  p = ax::map(first, a);
  // CHECK-DAG: [[@LINE+1]] xor.b32
  q = ax::map(second, b);
}
