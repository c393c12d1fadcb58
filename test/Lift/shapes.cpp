// RUN: %axlec --emit=ir --no-simplify %s | FileCheck %s
// Broadcasting becomes views, and the rules on extents become checks on the host.
#include <axle/axle.h>
namespace ax = axle;

// CHECK-LABEL: kernel @center
// CHECK-DAG: [[ROWS:\$[0-9]+]] = extent 0, 0
// CHECK-DAG: [[COLUMNS:\$[0-9]+]] = extent 0, 1
// CHECK-NOT: shape_mismatch
// CHECK: reduce @{{.*}} axis 1
// CHECK: view %{{[0-9]+}} <0 + 1, 0> {{.*}} : {{.}}[[ROWS]], [[COLUMNS]]] float
AXLE_KERNEL void center(ax::inout<float, 2> m) { m -= ax::mean(m, ax::axis<1>, ax::keepdims); }

// An axis of extent 1 that the caller passed does not stretch.
// CHECK-LABEL: kernel @add_row
// CHECK: check shape_mismatch
// CHECK: view %1 <0 + 0, 1>
AXLE_KERNEL void add_row(ax::inout<float, 2> m, ax::in<float> row) { m += row; }

// CHECK-LABEL: kernel @reversed_store
// CHECK: store %{{[0-9]+}}, %0 <${{[0-9]+}} + -1>
AXLE_KERNEL void reversed_store(ax::in<float> x, ax::out<float> y) { ax::flip(y) = x; }

// CHECK-LABEL: kernel @last
// CHECK: [[LAST:\$[0-9]+]] = add ${{[0-9]+}}, -1
// CHECK: check view_index
// CHECK: view %0 <[[LAST]]>
AXLE_KERNEL float last(ax::in<float> x) { return x(-1); }

// CHECK-LABEL: kernel @folded
// CHECK: check reshape_size
// CHECK: view %0 <0 + 4, 1>
AXLE_KERNEL ax::expr<float, 2> folded(ax::in<float> x) { return ax::reshape(x, -1, 4); }

// CHECK-LABEL: kernel @flattened
// CHECK: reshape %0
AXLE_KERNEL ax::expr<float> flattened(ax::in<float, 2> m) { return ax::reshape(m, -1); }

// Branches on arguments become selections on the host.
// CHECK-LABEL: kernel @sized
// CHECK-DAG: argument 1, 0, 1
// CHECK-DAG: sdiv
// CHECK-DAG: select
// CHECK: check negative_extent
// CHECK: iota
AXLE_KERNEL ax::expr<ax::index_t> sized(int mode, unsigned char small, int large) {
  switch (mode) { // NOLINT(bugprone-switch-missing-default-case)
  case 0:
    large = small;
    break;
  case 1:
    large /= small;
    break;
  }
  return ax::iota(large);
}
