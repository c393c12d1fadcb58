// Each mistake in a call is one error, under the host compiler as under axlec.
// RUN: not %cxx -std=c++20 -I%root/include -fsyntax-only %s 2>&1 | FileCheck %s --implicit-check-not=error:

#include <axle/axle.h>

namespace ax = axle;

AXLE_KERNEL void scale(float a, ax::inout<float> x) { x *= a; }

void mistakes(ax::array<float> &x, const ax::array<float> &fixed, ax::array<double> &wide,
              ax::array<float, 2> &matrix) {
  // CHECK-DAG: error: {{.*}}one argument for each of the kernel's parameters
  ax::launch<scale>(x);
  // CHECK-DAG: error: {{.*}}does not convert to the type of the kernel's parameter
  ax::launch<scale>("2", x);
  // CHECK-DAG: error: {{.*}}a pointer needs a view
  ax::launch<scale>(2, x.data());
  // CHECK-DAG: error: {{.*}}element type differs
  ax::launch<scale>(2, wide);
  // CHECK-DAG: error: {{.*}}rank differs
  ax::launch<scale>(2, matrix);
  // CHECK-DAG: error: {{.*}}cannot take an argument that is const or a temporary
  ax::launch<scale>(2, fixed);
  // CHECK-DAG: error: {{.*}}cannot take an argument that is const or a temporary
  ax::launch<scale>(2, std::vector<float>(3));
  // CHECK-DAG: error: {{.*}}copy needs the same element type
  ax::copy(x, wide);
  // CHECK-DAG: error: {{.*}}an array takes one extent for each axis
  matrix = ax::array<float, 2>(3);
}
