// The prices of European options. Two files compile this, one of them with --use_fast_math.
#pragma once

#include "../Constants.h"
#include "Peers.cuh"

#include <cub/device/device_transform.cuh>
#include <thrust/iterator/zip_iterator.h>

/// `FastMath` only gives each file's kernel a name of its own.
template <bool FastMath> struct option_prices {
  __device__ static float normal_cdf(float d) { return 0.5f * (1 + erff(d * 0.70710678f)); }

  __device__ thrust::tuple<float, float> operator()(float spot, float strike, float years) const {
    constexpr float rate = constants::rate, volatility = constants::volatility;
    const float spread = volatility * sqrtf(years);
    const float d1 =
        (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    const float discounted = strike * expf(-rate * years);
    const float call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    return {call, call - spot + discounted};
  }
};

template <bool FastMath> void blackscholes(const operands &o) {
  check(cub::DeviceTransform::Transform(cuda::std::make_tuple(o.in(0), o.in(1), o.in(2)),
                                        thrust::make_zip_iterator(o.out(0), o.out(1)), length(o),
                                        option_prices<FastMath>{}, o.stream));
}
