// One reduction, for timing the compiler. Reduction.cu is its twin in Thrust.

#include <axle/axle.h>

AXLE_KERNEL float sum_of_squares(axle::in<float> x) { return axle::sum(x * x); }
