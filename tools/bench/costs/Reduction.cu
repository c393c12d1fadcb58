// One reduction, for timing the compiler. Reduction.cpp is its twin in Axle.

#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/transform_reduce.h>

float sum_of_squares(const thrust::device_vector<float> &x) {
  return thrust::transform_reduce(x.begin(), x.end(), thrust::square<float>{}, 0.0f,
                                  cuda::std::plus<float>{});
}
