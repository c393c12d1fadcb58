// Matrix products alone.
#include "Names.h"

AXLE_KERNEL void of_floats(in<float, 2> a, in<float, 2> b, out<float, 2> c) {
  c = ax::matmul(a, b);
}

AXLE_KERNEL void of_doubles(in<double, 2> a, in<double, 2> b, out<double, 2> c) {
  c = ax::matmul(a, b);
}

AXLE_KERNEL void of_bfloats(in<bfloat16, 2> a, in<bfloat16, 2> b, out<bfloat16, 2> c) {
  c = ax::cast<bfloat16>(ax::matmul(a, b));
}

AXLE_KERNEL void in_batches(in<float, 3> a, in<float, 3> b, out<float, 3> c) {
  c = ax::matmul(a, b);
}
