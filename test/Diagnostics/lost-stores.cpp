// What would look like a store, and write nothing or the wrong thing, does not compile.
// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/axle.h>
#include <utility>
namespace ax = axle;

AXLE_KERNEL void to_a_reshape(ax::inout<float> x) {
  ax::reshape(x, 2, 2) = 1; // expected-error {{this store would be lost}}
}

AXLE_KERNEL void to_a_roll(ax::inout<float> x, ax::in<float> y) {
  ax::roll(x, 1) = y; // expected-error {{this store would be lost}}
}

struct Point { // expected-note 2 {{candidate function}}
  float x, y;
};

AXLE_KERNEL void to_an_element_of_a_value(ax::in<Point> x, ax::inout<ax::half> y) {
  x(0) = Point{};         // expected-error {{no viable overloaded '='}}
  ax::roll(y, 1)(0) = 1;  // expected-error {{no viable overloaded '='}}
  ax::roll(y, 1)(0) += 1; // expected-error {{no viable overloaded '+='}}
}

AXLE_KERNEL void qualified_swap(ax::inout<float> x, ax::inout<float> y) {
  std::swap(x, y); // expected-error {{swap would lose one of the arrays}}
}

AXLE_KERNEL void unqualified_swap(ax::inout<int> x, ax::inout<int> y) {
  swap(x, y); // expected-error {{swap would lose one of the arrays}}
}

AXLE_KERNEL void exchanged(ax::inout<float> x, ax::inout<float> y) {
  std::exchange(y, x); // expected-error {{exchange would lose the old elements}}
}

AXLE_KERNEL void to_a_gather_of_a_value(ax::in<int> at, ax::in<float> x) {
  x[at] = 1; // expected-error {{this store would be lost}}
}

AXLE_KERNEL void repeated(ax::in<int> at, ax::inout<float> y) {
  y[at] += 1; // expected-error {{use axle::scatter_add}}
}

AXLE_KERNEL void beside_a_slice(ax::in<int> at, ax::inout<float, 2> y) {
  y(ax::slice{}, at) = 1; // expected-error {{for a later axis use axle::take}}
}

AXLE_KERNEL void write_only(ax::in<int> at, ax::out<float> y) {
  ax::scatter_add(y, at, 1); // expected-error {{declare it inout}}
}

struct Pair {
  float first, second;
};

AXLE_KERNEL void no_sum(ax::in<int> at, ax::inout<bool> seen, ax::inout<Pair> pairs) {
  ax::scatter_add(seen, at, true);        // expected-error {{scatter true instead}}
  ax::scatter_add(pairs, at, Pair{1, 2}); // expected-error {{scatter_add needs numbers}}
}
