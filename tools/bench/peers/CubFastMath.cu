// The peers that are compiled with --use_fast_math.

#include "BlackScholes.cuh"

std::vector<contender> cub_fast_math_peers() {
  return {{"blackscholes-fast", "CUB", blackscholes<true>}};
}
