// The workloads that sort, select by rank, search and group.

#include "../Constants.h"
#include "Kernels.h"
#include "Views.h"

#include <axle/sort.h>

using ax::axis, ax::index_t;

namespace kernels {

template <class T> AXLE_KERNEL void sort(ax::in<T> x, ax::out<T> y) { y = ax::sort(x); }

AXLE_KERNEL void sort_pairs(ax::in<std::uint32_t> keys, ax::in<float> values,
                            ax::out<std::uint32_t> sorted, ax::out<float> moved) {
  const auto both = ax::sort_by_key(keys, values);
  sorted = both.first;
  moved = both.second;
}

AXLE_KERNEL void sort_rows(ax::in<float, 2> x, ax::out<float, 2> y) { y = ax::sort(x); }

AXLE_KERNEL void argsort(ax::in<float> x, ax::out<index_t> y) { y = ax::argsort(x); }

AXLE_KERNEL void top(ax::in<float, 2> x, ax::out<float, 2> values, ax::out<index_t, 2> places) {
  const auto both = ax::top_k(x, values.extent(1));
  values = both.first;
  places = both.second;
}

AXLE_KERNEL void median(ax::in<float, 2> x, ax::out<float> y) { y = ax::median(x, axis<1>); }

template <class Pair, class A, class B>
static void to_fronts(const Pair &selections, const A &a, const B &b) {
  const auto all = ax::map([](int) { return true; }, selections.first);
  ax::copy_if(a, selections.first, all);
  ax::copy_if(b, selections.second, all);
}

AXLE_KERNEL void run_sums(ax::in<int> keys, ax::in<float> values, ax::out<int> own,
                          ax::out<float> sums) {
  to_fronts(ax::reduce_by_key(keys, values), own, sums);
}

AXLE_KERNEL void unique_counts(ax::in<int> x, ax::out<int> values, ax::out<index_t> counts) {
  to_fronts(ax::unique_counts(x), values, counts);
}

AXLE_KERNEL void searchsorted(ax::in<float> x, ax::in<float> sorted, ax::out<index_t> y) {
  y = ax::searchsorted(sorted, x);
}

} // namespace kernels

namespace {

template <class T> void sort(const operands &o) {
  o.queue->launch<kernels::sort<T>>(vector_in<T>(o, 0), vector_out<T>(o, 0));
}

void sort_pairs(const operands &o) {
  o.queue->launch<kernels::sort_pairs>(vector_in<std::uint32_t>(o, 0), vector_in(o, 1),
                                       vector_out<std::uint32_t>(o, 0), vector_out(o, 1));
}

void sort_rows(const operands &o) {
  o.queue->launch<kernels::sort_rows>(matrix_in(o, 0), matrix_out(o, 0));
}

void argsort(const operands &o) {
  o.queue->launch<kernels::argsort>(vector_in(o, 0), vector_out<index_t>(o, 0));
}

void top(const operands &o) {
  const index_t k = constants::top_count(o.rows, o.columns);
  o.queue->launch<kernels::top>(matrix_in(o, 0), ax::view<float, 2>(o.out(0), {o.rows, k}),
                                ax::view<index_t, 2>(o.out<index_t>(1), {o.rows, k}));
}

void median(const operands &o) {
  o.queue->launch<kernels::median>(matrix_in(o, 0), ax::view<float>(o.out(0), {o.rows}));
}

void run_sums(const operands &o) {
  o.queue->launch<kernels::run_sums>(vector_in<int>(o, 0), vector_in(o, 1), vector_out<int>(o, 0),
                                     vector_out(o, 1));
}

void unique_counts(const operands &o) {
  o.queue->launch<kernels::unique_counts>(vector_in<int>(o, 0), vector_out<int>(o, 0),
                                          vector_out<index_t>(o, 1));
}

void searchsorted(const operands &o) {
  o.queue->launch<kernels::searchsorted>(
      vector_in(o, 0), ax::view<const float>(o.in(1), {o.columns / constants::repeats}),
      vector_out<index_t>(o, 0));
}

} // namespace

std::vector<contender> sorting_kernels() {
  return {{"sort-uint32", "Axle", sort<std::uint32_t>},
          {"sort-uint64", "Axle", sort<std::uint64_t>},
          {"sort-pairs", "Axle", sort_pairs},
          {"sort-rows", "Axle", sort_rows},
          {"argsort", "Axle", argsort},
          {"top", "Axle", top},
          {"median", "Axle", median},
          {"reduce-by-key", "Axle", run_sums},
          {"unique-counts", "Axle", unique_counts},
          {"searchsorted", "Axle", searchsorted}};
}
