// A mistake that Axle's templates find is one error at the user's line. -verify also fails on any
// note or error that is not listed.
// RUN: %axlec -fsyntax-only -Xclang -verify %s
// RUN: not %axlec -fsyntax-only %s 2>&1 | FileCheck %s --implicit-check-not='include/' \
// RUN:   --implicit-check-not='In file included'
// CHECK: header-errors.cpp:{{[0-9]+}}:{{[0-9]+}}: error:
#include <axle/axle.h>
#include <vector>
namespace ax = axle;

struct Point {
  float x, y;
};

AXLE_KERNEL void rank(ax::in<float, 2> x, ax::out<float> y) {
  y = x; // expected-error {{the value has more axes than the array it is stored in}}
}

AXLE_KERNEL void fraction(ax::in<float> x, ax::out<int> y) {
  y = x * 2; // expected-error {{needs axle::cast}}
}

AXLE_KERNEL void read_only(ax::in<float> x) {
  x = 1; // expected-error {{an in parameter is read-only}}
}

AXLE_KERNEL float write_only(ax::out<float> y) {
  return ax::sum(y); // expected-error {{an out parameter is write-only}}
}

AXLE_KERNEL void remainder_of(ax::in<float> x, ax::out<float> y) {
  y = x % 2; // expected-error {{takes integers; use axle::fmod}}
}

AXLE_KERNEL void arity(ax::in<float> x, ax::out<float> y) {
  // expected-error@+1 {{cannot be called with one element}}
  y = ax::map([](float a, float b) { return a + b; }, x);
}

AXLE_KERNEL void no_overload(ax::in<float> x) {
  // expected-note@+1 {{hint: check the number}}
  ax::where(x); // expected-error {{no matching function for call to 'where'}}
}

AXLE_KERNEL void scalar_function(ax::inout<float> x) {
  // expected-note@+1 {{hint: this function takes scalars}}
  x = std::sqrt(x); // expected-error {{no matching function for call to 'sqrt'}}
}

AXLE_KERNEL void array_condition(ax::inout<float> x) {
  // expected-note@+1 {{choose by element with axle::where}}
  if (x > 0) // expected-error {{no viable conversion}}
    x = 1;
}

AXLE_KERNEL void in_lambda(ax::in<float> x, ax::out<float> y) {
  auto first = [](auto p) { return p.x; }; // expected-error {{is not a structure}}
  y = ax::map(first, x);                   // expected-note {{requested here}}
}

AXLE_KERNEL void fine(ax::in<float> x, ax::out<float> y) { y = x; }

void host(std::vector<float> &v) {
  ax::launch<fine>(v); // expected-error {{launch takes one argument for each}}
}

void wrong_element(std::vector<float> &v, std::vector<ax::half> &h) {
  // expected-error@+1 {{argument 2 is 'std::vector<axle::half>', for a parameter 'axle::out<float>'}}
  ax::launch<fine>(v, h);
}

void on_the_host(ax::array<float> &a, ax::view<float> v) {
  // expected-note@+1 {{hint: array operations work only in a kernel}}
  a = a * v; // expected-error {{invalid operands}}
  // expected-note@+1 {{hint: array operations work only in a kernel}}
  ax::sum(v); // expected-error {{cannot take 'axle::view<float>', which belongs to host code}}
  // expected-note@+1 {{hint: array operations work only in a kernel}}
  ax::maximum(a, a); // expected-error {{cannot take 'axle::array<float>'}}
}

AXLE_KERNEL void array_in_kernel(ax::in<float> x, ax::out<float> y) {
  // expected-note@+1 {{inside one keep values in an axle::expr}}
  ax::array<float> kept = x + 1; // expected-error {{no viable conversion}}
  ax::array<float> room(x.size());
  // expected-note@+1 {{inside one keep values in an axle::expr}}
  room = x * 2; // expected-error {{no viable overloaded '='}}
  // expected-note@+1 {{inside one keep values in an axle::expr}}
  y = room; // expected-error {{cannot take 'axle::array<float>'}}
}
