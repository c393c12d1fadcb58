#pragma once
#include <axle/axle.h>

AXLE_KERNEL int digits();
AXLE_KERNEL int second();

#define EXPORT __attribute__((visibility("default")))
EXPORT AXLE_KERNEL void pick(axle::in<int> x, int at, axle::out<int> y);
EXPORT axle::array<int> make(axle::stream &on, int at);
EXPORT int take(axle::stream &on, axle::array<int> given);
