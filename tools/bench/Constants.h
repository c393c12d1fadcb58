// The workloads' constants, for kernels, peers and references alike.
#pragma once

namespace constants {

inline constexpr int saxpy_factor = 2, bins = 256;
inline constexpr float rate = 0.02f, volatility = 0.3f;

/// How many elements there are for each that is unique.
inline constexpr int repeats = 64;

} // namespace constants
