// Integers of any width convert to and from floats. Only Clang has _BitInt in C++.
// RUN: %axlec --host-compiler=clang++ --arch=sm_75 --embed-ir %s -o %t
// RUN: %on-sm75 %t
// RUN: %if gpu %{ %on-gpu %t %}
// RUN: %axlec --arch=sm_90 --emit=ptx %s -o %t.ptx && %ptxas -arch=sm_90 %t.ptx -o %t.cubin
#include <axle/axle.h>
#include <cassert>
#include <cmath>
namespace ax = axle;

template <class Real, int Bits> AXLE_KERNEL Real to_real(long high, int shift, long low) {
#ifdef __AXLE_TRACE__ // older Clangs stop at 128 bits
  return Real((_BitInt(Bits)(high) << shift) + low);
#else
  return 0;
#endif
}

template <int Bits> AXLE_KERNEL long from_real(double x, int shift) {
#ifdef __AXLE_TRACE__
  return long(_BitInt(Bits)(x) >> shift);
#else
  return 0;
#endif
}

int main() {
  assert((ax::launch<to_real<float, 200>>(-3, 100, 1) == -0x3p100F));
  assert((ax::launch<to_real<float, 200>>(1, 150, 0) == INFINITY));
  assert((ax::launch<to_real<double, 200>>(0, 0, 0) == 0));
  assert((ax::launch<to_real<double, 70>>(5, 64, 0) == 0x5p64));
  // The lowest bit breaks a tie.
  assert((ax::launch<to_real<double, 200>>((1L << 53) + 1, 130, 0) == 0x1p183));
  assert((ax::launch<to_real<double, 200>>((1L << 53) + 1, 130, 1) == 0x1p183 + 0x1p131));
  assert((ax::launch<to_real<double, 128>>(-1, 127, 0) == -0x1p127));

  assert(ax::launch<from_real<200>>(-0x7p180, 179) == -14);
  assert(ax::launch<from_real<200>>(-2.75, 0) == -2);
  assert(ax::launch<from_real<70>>(1e-300, 0) == 0);
  assert(ax::launch<from_real<128>>(0x1.8p100, 99) == 3);
}
