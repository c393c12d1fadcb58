// Random inputs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

using index_t = std::ptrdiff_t;

/// Uniform values that host and device both compute from a position, so inputs are never copied.
struct noise {
  std::uint64_t seed;
  float low, high;
  /// How much the bounds rise from each element to the next.
  float drift = 0;

  std::uint64_t bits(index_t i) const {
    std::uint64_t z = (i + seed * 0x632be59bd9b4e019) * 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    return (z ^ (z >> 27)) * 0x94d049bb133111eb;
  }

  /// Unsigned integers take any value but 0, whatever the bounds.
  template <class T> T as(index_t i) const {
    if constexpr (std::is_unsigned_v<T>)
      return std::max(static_cast<T>(bits(i) >> (64 - 8 * sizeof(T))), T{1});
    else
      return static_cast<T>((*this)(i));
  }

  float operator()(index_t i) const {
    // In double this is exact for our bounds, so it does not matter who fuses it.
    return static_cast<float>(low + double{high - low} * static_cast<int>(bits(i) >> 40) * 0x1p-24 +
                              double{drift} * static_cast<double>(i));
  }
};

inline constexpr noise xs{1, -1, 1}, ys{2, -1, 1}, fractions{3, 0, 1};
