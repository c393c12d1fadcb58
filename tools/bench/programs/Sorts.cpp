// The sorts, selections and searches that CUB has no call for.
#include "Names.h"

AXLE_KERNEL void sort_rows(in<float, 2> x, out<float, 2> y) { y = ax::sort(x); }

AXLE_KERNEL void argsort(in<float> x, out<index_t> y) { y = ax::argsort(x); }

AXLE_KERNEL void top(in<float, 2> x, out<float, 2> values, out<index_t, 2> places) {
  const auto both = ax::top_k(x, values.extent(1));
  values = both.first;
  places = both.second;
}

AXLE_KERNEL void median(in<float, 2> x, out<float> y) { y = ax::median(x, axis<1>); }

AXLE_KERNEL void searchsorted(in<float> sorted, in<float> x, out<index_t> y) {
  y = ax::searchsorted(sorted, x);
}
