// Launches that two files compile, of which the linker keeps one.
#pragma once

#include <axle/axle.h>

template <int K> float scaled_total(const std::vector<float> &x) {
  return axle::launch([](auto v) { return sum(v) * K; }, x);
}

inline float range_of(const std::vector<float> &x) {
  return axle::launch([](auto v) { return max(v) - min(v); }, x);
}

std::vector<float> from_the_other_file(const std::vector<float> &x);
