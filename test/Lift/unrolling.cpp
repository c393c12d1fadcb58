// RUN: %axlec --emit=ir --no-simplify %s | FileCheck %s
// Loops that hold array operations are unrolled, at a cost that grows with the result.
#include <array>
#include <axle/axle.h>
namespace ax = axle;

// CHECK-LABEL: kernel @triangle
// CHECK-COUNT-7: = store
// CHECK-NOT: = store
AXLE_KERNEL void triangle(ax::inout<float> y) {
  for (int width = 1; width < 8; width *= 2)
    for (int i = 0; i < width; ++i)
      y *= width;
}

// CHECK-LABEL: kernel @each
// CHECK-COUNT-3: = map @fadd.f32
// CHECK-NOT: = map
AXLE_KERNEL void each(ax::in<float> a, ax::in<float> b, ax::inout<float> y) {
  for (const auto &term : std::array<ax::expr<float>, 3>{a, b, a})
    y += term;
}

// CHECK-LABEL: kernel @reused
// CHECK-COUNT-60: = map @fadd.f32
// CHECK-NOT: = map
AXLE_KERNEL ax::expr<float> reused(ax::in<float> x) {
  ax::expr<float> e = x;
  for (int i = 0; i < 60; ++i)
    e = e + e;
  return e;
}

// CHECK-LABEL: kernel @long_chain
// CHECK-COUNT-2000: = map @fmul.f32
AXLE_KERNEL ax::expr<float> long_chain(ax::in<float> x) {
  ax::expr<float> e = x;
  for (int i = 0; i < 2000; ++i)
    e = e * x;
  return e;
}
