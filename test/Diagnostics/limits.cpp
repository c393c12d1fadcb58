// RUN: %axlec -fsyntax-only -Xclang -verify %s -Xclang -verify-ignore-unexpected=note
#include <axle/axle.h>
namespace ax = axle;

// Which output a round writes is known only if the loop is unrolled.
AXLE_KERNEL void long_loop(ax::inout<float> x, ax::inout<float> y) {
  // expected-error@+1 {{exceeds the limit of 4096 iterations of a loop with array operations}}
  for (int i = 0; i < 1'000'000; ++i)
    (i % 2 ? x : y) += 1;
}

AXLE_KERNEL void nested_loops(ax::inout<float> x, ax::inout<float> y) {
  // It is counted before the outer loop is unrolled, which would take a minute.
  for (int i = 0; i < 4000; ++i) // expected-error {{exceeds the limit of 10000 array operations}}
    for (int j = 0; j < 4000; ++j)
      (i % 2 ? x : y) += 1;
}

AXLE_KERNEL void triangle(ax::inout<float> x, ax::inout<float> y, bool first) {
  for (int i = 0; i < 400; ++i)
    for (int j = 0; j < i; ++j) // expected-error {{exceeds the limit of 250000 instructions}}
      (first ? x : y) += 1;
}

AXLE_KERNEL void seldom(ax::inout<float> x) {
  for (int i = 0; i < 200; ++i)
    if (i == 7)
      for (int j = 0; j < 100; ++j)
        x += 1;
}

AXLE_KERNEL void many_operations(ax::inout<float> x, ax::inout<float> y) {
  for (int i = 0; i < 4000; ++i)
    (i % 2 ? x : y) = x * x + x; // expected-error {{exceeds the limit of 10000 array operations}}
}

template <int N> float doubling(float x) {
  if constexpr (N == 0)
    return x * x + 1;
  else // expected-error@+1 {{exceeds the limit of 250000 instructions}}
    return doubling<N - 1>(doubling<N - 1>(x));
}
AXLE_KERNEL void exponential(ax::inout<float> x) { x = ax::map(doubling<60>, x); }

AXLE_KERNEL void large_capture(ax::inout<int> x, int step) {
  int squares[2000];
  for (int i = 0; i < 2000; ++i)
    squares[i] = i * i * step;
  // expected-error@+1 {{exceeds the limit of 4096 bytes in a captured local variable}}
  x = ax::map([&](int i) { return squares[i]; }, x);
}
