// The entry point of the library that `axle-bench --peers` loads.

#include "Peers.cuh"

#include <cub/version.cuh>

#include <string>

extern "C" __attribute__((visibility("default"))) const peer_library *axle_bench_peers() {
  static const std::string version = std::to_string(CUB_MAJOR_VERSION) + "." +
                                     std::to_string(CUB_MINOR_VERSION) + "." +
                                     std::to_string(CUB_SUBMINOR_VERSION);
  static const peer_library library = [] {
    peer_library all{version.c_str(), {}};
    for (const auto &part :
         {cub_peers(), cub_fast_math_peers(), cub_sorting_peers(), thrust_peers()})
      all.contenders.insert(all.contenders.end(), part.begin(), part.end());
    return all;
  }();
  return &library;
}
