// The workloads' constants, for kernels, peers and references alike.
#pragma once

namespace constants {

inline constexpr int saxpy_factor = 2, bins = 256;
inline constexpr float rate = 0.02f, volatility = 0.3f;
inline constexpr float epsilon = 1e-5f, softening = 1e-3f;

} // namespace constants
