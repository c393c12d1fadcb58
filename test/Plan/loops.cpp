// RUN: %axlec --emit=plan %s | FileCheck %s --implicit-check-not=temporary --implicit-check-not=stage
// RUN: %axlec -fsyntax-only -Rpass-missed=fusion %s 2>&1 | FileCheck %s --check-prefix=REMARK
#include <axle/all.h>
using namespace axle;

constexpr slice inner{1, -1}, before{0, -2}, after{.start = 2};

// CHECK-LABEL: kernel counted
// CHECK:      if (0 < steps) on the host
// CHECK-NEXT:   copy u to u'
// CHECK-NEXT:   loop while ((count0 + 1) < steps) on the host, count0 from 0 at loops.cpp:[[@LINE+7]]
// CHECK-NEXT:     stage 0: map over [u.extent(0) - 2]
// CHECK-NEXT:       computes
// CHECK-NEXT:       reads u
// CHECK-NEXT:       writes u'
// CHECK-NEXT:     u and u' change buffers
AXLE_KERNEL void counted(inout<float> u, int steps) {
  for (int t = 0; t < steps; ++t)
    u(inner) = (u(before) + u(after)) / 2;
}

// The test, the counter and the step are one stage.
// CHECK-LABEL: kernel until_small
// CHECK:      stage 0: scalar
// CHECK:      loop while {{.*}} on the device
// CHECK-NEXT:   stage 1: reduce
// CHECK-NOT:    if
AXLE_KERNEL void until_small(inout<float> u, int most) {
  for (int t = 0; t < most; ++t) {
    auto next = (roll(u, 1) + roll(u, -1)) / 2;
    const float change = max(abs(next - u));
    u = next;
    if (change < 1e-3f)
      break;
  }
}

// The change is never stored.
// CHECK-LABEL: kernel tested_first
// CHECK:      stage 0: reduce
// CHECK:      loop while {{.*}} on the device
// CHECK-NEXT:   stage 1: reduce
// CHECK:        writes u', var{{[0-9]+$}}
AXLE_KERNEL void tested_first(inout<float> u) {
  expr<float> change = u;
  while (max(abs(change)) > 1e-3f) {
    change = (roll(u, 1) + roll(u, -1)) / 2 - u;
    u += change;
  }
}

// CHECK-LABEL: kernel leapfrog
// CHECK:      stage 0: map
// CHECK:      loop while (count{{.}} < 999) on the host
// CHECK-NEXT:   stage 1: map
// CHECK:        writes [[LAST:var.]]{{$}}
// CHECK-NEXT:   [[LAST]] and var{{.}} change buffers
// CHECK-NEXT: stage 2: map
AXLE_KERNEL auto leapfrog(in<float> x) {
  expr<float> now = x, last = x;
  for (int t = 0; t < 1000; ++t)
    last = std::exchange(now, roll(now, 1) + roll(now, -1) - last);
  return now;
}

// CHECK-LABEL: kernel polynomial
// CHECK-NEXT: stage 0: map
AXLE_KERNEL auto polynomial(in<float> x) {
  expr<float> y = x;
  for (int k = 0; k < 100; ++k)
    y = y * x + k;
  return y;
}

// A broadcast from before the loop is made again, not stored.
// CHECK-LABEL: kernel pairs
// CHECK-NOT:  variable {{.*}}, {{.*}}]
// CHECK:      loop while
// CHECK-NEXT:   stage 0: fold
AXLE_KERNEL void pairs(in<float> x, inout<float> y, int steps) {
  auto gaps = abs(x - x(slice{}, newaxis));
  for (int t = 0; t < steps; ++t)
    y += sum(exp(gaps * t), axis<1>);
}

// CHECK-LABEL: kernel sized_by_data
// CHECK:      stage 0: scan
// CHECK:      wait for [[LENGTH:count.]] =
// CHECK-NEXT: stage 1: map over [[[LENGTH]] - 1]
AXLE_KERNEL auto sized_by_data(in<float> x) {
  // REMARK: loops.cpp:[[@LINE+1]]:{{.*}} the launch waits here for an extent or a bound
  return diff(x[x > 0]);
  // REMARK-NOT: waits
}
