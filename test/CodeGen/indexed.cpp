// What makes scatters and compaction fast, as far as it shows without a clock.
// RUN: %axlec --emit=ptx --arch=sm_90 %s -o %t.ptx
// RUN: FileCheck %s --implicit-check-not=.local --implicit-check-not=call.uni < %t.ptx
// RUN: %ptxas -arch=sm_90 --warn-on-local-memory-usage --warning-as-error %t.ptx -o %t.cubin
// RUN: %axlec --emit=ptx --arch=sm_75 %s -o %t.old.ptx
// RUN: %ptxas -arch=sm_75 %t.old.ptx -o %t.cubin
#include <axle/axle.h>
using namespace axle;

// CHECK-LABEL: .entry positives_stage0_vector(
// CHECK-DAG: cp.async.cg.shared.global
// CHECK-DAG: vote.sync.ballot
// CHECK-DAG: popc.b32
AXLE_KERNEL index_t positives(in<float> x, out<float> y) { return copy_if(y, x, x > 0); }

// A warp sums the terms of a crowded bin. With few bins, only the flush reaches global memory.
// CHECK-LABEL: .entry counts_stage1_strided(
// CHECK-DAG: vote.sync.ballot
// CHECK-DAG: shfl.sync.down
// CHECK-DAG: {{(atom|red).*}}global.add.u64
// CHECK-LABEL: .entry counts_stage1_vector_bins(
// CHECK-DAG: ld.global.v4.b32
// CHECK-DAG: {{(atom|red).*}}shared.add.u32
// CHECK-DAG: {{(atom|red).*}}global.add.u64
AXLE_KERNEL expr<index_t> counts(in<float> x, int bins) { return histogram(x, bins, 0, 1); }

// The atomic addition flushes denormals, so tiny terms take a loop.
// CHECK-LABEL: .entry accumulate_stage0_strided(
// CHECK-DAG: {{(atom|red).*}}global.add.f32
// CHECK-DAG: atom.{{.*}}cas.b32
AXLE_KERNEL void accumulate(in<float> x, in<int> at, inout<float> y) { scatter_add(y, at, x); }

struct pair {
  float first, second;
};

// CHECK-LABEL: .entry place_stage0_strided(
// CHECK: st.global.{{v2.b32|b64}}
AXLE_KERNEL void place(in<pair> x, in<int> at, out<pair> y) { scatter(y, at, x); }

// A load cannot move up past a store, so all of a thread's gathers come first.
// CHECK-LABEL: .entry look_up_stage0_strided(
// CHECK-COUNT-4: ld.global{{.*}}.b16
// CHECK: st.global.b16
// CHECK-NOT: ld.global
// CHECK: st.global.b16
AXLE_KERNEL void look_up(in<short> table, in<int> at, out<short> y) { y = table[at]; }
