// A program that nvcc compiles shares memory and streams with Axle.

#include "Check.h"
#include "Kernels.h"

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <thread>

namespace {

constexpr int n = 100003, threads = 256, blocks = (n + threads - 1) / threads;

void check(cudaError_t status, place at = place::current()) {
  if (status != cudaSuccess)
    fail(cudaGetErrorString(status), at);
}

/// Lets the next grid start and then dawdles, so that work which does not wait for it finds the old
/// values.
__global__ void add_index(int *x) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  for (const long long start = clock64(); clock64() - start < 2'000'000;) {
  }
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
    x[i] += i;
}

void launch_add_index(int *x, cudaStream_t stream) {
  add_index<<<blocks, threads, 0, stream>>>(x);
  check(cudaGetLastError());
}

int *zeros() {
  int *x = nullptr;
  check(cudaMalloc(&x, n * sizeof(int)));
  check(cudaMemset(x, 0, n * sizeof(int)));
  check(cudaDeviceSynchronize());
  return x;
}

host<int> fetch(const int *x) {
  host<int> values(n);
  check(cudaMemcpy(values.data(), x, n * sizeof(int), cudaMemcpyDeviceToHost));
  return values;
}

} // namespace

// The first test, so that Axle starts before CUDA's runtime has.
TEST(axle_memory_in_a_cuda_kernel) {
  ax::array<int> x(n);
  ax::launch<affine>(x, 1, 5, x);
  launch_add_index(x.data(), nullptr);
  ax::launch<affine>(x, 2, 0, x);
  expect_each(fetch(x.data()), n, [](index_t i) { return 2 * (5 + int(i)); });
}

// With the code loaded and a grid that leaves room, nothing but its own wait holds Axle's back.
TEST(after_a_kernel_that_lets_the_next_one_start) {
  const ax::stream s;
  ax::array<int> x(n), y(n);
  s.launch<affine>(x, 0, 0, x);
  for (int round = 1; round <= 5; ++round) {
    add_index<<<1, threads, 0, s.native()>>>(x.data());
    s.launch<affine>(x, 1, 0, y);
    s.synchronize();
    expect_each(fetch(y.data()), n, [=](index_t i) { return i < threads ? round * int(i) : 0; });
  }
}

TEST(cuda_malloc) {
  int *x = zeros();
  launch_add_index(x, nullptr);
  const ax::view<int> all(x, {n});
  expect_same(ax::launch<total>(all), long{n} * (n - 1) / 2);
  ax::launch<affine>(all(ax::slice{.step = -1}), 3, 1, all);
  expect_each(fetch(x), n, [](index_t i) { return 3 * (n - 1 - int(i)) + 1; });
  check(cudaFree(x));
}

TEST(pitched_memory) {
  constexpr int rows = 37, columns = 101;
  int *x = nullptr;
  std::size_t pitch = 0;
  check(cudaMallocPitch(&x, &pitch, columns * sizeof(int), rows));
  check(cudaMemset(x, 0x7f, pitch * rows));
  check(cudaMemset2D(x, pitch, 1, columns * sizeof(int), rows));
  const ax::view<const int, 2> matrix(x, {rows, columns}, {pitch / sizeof(int), 1});
  expect_each(ax::launch<row_sums>(matrix), rows, [](index_t) { return 0x01010101L * columns; });
  check(cudaFree(x));
}

TEST(managed_memory) {
  int *x = nullptr;
  check(cudaMallocManaged(&x, n * sizeof(int)));
  for (int i = 0; i < n; ++i)
    x[i] = i % 7;
  const ax::view<int> all(x, {n});
  ax::launch<affine>(all, 2, 1, all);
  check(cudaDeviceSynchronize());
  for (int i = 0; i < n; ++i)
    expect_same(x[i], i % 7 * 2 + 1);
  check(cudaFree(x));
}

TEST(thrust) {
  thrust::device_vector<int> x(n);
  thrust::sequence(x.begin(), x.end());
  const ax::view<int> all(thrust::raw_pointer_cast(x.data()), {x.size()});
  ax::launch<affine>(all, 0, 2, all);
  expect_same(thrust::reduce(x.begin(), x.end()), 2 * n);

  const ax::array<long> sums = ax::launch<running>(all);
  const thrust::device_ptr<const long> first(sums.data());
  expect_same(thrust::reduce(first, first + n), long{n} * (n + 1));
}

TEST(cuda_stream_in_axle) {
  int *x = zeros();
  cudaStream_t handle = nullptr;
  check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
  {
    const ax::stream borrowed = ax::stream::borrow(handle);
    expect(borrowed.native() == handle);
    const ax::view<int> all(x, {n});
    // The first round also loads the kernels, which may wait for the whole GPU.
    for (int round = 0; round < 3; ++round) {
      launch_add_index(x, handle);
      borrowed.launch<affine>(all, 2, 1, all);
    }
  }
  launch_add_index(x, handle); // the stream outlives the borrowing
  check(cudaStreamSynchronize(handle));
  expect_each(fetch(x), n, [](index_t i) { return 15 * int(i) + 7; });
  check(cudaStreamDestroy(handle));
  check(cudaFree(x));
}

TEST(axle_stream_in_cuda) {
  const ax::stream stream;
  ax::array<int> x(n);
  stream.launch<affine>(x, 1, 1, x);
  launch_add_index(x.data(), stream.native());
  expect_same(stream.launch<total>(x), long{n} * (n + 1) / 2);
}

TEST(thread_that_cuda_has_not_seen) {
  int *x = zeros();
  long sum = 0;
  launch_add_index(x, nullptr);
  std::thread([&] { sum = ax::launch<total>(ax::view<const int>(x, {n})); }).join();
  expect_same(sum, long{n} * (n - 1) / 2);
  check(cudaFree(x));
  check(cudaGetLastError());
}
