// A sort takes the maps around it into its stage.
// RUN: %axlec --emit=plan %s | FileCheck %s --implicit-check-not={{^stage}} --implicit-check-not={{^temporary}}
// RUN: %axlec --emit=ptx --arch=sm_75 %s -o %t.ptx
// RUN: %if ptxas-13.0 %{ %ptxas -arch=sm_75 %t.ptx -o %t.cubin %}
#include <axle/all.h>
using namespace axle;

// CHECK-LABEL: kernel with_maps
// CHECK: stage 0: sort over [{{.*}}] along axis 0
AXLE_KERNEL void with_maps(in<float, 2> x, in<float, 2> w, out<float, 2> y) {
  y = sort(abs(x), axis<0>) * w;
}

// CHECK-LABEL: kernel pairs
// CHECK: stage 0: sort over
// CHECK: writes result0, result1
AXLE_KERNEL auto pairs(in<double> keys, in<int> values) { return sort_by_key(keys, values); }

// CHECK-LABEL: kernel backwards_in_place
// CHECK: stage 0: sort over
AXLE_KERNEL void backwards_in_place(inout<int> x) {
  x = sort(x, [](int a, int b) { return a > b; });
}

// CHECK-LABEL: kernel best
// CHECK: temporary temp0: [10] of 8 bytes
// CHECK: stage 0: sort over [x.extent(0)] along axis 0 for [10] of each line
// CHECK: stage 1: map over [10]
AXLE_KERNEL auto best(in<float> x) { return top_k(x, 10); }

// CHECK-LABEL: kernel runs
// CHECK: stage 0: scan over
AXLE_KERNEL auto runs(in<int> keys, in<float> values) { return reduce_by_key(keys, values); }
