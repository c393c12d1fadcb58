// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/axle.h>
namespace ax = axle;

AXLE_KERNEL void masked(ax::inout<float> y) {
  y[y < 0] = 0; // expected-error {{this store would be lost}}
}

AXLE_KERNEL void indexed(ax::in<int> at, ax::out<float> y) {
  y[at] = 1; // expected-error {{this store would be lost}}
}

AXLE_KERNEL void write_only(ax::in<int> at, ax::out<float> y) {
  ax::scatter_add(y, at, 1); // expected-error {{declare it inout}}
}
