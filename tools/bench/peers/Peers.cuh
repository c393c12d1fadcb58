// What the files of peers share.
#pragma once

#include "../Contender.h"

#include <cuda_runtime.h>

#include <stdexcept>

std::vector<contender> cub_peers();
std::vector<contender> cub_fast_math_peers();
std::vector<contender> cub_sorting_peers();
std::vector<contender> thrust_peers();

inline void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  cudaGetLastError(); // or CUB would report it again for the next peer
  throw std::runtime_error(cudaGetErrorString(status));
}

/// Offsets of 32 bits are the fastest in CUB, and every row fits them.
inline int length(const operands &o) { return static_cast<int>(o.length); }

/// Device memory that is allocated once, so that no timed call allocates.
class workspace {
public:
  workspace() = default;
  workspace(const workspace &) = delete;
  workspace &operator=(const workspace &) = delete;

  /// Room for `count` elements. Growing loses the contents.
  template <class T> T *reserve(std::size_t count) {
    if (count * sizeof(T) > bytes_) {
      check(cudaFree(data_));
      data_ = nullptr;
      bytes_ = 0;
      check(cudaMalloc(&data_, count * sizeof(T)));
      bytes_ = count * sizeof(T);
    }
    return static_cast<T *>(data_);
  }

private:
  void *data_ = nullptr;
  std::size_t bytes_ = 0;
};

/// Puts results from the host where the check reads them. Timed calls are spared this.
template <class T> void publish(const operands &o, int output, const T *values, int count = 1) {
  if (!o.checked)
    return;
  check(cudaMemcpyAsync(o.out<T>(output), values, count * sizeof(T), cudaMemcpyHostToDevice,
                        o.stream));
  check(cudaStreamSynchronize(o.stream));
}
