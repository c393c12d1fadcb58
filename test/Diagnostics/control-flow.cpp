// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/axle.h>
#include <cassert>
#include <cstdlib>
namespace ax = axle;

AXLE_KERNEL void store_under_condition(ax::out<float> y, bool clear) {
  // expected-error@+3 {{array operation under a run-time condition}}
  // expected-note@+2 {{hint: compute both sides and choose with axle::where}}
  if (clear)
    y = 0;
}

float total(ax::expr<float> x) {
  // expected-error@+2 {{array operation under a run-time condition}}
  // expected-note@+1 {{hint}}
  return ax::sum(x);
}
float twice(ax::expr<float> x) { return 2 * total(x); } // expected-note {{in call to 'total'}}
AXLE_KERNEL float early_return(ax::in<float> x) {
  if (x.size() < 2)
    return 0;
  return twice(x); // expected-note {{in call to 'twice'}}
}

AXLE_KERNEL void run_time_loop(ax::inout<float> x, int n) {
  // expected-error@+3 {{array operation in a loop whose trip count is not a constant}}
  // expected-note@+2 {{hint}}
  for (int i = 0; i < n; ++i)
    x = x * x;
}

AXLE_KERNEL void nested(ax::in<float> x, ax::out<float> y) {
  // expected-error@+2 {{array operation inside a function that is applied to elements}}
  // expected-note@+1 {{hint}} expected-note@+1 {{in call to}}
  y = ax::map([&](float v) { return v / ax::sum(x); }, x);
}

AXLE_KERNEL void chosen_array(ax::in<float> a, ax::in<float> b, ax::out<float> y, bool first) {
  // expected-error@+2 {{which array this is depends on a run-time value}}
  // expected-note@+1 {{hint}}
  y = first ? a : b;
}

AXLE_KERNEL ax::expr<ax::index_t> counted(ax::in<bool> mask) {
  // expected-error@+2 {{this extent or bound is not computed from integer arguments}}
  // expected-note@+1 {{hint}}
  return ax::iota(ax::count(mask));
}

AXLE_KERNEL float fractional(ax::in<float> x, float share) {
  // expected-error@+2 {{this extent or bound is not computed from integer arguments}}
  // expected-note@+1 {{hint}}
  return ax::sum(x(ax::slice{0, int(share * x.size())}));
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
