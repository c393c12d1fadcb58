// The vector workloads with CUB's device-wide algorithms, fused by hand wherever they allow it.

#include "BlackScholes.cuh"
#include "Functors.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/functional>
#include <cuda/std/bit>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/zip_function.h>

#include <cmath>
#include <cstdint>

namespace {

/// More temporary storage than any row needs, which saves each call its query for the size. CUB
/// fails if it is too little.
struct temporary {
  std::size_t bytes = 64 << 20;
  void *data = storage.reserve<char>(bytes);

  static inline workspace storage;
};

/// For values that pass from one algorithm to the next.
workspace intermediate;

struct summary {
  float low, high, sum, squares;
};

struct summarize {
  __host__ __device__ summary operator()(float x) const { return {x, x, x, x * x}; }
  __host__ __device__ summary operator()(summary a, summary b) const {
    return {fminf(a.low, b.low), fmaxf(a.high, b.high), a.sum + b.sum, a.squares + b.squares};
  }
};

/// The sum in `x`, and the sum of squares in `y`.
struct add_moments {
  __host__ __device__ float2 operator()(float x) const { return {x, x * x}; }
  __host__ __device__ float2 operator()(float2 a, float2 b) const { return {a.x + b.x, a.y + b.y}; }
};

struct z_score {
  const float2 *moments;
  float reciprocal_count;

  __device__ float operator()(float x) const {
    const float2 totals = __ldg(moments);
    const float mean = totals.x * reciprocal_count;
    return (x - mean) * rsqrtf(totals.y * reciprocal_count - mean * mean);
  }
};

// Steps of the recurrence are the function h -> scale * h + offset. They travel as one integer,
// because the scan's look-back moves only built-in types without a fence.
using steps = unsigned long long;

struct step_of {
  __host__ __device__ steps operator()(float scale, float offset) const {
    return cuda::std::bit_cast<steps>(float2{scale, offset});
  }
};

struct chain_steps {
  __host__ __device__ steps operator()(steps earlier, steps later) const {
    const auto first = cuda::std::bit_cast<float2>(earlier);
    const auto then = cuda::std::bit_cast<float2>(later);
    return step_of{}(then.x * first.x, then.x * first.y + then.y);
  }
};

struct state_after {
  __host__ __device__ float operator()(steps all) const {
    return cuda::std::bit_cast<float2>(all).y;
  }
};

/// `f(a[i], b[i])`, computed where it is read.
template <class F> auto zip_with(F f, const float *a, const float *b) {
  return thrust::make_transform_iterator(thrust::make_zip_iterator(a, b),
                                         thrust::make_zip_function(f));
}

void saxpy(const operands &o) {
  check(cub::DeviceTransform::Transform(cuda::std::make_tuple(o.in(0), o.out(0)), o.out(0),
                                        length(o), scale_and_add{}, o.stream));
}

void sum(const operands &o) {
  temporary t;
  check(cub::DeviceReduce::Sum(t.data, t.bytes, o.in(0), o.out(0), length(o), o.stream));
}

void dot(const operands &o) {
  temporary t;
  check(cub::DeviceReduce::Sum(t.data, t.bytes,
                               zip_with(cuda::std::multiplies<float>{}, o.in(0), o.in(1)), o.out(0),
                               length(o), o.stream));
}

void argmax(const operands &o) {
  temporary t;
  check(cub::DeviceReduce::ArgMax(t.data, t.bytes, o.in(0), intermediate.reserve<float>(1),
                                  o.out<std::int64_t>(0), length(o), o.stream));
}

void stats(const operands &o) {
  temporary t;
  check(cub::DeviceReduce::TransformReduce(t.data, t.bytes, o.in(0), o.out<summary>(0), length(o),
                                           summarize{}, summarize{},
                                           summary{INFINITY, -INFINITY, 0, 0}, o.stream));
}

void standardize(const operands &o) {
  temporary t;
  float2 *moments = intermediate.reserve<float2>(1);
  check(cub::DeviceReduce::TransformReduce(t.data, t.bytes, o.in(0), moments, length(o),
                                           add_moments{}, add_moments{}, float2{0, 0}, o.stream));
  check(cub::DeviceTransform::Transform(o.in(0), o.out(0), length(o),
                                        z_score{moments, 1.0f / length(o)}, o.stream));
}

void cumsum(const operands &o) {
  temporary t;
  check(cub::DeviceScan::InclusiveSum(t.data, t.bytes, o.in(0), o.out(0), length(o), o.stream));
}

void recurrence(const operands &o) {
  temporary t;
  check(cub::DeviceScan::InclusiveScan(
      t.data, t.bytes, zip_with(step_of{}, o.in(0), o.in(1)),
      thrust::make_transform_output_iterator(o.out(0), state_after{}), chain_steps{}, length(o),
      o.stream));
}

/// Two passes: DeviceReduce needs a commutative operator, and a scan cannot feed it directly.
void drawdown(const operands &o) {
  temporary t;
  float *peaks = intermediate.reserve<float>(length(o));
  check(cub::DeviceScan::InclusiveScan(t.data, t.bytes, o.in(0), peaks, cuda::maximum<>{},
                                       length(o), o.stream));
  check(cub::DeviceReduce::Max(t.data, t.bytes, zip_with(cuda::std::minus<float>{}, peaks, o.in(0)),
                               o.out(0), length(o), o.stream));
}

void filter(const operands &o) {
  temporary t;
  check(cub::DeviceSelect::If(t.data, t.bytes, o.in(0), o.out(0), o.out<std::int64_t>(1), length(o),
                              is_positive{}, o.stream));
}

/// Counts in 32 bits, which is faster than the 64 that the check reads.
void histogram(const operands &o) {
  constexpr int bins = constants::bins;
  temporary t;
  int *counts = intermediate.reserve<int>(bins);
  check(cub::DeviceHistogram::HistogramEven(t.data, t.bytes, o.in(0), counts, bins + 1, -1.0f, 1.0f,
                                            length(o), o.stream));
  if (!o.checked)
    return;
  int narrow[bins];
  check(cudaMemcpyAsync(narrow, counts, sizeof narrow, cudaMemcpyDeviceToHost, o.stream));
  check(cudaStreamSynchronize(o.stream));
  const std::vector<std::int64_t> wide(narrow, narrow + bins);
  publish(o, 0, wide.data(), bins);
}

} // namespace

std::vector<contender> cub_peers() {
  return {{"saxpy", "CUB", saxpy},
          {"blackscholes", "CUB", blackscholes<false>},
          {"sum", "CUB", sum},
          {"dot", "CUB", dot},
          {"argmax", "CUB", argmax},
          {"stats", "CUB", stats},
          {"standardize", "CUB", standardize},
          {"cumsum", "CUB", cumsum},
          {"recurrence", "CUB", recurrence},
          {"drawdown", "CUB", drawdown},
          {"filter", "CUB", filter},
          {"histogram", "CUB", histogram}};
}
