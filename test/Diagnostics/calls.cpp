// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/axle.h>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <iostream>
#include <stdexcept>
#include <vector>
namespace ax = axle;

AXLE_KERNEL void prints(float x) {
  // expected-error@+2 {{call to 'printf'; a kernel cannot do input or output}}
  // expected-note@+1 {{hint}}
  std::printf("%g", x);
}

AXLE_KERNEL void streams(float x) {
  // expected-error@+2 {{a kernel cannot do input or output}}
  // expected-note@+1 {{hint}}
  std::cout << x;
}

AXLE_KERNEL int allocates(int n) {
  // expected-error@+2 {{call to 'operator new'; a kernel cannot allocate or free memory}}
  // expected-note@+1 {{hint}}
  return *new int(n);
}

AXLE_KERNEL float container(int n) {
  // expected-error@+2 {{a kernel cannot allocate or free memory}}
  // expected-note@+1 {{hint}}
  std::vector<float> values(n);
  return values[0];
}

AXLE_KERNEL int throws(int n) {
  // expected-error@+3 {{a kernel cannot throw exceptions}}
  // expected-note@+2 {{hint}}
  if (n < 0)
    throw std::runtime_error("negative");
  return n;
}

AXLE_KERNEL void assembly() {
  // expected-error@+2 {{a kernel cannot use inline assembly}}
  // expected-note@+1 {{hint}}
  asm volatile("nop");
}

struct Shape {
  virtual float area() const { return 1; }
};
// expected-error@+2 {{a kernel cannot make virtual calls}}
// expected-note@+1 {{hint}}
float area_of(const Shape &shape) { return shape.area(); }
AXLE_KERNEL float dispatches() {
  return area_of(Shape{}); // expected-note {{in call to 'area_of'}}
}

float up(float x) { return x + 1; }
float down(float x) { return x - 1; }
AXLE_KERNEL void chosen_function(ax::inout<float> x, bool rise) {
  // expected-error@+2 {{call through a function pointer whose target is not known at compile time}}
  // expected-note@+1 {{hint}}
  x = ax::map(rise ? up : down, x);
}

// expected-error@+2 {{recursive call to 'factorial'; a kernel's functions cannot recurse}}
// expected-note@+1 {{hint}}
int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
AXLE_KERNEL void recurses(ax::inout<int> x) {
  x = ax::map(factorial, x); // expected-note {{in call to 'factorial'}}
}

AXLE_KERNEL double too_wide(double x) {
  // expected-error@+2 {{the device has no floating-point type wider than double}}
  // expected-note@+1 {{hint}}
  return x / 3.0L;
}

float elsewhere(float);
AXLE_KERNEL void undefined(ax::inout<float> x) {
  // expected-error@+2 {{'elsewhere' has no visible definition}}
  // expected-note@+1 {{hint}}
  x = ax::map(elsewhere, x);
}

extern const float weights[4];
AXLE_KERNEL float undefined_table(int i) {
  // expected-error@+2 {{'weights' has no visible definition}}
  // expected-note@+1 {{hint}}
  return weights[i];
}

AXLE_KERNEL double unsupported(double x) {
  // expected-error@+2 {{the device has no implementation of 'significand'}}
  // expected-note@+1 {{hint}}
  return significand(x);
}

int first_of(int count, ...) {
  va_list rest;
  va_start(rest, count);
  const int first = va_arg(rest, int);
  va_end(rest);
  return first;
}
AXLE_KERNEL int variadic(int n) {
  // expected-error@+2 {{a kernel cannot use C-style variadic functions}}
  // expected-note@+1 {{hint}}
  return first_of(1, n);
}
