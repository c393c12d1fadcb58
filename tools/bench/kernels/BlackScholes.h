// The prices of European options. Two files compile this, one of them with --fast-math.
#pragma once

#include "../Constants.h"
#include "Views.h"

namespace kernels {

inline ax::expr<float> normal_cdf(ax::expr<float> d) {
  return 0.5f * (1 + ax::erf(d * 0.70710678f));
}

/// `FastMath` only gives each file's kernel a name of its own.
template <bool FastMath>
AXLE_KERNEL void blackscholes(ax::in<float> spot, ax::in<float> strike, ax::in<float> years,
                              ax::out<float> call, ax::out<float> put) {
  using constants::rate, constants::volatility;
  auto spread = volatility * ax::sqrt(years);
  auto d1 = (ax::log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
  auto discounted = strike * ax::exp(-rate * years);
  auto price = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  call = price;
  put = price - spot + discounted;
}

} // namespace kernels

template <bool FastMath> void launch_blackscholes(const operands &o) {
  o.queue->launch<kernels::blackscholes<FastMath>>(
      vector_in(o, 0), vector_in(o, 1), vector_in(o, 2), vector_out(o, 0), vector_out(o, 1));
}
