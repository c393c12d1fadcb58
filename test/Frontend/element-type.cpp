// An error that no static_assert foresees still comes out once, at the user's line.
// RUN: %axlec -fsyntax-only -Xclang -verify %s
#include <axle/axle.h>

struct Point {
  float x, y;
};

AXLE_KERNEL void add(axle::in<Point> a, axle::out<Point> b) {
  b = a + a; // expected-error {{'const Point'}}
}
