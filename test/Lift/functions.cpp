// RUN: %axlec --emit=ir --no-simplify %s | FileCheck %s
// Element functions take their elements and then their captures, as plain values.
#include <axle/axle.h>
#include <cassert>
namespace ax = axle;

// CHECK-LABEL: kernel @saxpy
// CHECK: [[A:%[0-9]+]] = argument 0 offset 0
// CHECK: [[AX:%[0-9]+]] = map @fmul.f32 [[A]], %1
// CHECK: map @fadd.f32 [[AX]], %2
AXLE_KERNEL void saxpy(float a, ax::in<float> x, ax::inout<float> y) { y = a * x + y; }

// Equal functions are held once, and a constant capture folds in.
// CHECK-LABEL: kernel @shared
// CHECK: map @fadd.f32 %0, %1 at
// CHECK: map @[[CUBE:lambda.[0-9]+]] %{{[0-9]+}} at
float cube(float v, float scale) { return v * v * v * scale; }
AXLE_KERNEL void shared(ax::in<float> x, ax::inout<float> y) {
  const float scale = 3;
  auto sums = ax::map([](float a, float b) { return a + b; }, x, y);
  y = ax::map([&](float v) { return cube(v, scale); }, sums);
}

struct Filter {
  int taps;
  float weights[8];
};

// A value parameter that is indexed at run time is read where it is.
// CHECK-LABEL: kernel @lookup
// CHECK-NOT: = argument
// CHECK: [[TABLE:%[0-9]+]] = table %0
// CHECK: map @[[LOOKUP:lambda.[0-9]+]] %1, %{{[0-9]+}}, [[TABLE]] at
AXLE_KERNEL void lookup(Filter f, ax::in<float> table, ax::inout<int> at) {
  at = ax::map([=](int k) { return int(f.weights[k] * table(k)); }, at);
}

struct Point {
  char tag;
  double x;
  double twice() const { return 2 * x; }
};

// Padding is explicit.
// CHECK-LABEL: kernel @members
// CHECK: parameter 0 {{.*}} { i8, i8, i16, i32, double }
AXLE_KERNEL void members(ax::in<Point> p, ax::out<double> y) {
  y = ax::map(&Point::x, p) + ax::map(&Point::twice, p);
}

// CHECK-LABEL: kernel @checked
// CHECK-NOT: guard
AXLE_KERNEL void checked(ax::inout<int> x) {
  x = ax::map([](int v) { return assert(v > 0), v; }, x);
}

// CHECK-LABEL: {{^}}scalars
// CHECK: define internal float @fadd.f32(float %0, float %1) {
// CHECK-NEXT: fadd float %0, %1
// CHECK-NEXT: ret float
// CHECK: define {{.*}} @[[CUBE]](float %0) {
// CHECK: 3.000000e+00
// CHECK: define {{.*}} @[[LOOKUP]](
// CHECK-NOT: alloca
// CHECK: @axle.argument.0
// CHECK-NEXT: load float, ptr %{{[0-9]+}}, align 4
// CHECK: call void @axle.bounds(
// CHECK: load float, ptr addrspace(1)
// CHECK: call void @llvm.trap()
// CHECK-NOT: target-cpu
// CHECK-NOT: !DI
