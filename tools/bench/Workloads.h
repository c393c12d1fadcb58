// What the benchmark runs.
#pragma once

#include <axle/index.h>

#include <functional>
#include <span>

/// Takes the call to time.
using measure = std::function<void(const std::function<void()> &)>;

struct workload {
  const char *name;
  int log2_size;
  /// With each input read once and each output written once.
  int bytes_per_element;
  /// Microseconds to reach on an H100 80GB HBM3, or 0.
  double bar;
  /// Makes `n` elements of data, and throws unless one call matches a reference. Then measures.
  void (*run)(axle::index_t n, const measure &time);
};

std::span<const workload> workloads();
