// How many passes over memory each kernel takes, and what it keeps in between.
// RUN: %axlec --emit=plan %s | FileCheck %s --implicit-check-not={{^stage}} --implicit-check-not={{^temporary}}
#include <axle/axle.h>
#include <tuple>
using namespace axle;

// CHECK-LABEL: kernel saxpy
// CHECK: stage 0: map over
// CHECK-NEXT: computes 1 map,
AXLE_KERNEL void saxpy(float a, in<float> x, inout<float> y) { y = a * x + y; }

// CHECK-LABEL: kernel shared_and_two_outputs
// CHECK: stage 0: map over
// CHECK-NEXT: computes 3 maps,
// CHECK: writes y, z
AXLE_KERNEL void shared_and_two_outputs(in<float> x, out<float> y, out<float> z) {
  y = exp(x) + 1;
  z = exp(x) / 3;
}

// CHECK-LABEL: kernel statistics
// CHECK: stage 0: reduce over
// CHECK-NEXT: 5 reductions
AXLE_KERNEL auto statistics(in<float> x) {
  return std::tuple{x.size(), min(x), max(x), sum(x), mean(x), sum(x * x)};
}

// CHECK-LABEL: kernel standardize
// CHECK-COUNT-2: temporary temp{{.}}: [] of 4 bytes
// CHECK: stage 0: reduce over
// CHECK: stage 1: map over
AXLE_KERNEL void standardize(in<float> x, out<float> y) { y = (x - mean(x)) / stddev(x); }

// CHECK-LABEL: kernel around_scans
// CHECK: stage 0: scan over
// CHECK-NEXT: 2 reductions and 2 scans
AXLE_KERNEL float around_scans(in<float> x, out<float> y) {
  y = sqrt(cumsum(x * x));
  return max(cummax(x) - x) + sum(x);
}

// CHECK-LABEL: kernel scan_of_scan
// CHECK: temporary temp0: [x.extent(0)]
// CHECK: stage 0: scan over
// CHECK: stage 1: scan over
AXLE_KERNEL void scan_of_scan(in<float> x, out<float> y) { y = cumsum(cumsum(x)); }

// The last element is the scan's total.
// CHECK-LABEL: kernel last_of_scan
// CHECK: stage 0: scan over
AXLE_KERNEL float last_of_scan(in<float> x, out<float> y) {
  auto running = cumsum(x);
  y = running;
  return running(-1);
}

// CHECK-LABEL: kernel update_then_reduce
// CHECK: stage 0: reduce over
AXLE_KERNEL float update_then_reduce(inout<float> r, in<float> step) {
  r -= step;
  return sum(r * r);
}

// CHECK-LABEL: kernel exchange
// CHECK: stage 0: map over
AXLE_KERNEL void exchange(inout<float> x, inout<float> y) {
  expr<float> old = x; // NOLINT(performance-unnecessary-copy-initialization)
  x = y;
  y = old;
}

// The store to x waits for the last reader of its old value, which saves a copy.
// CHECK-LABEL: kernel late_store
// CHECK: temporary temp0: [] of
// CHECK: stage 0: reduce over
// CHECK: stage 1: map over
AXLE_KERNEL void late_store(inout<float> x, out<float> y) {
  expr<float> old = x; // NOLINT(performance-unnecessary-copy-initialization)
  x = 0;
  y = old / sum(old);
}

// CHECK-LABEL: kernel reverse
// CHECK: temporary temp0: [x.extent(0)]
// CHECK: stage 0: map over
// CHECK: stage 1: map over
AXLE_KERNEL void reverse(inout<float> x) { x = flip(x); }

// CHECK-LABEL: kernel interleave
// CHECK: stage 0: map over
AXLE_KERNEL void interleave(in<float> x, out<float> y) {
  y(slice{.start = 0, .step = 2}) = x;
  y(slice{.start = 1, .step = 2}) = -x;
}
