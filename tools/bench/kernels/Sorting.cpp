// The workloads that sort and group.

#include "Kernels.h"
#include "Views.h"

#include <axle/sort.h>

using ax::index_t;

namespace kernels {

template <class T> AXLE_KERNEL void sort(ax::in<T> x, ax::out<T> y) { y = ax::sort(x); }

AXLE_KERNEL void sort_pairs(ax::in<std::uint32_t> keys, ax::in<float> values,
                            ax::out<std::uint32_t> sorted, ax::out<float> moved) {
  const auto both = ax::sort_by_key(keys, values);
  sorted = both.first;
  moved = both.second;
}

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

} // namespace kernels

namespace {

template <class T> void sort(const operands &o) {
  o.queue->launch<kernels::sort<T>>(vector_in<T>(o, 0), vector_out<T>(o, 0));
}

void sort_pairs(const operands &o) {
  o.queue->launch<kernels::sort_pairs>(vector_in<std::uint32_t>(o, 0), vector_in(o, 1),
                                       vector_out<std::uint32_t>(o, 0), vector_out(o, 1));
}

void run_sums(const operands &o) {
  o.queue->launch<kernels::run_sums>(vector_in<int>(o, 0), vector_in(o, 1), vector_out<int>(o, 0),
                                     vector_out(o, 1));
}

void unique_counts(const operands &o) {
  o.queue->launch<kernels::unique_counts>(vector_in<int>(o, 0), vector_out<int>(o, 0),
                                          vector_out<index_t>(o, 1));
}

} // namespace

std::vector<contender> sorting_kernels() {
  return {{"sort-uint32", "Axle", sort<std::uint32_t>},
          {"sort-uint64", "Axle", sort<std::uint64_t>},
          {"sort-pairs", "Axle", sort_pairs},
          {"reduce-by-key", "Axle", run_sums},
          {"unique-counts", "Axle", unique_counts}};
}
