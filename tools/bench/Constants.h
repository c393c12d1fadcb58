// The workloads' constants, for kernels, peers and references alike.
#pragma once

namespace constants {

inline constexpr int saxpy_factor = 2, bins = 256;
inline constexpr float rate = 0.02f, volatility = 0.3f;
inline constexpr float epsilon = 1e-5f, softening = 1e-3f;

/// How many elements there are for each that is unique, or that is searched in.
inline constexpr int repeats = 64;

constexpr int top_count(long rows, long columns) {
  return rows == 1 ? 100 : columns > 256 ? 50 : 8;
}

} // namespace constants
