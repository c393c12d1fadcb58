// How AXLE_DEVICE and the driver decide where a program runs.
// RUN: %on-cpu runtime-devices 2>&1 | FileCheck %s --check-prefix=HOST --implicit-check-not=axle:
// HOST: on the CPU: 3
// RUN: env AXLE_DRIVER=%simulator runtime-devices 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: %on-sm90 AXLE_SIM_DEVICES=2 AXLE_DEVICE=cuda:1 runtime-devices | FileCheck %s --check-prefix=DEVICE
// DEVICE-NOT: axle:
// DEVICE: on a GPU: 3

// RUN: env AXLE_DRIVER=%t.missing runtime-devices 2>&1 | FileCheck %s --check-prefix=FALLBACK
// RUN: env AXLE_DRIVER=%simulator AXLE_SIM_DEVICES=0 runtime-devices 2>&1 | FileCheck %s --check-prefix=FALLBACK
// RUN: env AXLE_DRIVER=%simulator AXLE_SIM_FAIL=cuInit:34 runtime-devices 2>&1 | FileCheck %s --check-prefix=FALLBACK
// FALLBACK: axle: no {{.*}}; running on the CPU
// FALLBACK-NEXT: on the CPU: 3

// RUN: %on-sm90 AXLE_SIM_DEVICES=0 runtime-devices | FileCheck %s --check-prefix=NONE
// RUN: %on-sm90 AXLE_DEVICE=cuda:1 runtime-devices | FileCheck %s --check-prefix=NONE
// NONE: no_device: no GPU

// RUN: env AXLE_DRIVER=%simulator AXLE_SIM_FAIL=cuInit:803 runtime-devices | FileCheck %s --check-prefix=BROKEN
// BROKEN: error: cuInit failed: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH

// RUN: env AXLE_DEVICE=cuda:x runtime-devices | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: AXLE_DEVICE is 'cuda:x'; it must be cpu, reference, cuda or cuda:N

#include <axle/axle.h>

#include <cstdio>

// These outlive `main`, and were made before the driver was opened.
axle::array<int> global_array;
std::vector<axle::stream> global_streams;

int main() {
  try {
    global_array = axle::array<int>(2);
    const axle::stream &s = global_streams.emplace_back();
    s.copy(std::vector{2, 3}, global_array);
    std::printf("on %s: %d\n", s.native() ? "a GPU" : "the CPU", global_array(-1).item());
    s.copy(std::vector{4, 5}, global_array);
  } catch (const axle::error &error) {
    std::printf("%s: %s\n", error.code() == axle::errc::no_device ? "no_device" : "error",
                error.what());
  }
}
