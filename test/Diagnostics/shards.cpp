// What would need all rows of a sharded array on one rank is refused at its line.
// REQUIRES: openmpi
// RUN: not %axlec -fsyntax-only -isystem %mpi-headers %s 2>&1 | FileCheck %s

#include <axle/all.h>
#include <axle/mpi.h>
namespace ax = axle;
using matrix = ax::in<float, 2>;

AXLE_KERNEL void transposed(matrix x, ax::out<float, 2> y) {
  y = ax::transpose(x);
  // CHECK: :[[@LINE-1]]:{{.*}} error: this stores the rows of a sharded array as columns{{.*}}, so each rank would need all rows; pass the array's .gather() instead
}

AXLE_KERNEL auto product(matrix x, matrix y) {
  return ax::matmul(x, y);
  // CHECK: :[[@LINE-1]]:{{.*}} error: this pairs the rows of one sharded array with the columns{{.*}}.gather()
}

AXLE_KERNEL auto gathered(matrix x, ax::in<int> rows) {
  return x[rows];
  // CHECK: :[[@LINE-1]]:{{.*}} error: this reads rows of a sharded array by indices{{.*}}.gather()
}

AXLE_KERNEL auto looked_up(matrix x, ax::in<int> rows) {
  return ax::map([&](int row) { return x(row, 0); }, rows);
  // CHECK: :[[@LINE-1]]:{{.*}} error: this reads rows of a sharded array by indices{{.*}}.gather()
}

AXLE_KERNEL float flattened(matrix x) {
  return ax::sum(ax::cumsum(ax::reshape(ax::transpose(x), -1)));
  // CHECK: :[[@LINE-1]]:{{.*}} error: this reads the rows of a sharded array again{{.*}}.gather()
}

AXLE_KERNEL auto sorted(matrix x) {
  return ax::sort(x, ax::axis<0>);
  // CHECK: :[[@LINE-1]]:{{.*}} error: this sorts or selects along the axis that is split{{.*}}.gather()
}

AXLE_KERNEL auto swept(matrix x) {
  return ax::sweep([](float a, float b) { return a * a + b; }, 0.0f, x, ax::axis<0>);
  // CHECK: :[[@LINE-1]]:{{.*}} error: this sweeps along the axis that is split{{.*}}.gather()
}

AXLE_KERNEL void row_sums(matrix x, ax::out<float> sums) {
  sums = ax::sum(x, ax::axis<1>);
  // CHECK: :[[@LINE-1]]:{{.*}} error: this stores a sharded array in one that every rank has whole{{.*}}.gather()
}

AXLE_KERNEL void scattered(ax::out<float, 2> y, ax::in<int> rows) {
  y[rows] = 1;
  // CHECK: :[[@LINE-1]]:{{.*}} error: this writes to a sharded array at places{{.*}}.gather()
}

AXLE_KERNEL void marked(matrix x, ax::out<float> marks) {
  marks[ax::cast<int>(x)] = x;
  // CHECK: :[[@LINE-1]]:{{.*}} error: this sends the elements of a sharded array{{.*}}.gather()
}

AXLE_KERNEL void packed(matrix x, ax::out<float> kept) {
  ax::copy_if(kept, x, x > 0);
  // CHECK: :[[@LINE-1]]:{{.*}} error: this packs what all ranks select{{.*}}.gather()
}

void launch_all(ax::sharded<float, 2> &x, ax::array<int> &rows, ax::array<float> &whole) {
  ax::launch<transposed>(x, x);
  ax::launch<product>(x, x);
  ax::launch<gathered>(x, rows);
  ax::launch<looked_up>(x, rows);
  ax::launch<flattened>(x);
  ax::launch<sorted>(x);
  ax::launch<swept>(x);
  ax::launch<row_sums>(x, whole);
  ax::launch<scattered>(x, rows);
  ax::launch<marked>(x, whole);
  ax::launch<packed>(x, whole);
}
// CHECK: 11 errors
