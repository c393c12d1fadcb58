// The workloads that run on elements of every width.
#pragma once

#include "../Constants.h"
#include "Views.h"

namespace kernels {

template <class T> AXLE_KERNEL void saxpy(T a, ax::in<T> x, ax::inout<T> y) { y = a * x + y; }

template <class T, class Total> AXLE_KERNEL void sum(ax::in<T> x, ax::out<Total, 0> total) {
  total = ax::sum(x);
}

template <class T> AXLE_KERNEL void cumsum(ax::in<T> x, ax::out<T> y) { y = ax::cumsum(x); }

} // namespace kernels

template <class T> void launch_saxpy(const operands &o) {
  o.queue->launch<kernels::saxpy<T>>(T(constants::saxpy_factor), vector_in<T>(o, 0),
                                     vector_out<T>(o, 0));
}

template <class T, class Total = T> void launch_sum(const operands &o) {
  o.queue->launch<kernels::sum<T, Total>>(vector_in<T>(o, 0), scalar_out<Total>(o, 0));
}

template <class T> void launch_cumsum(const operands &o) {
  o.queue->launch<kernels::cumsum<T>>(vector_in<T>(o, 0), vector_out<T>(o, 0));
}
