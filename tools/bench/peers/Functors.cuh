// The element functions that CUB and Thrust share.
#pragma once

#include "../Constants.h"

struct scale_and_add {
  __host__ __device__ float operator()(float x, float y) const {
    return constants::saxpy_factor * x + y;
  }
};

struct is_positive {
  __host__ __device__ bool operator()(float x) const { return x > 0; }
};
