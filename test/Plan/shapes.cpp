// RUN: %axlec --emit=plan %s | FileCheck %s --implicit-check-not={{^stage}} --implicit-check-not={{^temporary}}
// RUN: %axlec --emit=ptx --arch=sm_90 %s -o %t.ptx
// RUN: %if ptxas-13.0 %{ %ptxas -arch=sm_90 -v %t.ptx -o %t.cubin 2>&1 | FileCheck %S/Inputs/spills.txt %}
#include <axle/axle.h>
#include <axle/numeric.h>
#include <axle/shapes.h>
using namespace axle;

// CHECK-LABEL: kernel centre_groups
// CHECK: stage 0: fold over [x.extent(0), 8, {{.*}}] along axis 2
AXLE_KERNEL void centre_groups(in<float, 3> x, in<float> gain, out<float, 3> y) {
  auto groups = reshape(x, x.extent(0), 8, -1);
  auto centred = groups - mean(groups, axis<2>, keepdims);
  y = reshape(centred, x.extent(0), x.extent(1), x.extent(2)) * gain(slice{}, newaxis);
}

// CHECK-LABEL: kernel pool
// CHECK: stage 0: map over [y.extent(0), y.extent(1)]
AXLE_KERNEL void pool(in<float, 2> x, out<float, 2> y) {
  y = max(reshape(x, y.extent(0), 2, y.extent(1), 2), axis<1, 3>);
}

// CHECK-LABEL: kernel nested_sums
// CHECK: stage 0: fold over [x.extent(1), {{.*}}] along axis 1
AXLE_KERNEL auto nested_sums(in<float, 3> x) { return sum(sum(x, axis<2>), axis<0>); }

// CHECK-LABEL: kernel pulls
// CHECK: stage 0: fold over [p.extent(0), p.extent(0)] along axis 1
AXLE_KERNEL void pulls(in<float, 2> p, out<float, 2> force) {
  require(p.extent(1) == 3);
  auto gap = p - p(slice{}, newaxis);
  force = sum(gap * rsqrt(sum(gap * gap, axis<2>, keepdims) + 1), axis<1>);
}

// CHECK-LABEL: kernel shares
// CHECK: stage 0: fold over {{.*}} along axis 1
AXLE_KERNEL void shares(in<half, 2> x, out<half, 2> y, out<float> scale) {
  y = softmax(x);
  scale = logsumexp(x, axis<1>);
}

// CHECK-LABEL: kernel last_of_each_line
// CHECK: stage 0: fold over {{.*}} along axis 1
AXLE_KERNEL void last_of_each_line(in<float, 2> x, out<float> y) {
  auto path = cumsum(x, axis<1>);
  y = path(slice{}, -1) - min(path, axis<1>);
}

// CHECK-LABEL: kernel tally
// CHECK: stage 0: map over
AXLE_KERNEL void tally(in<int> group, in<float> x, inout<double, 2> sums) {
  scatter_add(sums(0), group, x);
  scatter_add(sums(1), group, 1);
}
