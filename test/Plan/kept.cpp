// What is stored although it could be computed again.
// RUN: %axlec --emit=plan %s | FileCheck %s

#include <axle/all.h>
namespace ax = axle;

// CHECK-LABEL: kernel gram
// CHECK-NEXT: temporary temp0: {{.*}} of 8 bytes
// CHECK-NEXT: stage 0: fold {{.*}} in tiles for some extents
// CHECK: reads x
// CHECK: stage 1: map {{.*}} for some extents
// CHECK: stage 2: fold {{.*}} in tiles for some extents
// CHECK: reads temp0
AXLE_KERNEL auto gram(ax::in<double, 2> x) { return ax::matmul(ax::transpose(x - 1), x - 1); }

// CHECK-LABEL: kernel chain
// CHECK-NOT: for some extents
AXLE_KERNEL auto chain(ax::in<double, 2> x) { return ax::matmul(ax::matmul(x, x) + 1, x); }

struct history {
  double last, earlier, earliest;
};

// CHECK-LABEL: kernel filter_twice
// CHECK-NEXT: temporary temp0: {{.*}} of 8 bytes
// CHECK-NEXT: stage 0: sweep
AXLE_KERNEL auto filter_twice(ax::in<double, 2> x) {
  auto step = [](history h, double v) { return history{v + h.earliest / 2, h.last, h.earlier}; };
  const auto rows = ax::map(&history::last, ax::sweep(step, history{}, x, ax::axis<1>));
  return ax::map(&history::last, ax::sweep(step, history{}, rows, ax::axis<0>));
}
