// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <atomic>
#include <axle/axle.h>
#include <cmath>
namespace ax = axle;

AXLE_KERNEL float captured_write(ax::in<float> x, ax::out<float> y) {
  float last = 0;
  // expected-error@+2 {{writes to memory other than its own locals}}
  // expected-note@+1 {{hint}} expected-note@+1 {{in call to}}
  y = ax::map([&](float v) { return last = v; }, x);
  return last;
}

AXLE_KERNEL void mutable_lambda(ax::in<int> x, ax::out<int> y) {
  // expected-error@+2 {{writes to memory other than its own locals}}
  // expected-note@+1 {{hint}} expected-note@+1 {{in call to}}
  y = ax::map([n = 0](int v) mutable { return v + n++; }, x);
}

void bump(int &n) { ++n; }
AXLE_KERNEL int write_through_pointer(ax::in<int> x, ax::out<int> y) {
  int calls = 0;
  auto *f = bump;
  // expected-error@+2 {{writes to memory other than its own locals}}
  // expected-note@+1 {{hint}} expected-note@+1 {{in call to}}
  y = ax::map([&](int v) { return f(calls), v; }, x);
  return calls;
}

AXLE_KERNEL int library_write(ax::inout<float> x) {
  int exponent = 0;
  auto *split = frexpf;
  // expected-error@+2 {{writes to memory other than its own locals}}
  // expected-note@+1 {{hint}} expected-note@+1 {{in call to}}
  x = ax::map([&](float v) { return split(v, &exponent); }, x);
  return exponent;
}

float gain = 2;
AXLE_KERNEL void mutable_global(ax::inout<float> x) {
  // expected-error@+2 {{use of 'gain', a global variable that is mutable or initialised at run time}}
  // expected-note@+1 {{hint}}
  x *= gain;
}

float measure();
static const float offset = measure();
AXLE_KERNEL float dynamic_global() {
  // expected-error@+2 {{use of 'offset', a global variable that is mutable}}
  // expected-note@+1 {{hint}}
  return offset;
}

thread_local int per_thread;
AXLE_KERNEL int thread_local_global() {
  // expected-error@+2 {{use of 'per_thread', a global variable that is mutable}}
  // expected-note@+1 {{hint}}
  return per_thread;
}

AXLE_KERNEL int static_local() {
  static int launches;
  // expected-error@+2 {{use of 'launches', a static local that is mutable}}
  // expected-note@+1 {{hint}}
  return ++launches;
}

AXLE_KERNEL int guarded_local(int n) {
  // expected-error@+2 {{use of 'first', a static local that is mutable}}
  // expected-note@+1 {{hint}}
  static const int first = n;
  return first;
}

extern ax::expr<float> kept;
AXLE_KERNEL void array_in_global(ax::in<float> x) {
  // expected-error@+2 {{write to the global variable 'kept'}}
  // expected-note@+1 {{hint}}
  kept = x + 1;
}

struct Samples {
  const float *data;
};
AXLE_KERNEL void host_pointer(Samples s, ax::out<float> y) {
  // expected-error@+2 {{access through a pointer to host memory}}
  // expected-note@+1 {{hint}} expected-note@+1 {{in call to}}
  y = ax::map([=](ax::index_t i) { return s.data[i]; }, ax::iota(y.size()));
}

AXLE_KERNEL void escaping(ax::in<int> x, ax::out<float> y, float a, float b) {
  const float *choices[] = {&a, &b, &a};
  // expected-error@+2 {{the address of a local variable is kept across an array operation}}
  // expected-note@+1 {{hint}} expected-note@+1 {{in call to}}
  y = ax::map([&](int i) { return *choices[i]; }, x);
}

AXLE_KERNEL int atomic(int n) {
  std::atomic<int> count{n};
  // expected-error@+2 {{a kernel cannot use atomic or volatile memory accesses}}
  // expected-note@+1 {{hint}}
  return count.fetch_add(1);
}

AXLE_KERNEL int variable_length(int n) {
  // expected-error@+2 {{a local array in a kernel must have a constant size}}
  // expected-note@+1 {{hint}}
  int room[n];
  for (int i = 0; i < n; ++i)
    room[i] = i;
  return room[n / 2];
}
