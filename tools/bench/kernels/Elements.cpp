// The workloads on elements narrower and wider than float.

#include "AnyElement.h"
#include "Kernels.h"

#include <cstdint>

std::vector<contender> element_kernels() {
  return {{"saxpy/int8", "Axle", launch_saxpy<std::int8_t>},
          {"saxpy/half", "Axle", launch_saxpy<ax::half>},
          {"saxpy/double", "Axle", launch_saxpy<double>},
          {"sum/int8", "Axle", launch_sum<std::int8_t, std::int64_t>},
          {"sum/half", "Axle", launch_sum<ax::half, float>},
          {"sum/double", "Axle", launch_sum<double>},
          {"cumsum/half", "Axle", launch_cumsum<ax::half>},
          {"cumsum/double", "Axle", launch_cumsum<double>}};
}
