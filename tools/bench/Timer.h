// Times work on the GPU's default stream.
#pragma once

#include <functional>
#include <string>

/// Measures between CUDA events. Throws std::runtime_error if the driver fails.
class timer {
public:
  /// Opens the GPU that AXLE_DEVICE names, or the first.
  timer();
  ~timer();
  timer(const timer &) = delete;
  timer &operator=(const timer &) = delete;

  const std::string &device_name() const { return device_name_; }

  /// Microseconds for one call: the median of several batches of `calls` back-to-back calls.
  double microseconds(const std::function<void()> &work, int calls) const;

private:
  template <class... As> void call(const char *name, As... arguments) const;

  void *driver_;
  void *start_ = nullptr, *stop_ = nullptr;
  std::string device_name_;
};
