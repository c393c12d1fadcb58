// RUN: %axlec --emit=ir --no-simplify %s | FileCheck %s
// The scalar code between array operations becomes operations of rank 0.
#include <axle/axle.h>
#include <cassert>
namespace ax = axle;

// A loop is one function, with a result for each value that leaves it.
// CHECK-LABEL: kernel @halve
// CHECK: reduce
// CHECK: [[LOOP:%[0-9]+]] = map @scalar{{.*}} : [] { {{i32, float|float, i32}} }
// CHECK: map @extractvalue.f32{{.*}} [[LOOP]]
// CHECK: map @fmul.f32
AXLE_KERNEL int halve(ax::inout<float> x) {
  float total = ax::sum(x);
  int steps = 0;
  for (; total > 1; total /= 2) // NOLINT(bugprone-float-loop-counter)
    ++steps;
  x *= total;
  return steps;
}

// A local array is passed on by value.
// CHECK-LABEL: kernel @local_table
// CHECK: : [] { float, float, float, float }
// CHECK: map @lambda{{.*}} : [${{[0-9]+}}] float
AXLE_KERNEL void local_table(ax::in<int> at, ax::out<float> y, int hot) {
  float table[4] = {};
  table[hot] = 1;
  y = ax::map([&](int k) { return table[k]; }, at);
}

// CHECK-LABEL: kernel @asserted
// CHECK: guard
// CHECK: store
AXLE_KERNEL void asserted(ax::inout<float> x, float scale) {
  assert(scale > 0);
  x /= scale;
}

// Converting an inout takes its value then.
// CHECK-LABEL: kernel @exchange
// CHECK: [[OLD:%[0-9]+]] = parameter 0
// CHECK: store [[OLD]],
// CHECK: [[RESULT:%[0-9]+]] = result 0
// CHECK: store [[RESULT]], [[OLD]]
AXLE_KERNEL float exchange(ax::inout<float, 0> cell, float next) {
  const float old = cell;
  cell = next;
  return old;
}

// CHECK-LABEL: kernel @at_peak
// CHECK: site view_index
// CHECK: [[INDEX:%[0-9]+]] = map @checked_index
// CHECK: gather %0, [[INDEX]]
AXLE_KERNEL float at_peak(ax::in<float> x, ax::in<float> y) { return x(ax::argmax(y)); }
