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
  /// With each input read once and each output written once; 0 if arithmetic sets the pace.
  int bytes_per_element;
  /// Microseconds to reach on an H100 80GB HBM3, or 0.
  double bar;
  /// Makes `n` elements of data, and throws unless one call matches a reference. Then measures.
  void (*run)(axle::index_t n, const measure &time);
};

std::span<const workload> vector_workloads();
std::span<const workload> axis_workloads();

/// The extents of a row-major matrix.
struct shape {
  axle::index_t rows, columns;

  axle::index_t size() const { return rows * columns; }
};

// Like `workload::run`, on a matrix of any shape.
void sum_along(int axis, shape matrix, const measure &time);
void cumsum_along(int axis, shape matrix, const measure &time);
void softmax_of_rows(shape matrix, const measure &time);
