#include <axle/axle.h>
#include <cstdio>
#include <vector>

#ifndef FACTOR
#define FACTOR 2
#endif

AXLE_KERNEL float scale(axle::in<float> x) { return axle::sum(axle::exp2(x) * FACTOR); }

int main() { std::printf("%g\n", axle::launch<scale>(std::vector<float>{1, 2, 3})); }
