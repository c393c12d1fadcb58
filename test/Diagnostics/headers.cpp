// RUN: %axlec -fsyntax-only -Xclang -verify %s
// A name of a header that axle.h leaves out.
#include <axle/axle.h>

AXLE_KERNEL void normalise(axle::in<float> x, axle::out<float> y) {
  // expected-error@+2 {{no member named 'require'}}
  // expected-note@+1 {{hint: Axle declares it in <axle/shapes.h>}}
  axle::require(x.size() == 3);
  // expected-error@+2 {{no member named 'logsumexp'}}
  // expected-note@+1 {{hint: Axle declares it in <axle/numeric.h>}}
  y = axle::logsumexp(x);
}
