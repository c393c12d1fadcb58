// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/all.h>
namespace ax = axle;

AXLE_KERNEL void full_length_under_a_mask(ax::inout<float> y, ax::in<float> x) {
  // expected-note@+1 {{hint: write y = axle::where}}
  y[y > 0] = x; // expected-error {{y[mask] takes only a scalar, or a selection by the same mask}}
}

AXLE_KERNEL void only_looks_like_elements(ax::inout<float> y) {
  const ax::expr<float> twice = 2 * y;
  // expected-note@+1 {{hint}}
  static_cast<const ax::expr<float> &&>(twice) = 0; // expected-error {{this store would be lost}}
}
