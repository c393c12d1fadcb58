// Times work on a stream, between CUDA events.
#pragma once

#include "Gpu.h"

#include <functional>
#include <vector>

/// Microseconds for one call.
struct timing {
  double median, fastest, slowest;

  static timing of(std::vector<double> batches);
};

/// Over 7 batches of back-to-back calls, each of about 5 ms; over 3 calls if one takes 20 ms.
/// `work` must have run before, so that its code is loaded.
timing time_on_stream(const gpu &device, CUstream stream, const std::function<void()> &work);
