// A scan's last thread may overwrite what other blocks have read only after fences on both sides.
// RUN: %axlec --emit=llvm --arch=sm_90 %s | FileCheck %s

#include <axle/axle.h>

// CHECK-LABEL: define {{.*}} @apart_stage0_strided(
// CHECK-NOT:     fence
AXLE_KERNEL void apart(axle::in<int> x, axle::out<long> y, axle::out<long, 0> total) {
  y = axle::cumsum(x);
  total = axle::sum(x);
}

// CHECK-LABEL: define {{.*}} @carried_stage0_strided(
// CHECK:         fence syncscope("device") acq_rel
// CHECK:         store atomic
AXLE_KERNEL void carried(axle::in<int> x, axle::out<long> y, axle::inout<long, 0> carry) {
  y = axle::cumsum(x) + carry;
  carry = axle::sum(x);
}
