// The kernels that CUDA code launches. nvcc sees only these declarations.
#pragma once

#include <axle/axle.h>

AXLE_KERNEL void affine(axle::in<int> x, int a, int b, axle::out<int> y);
AXLE_KERNEL long total(axle::in<int> x);
AXLE_KERNEL axle::expr<long> running(axle::in<int> x);
AXLE_KERNEL axle::expr<long> row_sums(axle::in<int, 2> x);
