// A table of the largest size that may live across an array operation costs little to compile.
// RUN: %python %S/Inputs/bounded.py 384 %axlec --emit=cpp --arch=sm_75 --embed-ir %s -o %t.cpp \
// RUN:   | FileCheck %s
// CHECK: exit status 0
// RUN: %cxx -std=c++20 -I %root/include -c %t.cpp -o %t.o && %axlec %t.o -o %t
// RUN: %on-every-device %t
#include <axle/axle.h>
#include <cassert>
#include <vector>
namespace ax = axle;

template <int Size> AXLE_KERNEL ax::expr<unsigned char> looked_up(ax::in<int> keys, int step) {
  unsigned char table[Size];
  for (int i = 0; i < Size; ++i)
    table[i] = i * step % 251;
  return ax::map([&](int key) { return table[key]; }, keys);
}

int main() {
  using Bytes = std::vector<unsigned char>;
  assert(ax::launch<looked_up<4095>>(std::vector{1, 4094}, 3).to_vector() == (Bytes{3, 234}));
}
