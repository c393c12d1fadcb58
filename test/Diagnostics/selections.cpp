// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/all.h>
namespace ax = axle;

AXLE_KERNEL float other_mask(ax::in<float> x) {
  // expected-error@+1 {{combines only with scalars}} expected-note@+1 {{hint}}
  return ax::sum(x[x > 0] + x[x > 1]);
}

AXLE_KERNEL float full_length(ax::in<float> x) {
  // expected-error@+1 {{combines only with scalars}} expected-note@+1 {{hint}}
  return ax::sum(x[x > 0] * x);
}

AXLE_KERNEL void stored(ax::in<float> x, ax::out<float> y) {
  // expected-note@+1 {{hint}}
  y = x[x > 0]; // expected-error {{assigned to an array, because only the device knows}}
}

AXLE_KERNEL ax::expr<float> flipped(ax::in<float> x) {
  // expected-note@+1 {{hint}}
  return ax::flip(x[x > 0]); // expected-error {{cannot be sliced or rearranged}}
}

AXLE_KERNEL ax::expr<float> rolled(ax::in<float> x) {
  // expected-note@+1 {{hint}}
  return ax::roll(x[x > 0], 1); // expected-error {{cannot be indexed or rolled}}
}

AXLE_KERNEL auto rows(ax::in<float, 2> x, ax::in<int> i) {
  // expected-note@+1 {{hint}}
  return x[i[i > 0]]; // expected-error {{cannot be given another axis}}
}

AXLE_KERNEL auto joined(ax::in<float> x) {
  // expected-note@+1 {{hint}}
  return ax::pad(x[x > 0], 1, 1); // expected-error {{cannot be padded or joined}}
}

AXLE_KERNEL auto swept(ax::in<float> x) {
  // expected-note@+1 {{hint}}
  return ax::sweep(std::minus<>{}, 0.0f, x[x > 0]); // expected-error {{cannot be swept}}
}

AXLE_KERNEL void full_length_under_a_mask(ax::inout<float> y, ax::in<float> x) {
  // expected-note@+1 {{hint: write y = axle::where}}
  y[y > 0] = x; // expected-error {{y[mask] takes only a scalar, or a selection by the same mask}}
}

AXLE_KERNEL void only_looks_like_elements(ax::inout<float> y) {
  const ax::expr<float> twice = 2 * y;
  // expected-note@+1 {{hint}}
  static_cast<const ax::expr<float> &&>(twice) = 0; // expected-error {{this store would be lost}}
}

AXLE_KERNEL float first(ax::in<float> x) {
  // expected-note@+1 {{hint}}
  return x[x > 0](0); // expected-error {{cannot be indexed}}
}

AXLE_KERNEL ax::expr<ax::index_t> as_extent(ax::in<float> x) {
  // expected-note@+1 {{hint}}
  return ax::iota(x[x > 0].size()); // expected-error {{this extent or bound is not computed}}
}
