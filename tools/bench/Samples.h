// Inputs for the workloads, and checks of their results.
#pragma once

#include <axle/array.h>

#include <cstdint>
#include <functional>

/// Uniform values that host and device both compute from a position, so inputs are never copied.
struct noise {
  std::uint64_t seed;
  float low, high;

  float operator()(axle::index_t i) const {
    std::uint64_t z = (i + seed * 0x632be59bd9b4e019) * 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    // In double this is exact for our bounds, so it does not matter who fuses it.
    return static_cast<float>(low + double{high - low} * static_cast<int>(z >> 40) * 0x1p-24);
  }
};

inline constexpr noise xs{1, -1, 1}, ys{2, -1, 1}, fractions{3, 0, 1};

axle::array<float> on_device(noise source, axle::index_t n);

/// Throws std::runtime_error unless the two are close.
void check(double got, double want, double tolerance);

/// Checks runs of elements from the first to the last, in order; all would take too long.
void check_samples(const axle::array<float> &y, double tolerance,
                   const std::function<double(axle::index_t)> &want, axle::index_t run = 20000);

/// Far above the rounding error of a tree of `n` floats below 1, and below one such float.
double sum_tolerance(axle::index_t n);
