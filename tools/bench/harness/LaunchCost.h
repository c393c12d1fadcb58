// The host's time for one launch.
#pragma once

#include "Timer.h"

struct launch_times {
  timing axle, bare;
};

/// Times `axle::launch` of a small saxpy, and cuLaunchKernel of an empty kernel with the same
/// arguments, in alternating batches. Throws if the launches gave a wrong result.
launch_times time_launches(const gpu &device);

/// A whole launch on 100 elements, when Axle runs on the CPU.
timing time_cpu_launches();
