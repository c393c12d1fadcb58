// The workloads on matrices.

#include "../Constants.h"
#include "Kernels.h"
#include "Views.h"

#include <axle/numeric.h>

namespace kernels {

using ax::axis, ax::keepdims, ax::newaxis, ax::slice;
using constants::epsilon, constants::softening;

AXLE_KERNEL void stencil(ax::in<float, 2> a, ax::out<float, 2> y) {
  const slice before{0, -2}, inner{1, -1}, after{.start = 2};
  y = 0.25f * (a(before, inner) + a(after, inner) + a(inner, before) + a(inner, after));
}

AXLE_KERNEL void add_transposed(ax::in<float, 2> a, ax::in<float, 2> b, ax::out<float, 2> y) {
  y = a + ax::transpose(b);
}

template <int K> AXLE_KERNEL void sums(ax::in<float, 2> x, ax::out<float> y) {
  y = ax::sum(x, axis<K>);
}

template <int K> AXLE_KERNEL void cumsums(ax::in<float, 2> x, ax::out<float, 2> y) {
  y = ax::cumsum(x, axis<K>);
}

AXLE_KERNEL void softmax(ax::in<float, 2> x, ax::out<float, 2> y) {
  auto e = ax::exp(x - ax::max(x, axis<1>, keepdims));
  y = e / ax::sum(e, axis<1>, keepdims);
}

AXLE_KERNEL void softmax_function(ax::in<float, 2> x, ax::out<float, 2> y) { y = ax::softmax(x); }

AXLE_KERNEL void layernorm(ax::in<float, 2> x, ax::in<float> gain, ax::in<float> bias,
                           ax::out<float, 2> y) {
  auto d = x - ax::mean(x, axis<1>, keepdims);
  y = d / ax::sqrt(ax::mean(d * d, axis<1>, keepdims) + epsilon) * gain + bias;
}

AXLE_KERNEL void allpairs(ax::in<float> x, ax::in<float> y, ax::in<float> z, ax::in<float> charge,
                          ax::out<float> potential) {
  auto dx = x(slice{}, newaxis) - x, dy = y(slice{}, newaxis) - y, dz = z(slice{}, newaxis) - z;
  potential = ax::sum(charge * ax::rsqrt(dx * dx + dy * dy + dz * dz + softening), axis<1>);
}

} // namespace kernels

namespace {

void stencil(const operands &o) {
  o.queue->launch<kernels::stencil>(matrix_in(o, 0),
                                    ax::view<float, 2>(o.out(0), {o.rows - 2, o.columns - 2}));
}

void transpose(const operands &o) {
  o.queue->launch<kernels::add_transposed>(matrix_in(o, 0), matrix_in(o, 1), matrix_out(o, 0));
}

template <int K> void sums(const operands &o) {
  o.queue->launch<kernels::sums<K>>(matrix_in(o, 0),
                                    ax::view<float>(o.out(0), {K == 0 ? o.columns : o.rows}));
}

template <int K> void cumsums(const operands &o) {
  o.queue->launch<kernels::cumsums<K>>(matrix_in(o, 0), matrix_out(o, 0));
}

void softmax(const operands &o) {
  o.queue->launch<kernels::softmax>(matrix_in(o, 0), matrix_out(o, 0));
}

void softmax_function(const operands &o) {
  o.queue->launch<kernels::softmax_function>(matrix_in(o, 0), matrix_out(o, 0));
}

void layernorm(const operands &o) {
  o.queue->launch<kernels::layernorm>(matrix_in(o, 0), vector_in(o, 1), vector_in(o, 2),
                                      matrix_out(o, 0));
}

void allpairs(const operands &o) {
  o.queue->launch<kernels::allpairs>(vector_in(o, 0), vector_in(o, 1), vector_in(o, 2),
                                     vector_in(o, 3), vector_out(o, 0));
}

} // namespace

std::vector<contender> matrix_kernels() {
  return {{"stencil", "Axle", stencil},         {"transpose", "Axle", transpose},
          {"sum-axis0", "Axle", sums<0>},       {"sum-axis1", "Axle", sums<1>},
          {"cumsum-axis0", "Axle", cumsums<0>}, {"cumsum-axis1", "Axle", cumsums<1>},
          {"softmax", "Axle", softmax},         {"layernorm", "Axle", layernorm},
          {"allpairs", "Axle", allpairs},       {"softmax-function", "Axle", softmax_function}};
}
