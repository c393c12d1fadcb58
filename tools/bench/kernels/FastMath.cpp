// The workloads that are compiled with --fast-math.

#include "BlackScholes.h"
#include "Kernels.h"

std::vector<contender> fast_math_kernels() {
  return {{"blackscholes-fast", "Axle", launch_blackscholes<true>}};
}
