// What Axle's kernels and their peers have in common. nvcc compiles this too.
#pragma once

#include <cstddef>
#include <vector>

struct CUstream_st;

namespace axle {
class stream;
} // namespace axle

/// A problem's device memory.
struct operands {
  std::ptrdiff_t length = 0;
  /// The stride of the first input. Only the rows that measure slices have one other than 1.
  std::ptrdiff_t step = 1;
  std::vector<const void *> inputs;
  std::vector<void *> outputs;
  /// One stream, as Axle and as CUDA know it.
  const axle::stream *queue = nullptr;
  CUstream_st *stream = nullptr;
  /// False in timed calls, where a peer may leave a result in the form that suits it best.
  bool checked = false;

  template <class T = float> const T *in(int k) const { return static_cast<const T *>(inputs[k]); }
  template <class T = float> T *out(int k) const { return static_cast<T *>(outputs[k]); }
};

/// One way to compute one operation.
struct contender {
  const char *operation;
  const char *name;
  /// Queues one call on the operands' stream. Throws if it cannot.
  void (*run)(const operands &);
};

/// What the library of peers exports, under the name `axle_bench_peers`.
struct peer_library {
  const char *version;
  std::vector<contender> contenders;
};
