// Measures the device memory that Axle's runtime takes.
#pragma once

#include "Gpu.h"

#include <cstdint>
#include <functional>
#include <optional>

/// Runs `work`, and gives the most bytes that it held at once in the pool of the array at `member`.
/// Gives nothing if the array is in no pool, or the driver keeps no count.
std::optional<std::uint64_t> peak_pool_use(const gpu &device, const void *member,
                                           const std::function<void()> &work);
