// A problem's operands as the arguments of a launch.
#pragma once

#include "../Contender.h"

#include <axle/axle.h>

namespace ax = axle;

template <class T = float> ax::view<const T> vector_in(const operands &o, int k) {
  return {o.in<T>(k), {o.length}, {k == 0 ? o.step : 1}};
}

template <class T = float> ax::view<T> vector_out(const operands &o, int k) {
  return {o.out<T>(k), {o.length}};
}

template <class T = float> ax::view<T, 0> scalar_out(const operands &o, int k) {
  return ax::view<T, 0>(o.out<T>(k));
}
