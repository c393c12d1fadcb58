// Modules keep these names, so they hold none of Axle's internal ones.
// RUN: %axlec --emit=module --arch=sm_80 %s -o %t
// RUN: llvm-strings %t | FileCheck %s --implicit-check-not=floats
// CHECK: widen<axle::half, std::array<axle::bfloat16, 2>>
#include <array>
#include <axle/axle.h>

template <class T, class U> AXLE_KERNEL T widen(axle::in<T> x, U) { return x(0); }
template axle::half widen(axle::in<axle::half>, std::array<axle::bfloat16, 2>);
