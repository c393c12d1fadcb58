// A profiler lists GPU kernels by these names, so each starts with that of the user's function.
// RUN: %axlec --emit=ptx %s -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %ptxas -arch=sm_90 %t.ptx -o %t.cubin

#include <axle/axle.h>

// CHECK-DAG: .entry clear_stage0_vector(
// CHECK-DAG: .entry clear_stage0_strided(
AXLE_KERNEL void clear(axle::out<float> y) { y = 0; }

// CHECK-DAG: .entry clear_2_stage0_vector(
AXLE_KERNEL void clear(axle::out<int> y) { y = 0; }

namespace geo {
namespace {
// CHECK-DAG: .entry geo_centre_stage0_vector(
// CHECK-DAG: .entry geo_centre_stage1_vector(
AXLE_KERNEL void centre(axle::inout<float> x) { x -= axle::max(x); }
} // namespace

// CHECK-DAG: .entry geo_fill_unsigned_int_3_stage0_vector(
// CHECK-DAG: .entry geo_fill_double_4_stage0_vector(
template <class T, int N> AXLE_KERNEL void fill(axle::out<T> y) { y = N; }
template void fill<unsigned, 3>(axle::out<unsigned>);
template void fill<double, 4>(axle::out<double>);
} // namespace geo
