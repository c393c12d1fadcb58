// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/axle.h>
#include <cassert>
#include <cstdlib>
namespace ax = axle;

void last_words(ax::out<float> y) {
  // expected-error@+2 {{array operation on a way that can only end in a failure}}
  // expected-note@+1 {{hint}}
  y = 0;
}
AXLE_KERNEL void clears_and_fails(ax::out<float> y, bool fails) {
  if (fails) {
    last_words(y); // expected-note {{in call to 'last_words'}}
    std::abort();
  }
}

AXLE_KERNEL void walks(ax::inout<float> y, int n) {
  static constexpr float factors[]{1, 2, 3, 4};
  // expected-error@+3 {{a pointer or an iterator changes in a loop}}
  // expected-note@+2 {{hint: count with an integer}}
  for (const float *each = factors; each != factors + n; ++each)
    y *= *each;
}

AXLE_KERNEL ax::index_t some_extents(ax::in<float, 3> x, int axes) {
  ax::index_t total = 0;
  // expected-error@+3 {{this axis changes within a run-time loop}}
  // expected-note@+2 {{hint}}
  for (int axis = 0; axis < axes; ++axis)
    total += x.extent(axis);
  return total;
}

AXLE_KERNEL void nested(ax::in<float> x, ax::out<float> y) {
  // expected-error@+2 {{array operation inside a function that is applied to elements}}
  // expected-note@+1 {{hint}} expected-note@+1 {{in call to}}
  y = ax::map([&](float v) { return v / ax::sum(x); }, x);
}

AXLE_KERNEL void chosen_output(ax::out<float> a, ax::out<float> b, bool first) {
  // expected-error@+2 {{which array this is depends on a run-time value}}
  // expected-note@+1 {{hint: write to each out or inout in a branch of its own}}
  (first ? a : b) = 0;
}

// expected-error@+2 {{the kernel never reaches its end}}
// expected-note@+1 {{hint}}
AXLE_KERNEL void gives_up(ax::out<float> y) {
  y = 1;
  std::abort();
}

AXLE_KERNEL void accepted(ax::in<float> x, ax::inout<float> y, bool wide) {
  assert(x.size() > 0);
  const auto n = wide ? x.size() : y.extent(0);
  for (int i = 0; i < 8; ++i) {
    if (i == 1)
      continue;
    if (i == 4)
      break;
    y += x * n;
  }
}
