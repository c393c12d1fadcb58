#pragma once
#include <axle/axle.h>

AXLE_KERNEL int digits();
AXLE_KERNEL int second();
AXLE_KERNEL void pick(axle::in<int> x, int at, axle::out<int> y);

axle::array<int> make(axle::stream &on, int at);
int take(axle::stream &on, axle::array<int> given);
