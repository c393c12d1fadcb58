// 1 GiB between pageable memory and the device.
#pragma once

#include "LaunchCost.h"

/// Times `axle::copy`, and the driver's own copy as the bare one. Throws if a byte is wrong.
launch_times time_transfer(const gpu &device, bool is_upload);
