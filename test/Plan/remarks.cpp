// RUN: %axlec -fsyntax-only -Rpass=fusion %s 2>&1 | FileCheck %s --check-prefix=FUSED
// RUN: %axlec -fsyntax-only -Rpass-missed=fusion %s 2>&1 | FileCheck %s --implicit-check-not=remark:
#include <axle/axle.h>
using namespace axle;

AXLE_KERNEL void normalize(in<float> x, out<float> y) {
  // FUSED: remarks.cpp:[[@LINE+1]]:{{.*}} fused into stage 0, which computes 1 map, 1 reduction
  float total = sum(abs(x));
  // CHECK: remarks.cpp:[[@LINE+1]]:{{.*}} starts stage 1: it needs the finished result of a reduction (line [[@LINE-1]])
  y = x / total;
}

AXLE_KERNEL void reverse(inout<float> x) {
  // CHECK-DAG: remarks.cpp:[[@LINE+2]]:{{.*}} temporary array: the store would overwrite elements
  // CHECK-DAG: remarks.cpp:[[@LINE+1]]:{{.*}} starts stage 1: it overwrites elements that other threads read
  x = flip(x);
}
