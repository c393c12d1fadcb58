// The sorting workloads that are one call in CUB, or two.

#include "Peers.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>

#include <cstdint>

namespace {

workspace temporary, sorted, count;

/// Calls the algorithm as CUB wants it: once for the size of its storage, and once to run.
template <class Algorithm> void run(Algorithm algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  check(algorithm(temporary.reserve<char>(bytes), bytes));
}

template <class T> void sort_to(const operands &o, T *target) {
  run([&](void *data, std::size_t &bytes) {
    return cub::DeviceRadixSort::SortKeys(data, bytes, o.in<T>(0), target, length(o), 0,
                                          8 * sizeof(T), o.stream);
  });
}

template <class T> void sort(const operands &o) { sort_to(o, o.out<T>(0)); }

void sort_pairs(const operands &o) {
  run([&](void *data, std::size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(data, bytes, o.in<std::uint32_t>(0),
                                           o.out<std::uint32_t>(0), o.in(1), o.out(1), length(o), 0,
                                           32, o.stream);
  });
}

void reduce_by_key(const operands &o) {
  run([&](void *data, std::size_t &bytes) {
    return cub::DeviceReduce::ReduceByKey(data, bytes, o.in<int>(0), o.out<int>(0), o.in(1),
                                          o.out(1), count.reserve<int>(1), cuda::std::plus<>{},
                                          length(o), o.stream);
  });
}

void unique_counts(const operands &o) {
  int *keys = sorted.reserve<int>(length(o));
  sort_to(o, keys);
  run([&](void *data, std::size_t &bytes) {
    return cub::DeviceRunLengthEncode::Encode(data, bytes, keys, o.out<int>(0),
                                              o.out<std::int64_t>(1), count.reserve<int>(1),
                                              length(o), o.stream);
  });
}

} // namespace

std::vector<contender> cub_sorting_peers() {
  return {{"sort-uint32", "CUB", sort<std::uint32_t>},
          {"sort-uint64", "CUB", sort<std::uint64_t>},
          {"sort-pairs", "CUB", sort_pairs},
          {"reduce-by-key", "CUB", reduce_by_key},
          {"unique-counts", "CUB", unique_counts}};
}
