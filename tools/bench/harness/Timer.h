// Times work on a stream, between CUDA events, or on the host.
#pragma once

#include "Gpu.h"

#include <functional>
#include <vector>

/// Microseconds for one call.
struct timing {
  double median, fastest, slowest;

  static timing of(std::vector<double> batches);
};

/// Over 7 batches of back-to-back calls; over 3 calls if one takes as long as four batches.
/// `work` must have run before, so that its code is loaded.
timing time_on_stream(const gpu &device, CUstream stream, const std::function<void()> &work,
                      double batch_microseconds = 5000);

/// The same by the host's clock, in batches of about 50 ms.
timing time_on_host(const std::function<void()> &work);
