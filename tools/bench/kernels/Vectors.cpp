// The workloads on vectors. The time to compile this file is set against that of peers/Cub.cu, so
// the two hold the same operations, but for the copy.

#include "AnyElement.h"
#include "BlackScholes.h"
#include "Kernels.h"

using ax::index_t;

namespace kernels {

AXLE_KERNEL void copy(ax::in<float> x, ax::out<float> y) { y = x; }

AXLE_KERNEL void dot(ax::in<float> x, ax::in<float> y, ax::out<float, 0> total) {
  total = ax::sum(x * y);
}

AXLE_KERNEL void argmax(ax::in<float> x, ax::out<index_t, 0> at) { at = ax::argmax(x); }

struct summary {
  float low, high, sum, squares;
};

AXLE_KERNEL void stats(ax::in<float> x, ax::out<summary, 0> result) {
  result = summary{ax::min(x), ax::max(x), ax::sum(x), ax::sum(x * x)};
}

AXLE_KERNEL void standardize(ax::in<float> x, ax::out<float> y) {
  y = (x - ax::mean(x)) / ax::stddev(x);
}

AXLE_KERNEL void recurrence(ax::in<float> a, ax::in<float> b, ax::out<float> h) {
  h = ax::recurrence(a, b);
}

AXLE_KERNEL void drawdown(ax::in<float> x, ax::out<float, 0> worst) {
  worst = ax::max(ax::cummax(x) - x);
}

AXLE_KERNEL void filter(ax::in<float> x, ax::out<float> y, ax::out<index_t, 0> count) {
  count = ax::copy_if(y, x, x > 0);
}

AXLE_KERNEL void histogram(ax::in<float> x, ax::out<index_t> counts) {
  counts = ax::histogram(x, constants::bins, -1, 1);
}

} // namespace kernels

namespace {

void copy(const operands &o) { o.queue->launch<kernels::copy>(vector_in(o, 0), vector_out(o, 0)); }

void dot(const operands &o) {
  o.queue->launch<kernels::dot>(vector_in(o, 0), vector_in(o, 1), scalar_out(o, 0));
}

void argmax(const operands &o) {
  o.queue->launch<kernels::argmax>(vector_in(o, 0), scalar_out<index_t>(o, 0));
}

void stats(const operands &o) {
  o.queue->launch<kernels::stats>(vector_in(o, 0), scalar_out<kernels::summary>(o, 0));
}

void standardize(const operands &o) {
  o.queue->launch<kernels::standardize>(vector_in(o, 0), vector_out(o, 0));
}

void recurrence(const operands &o) {
  o.queue->launch<kernels::recurrence>(vector_in(o, 0), vector_in(o, 1), vector_out(o, 0));
}

void drawdown(const operands &o) {
  o.queue->launch<kernels::drawdown>(vector_in(o, 0), scalar_out(o, 0));
}

void filter(const operands &o) {
  o.queue->launch<kernels::filter>(vector_in(o, 0), vector_out(o, 0), scalar_out<index_t>(o, 1));
}

void histogram(const operands &o) {
  o.queue->launch<kernels::histogram>(vector_in(o, 0),
                                      ax::view<index_t>(o.out<index_t>(0), {constants::bins}));
}

} // namespace

std::vector<contender> vector_kernels() {
  return {{"copy", "Axle", copy},
          {"saxpy", "Axle", launch_saxpy<float>},
          {"blackscholes", "Axle", launch_blackscholes<false>},
          {"sum", "Axle", launch_sum<float>},
          {"dot", "Axle", dot},
          {"argmax", "Axle", argmax},
          {"stats", "Axle", stats},
          {"standardize", "Axle", standardize},
          {"cumsum", "Axle", launch_cumsum<float>},
          {"recurrence", "Axle", recurrence},
          {"drawdown", "Axle", drawdown},
          {"filter", "Axle", filter},
          {"histogram", "Axle", histogram}};
}
