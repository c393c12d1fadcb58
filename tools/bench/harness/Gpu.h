// The CUDA driver, for what Axle's runtime does not offer.
#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>

/// The GPU that Axle uses, with its primary context made current on this thread.
class gpu {
public:
  /// Throws std::runtime_error if there is none.
  gpu();

  const std::string &name() const { return name_; }
  std::size_t memory_bytes() const { return memory_bytes_; }

  /// False after a fault, which fails every later call of the process.
  bool is_usable() const;

  template <class F> F find(const char *symbol) const {
    return reinterpret_cast<F>(address(symbol));
  }
  void check(CUresult result, const char *symbol) const;

private:
  void *address(const char *symbol) const;

  void *library_;
  std::string name_;
  std::size_t memory_bytes_ = 0;
};

/// A function of the driver by its exported name: dlsym knows nothing of cuda.h's renaming macros.
#define DRIVER_FUNCTION(device, symbol) (device).find<decltype(&(symbol))>(#symbol)

/// Calls one, and throws if it fails.
#define DRIVER_CALL(device, symbol, ...)                                                           \
  (device).check((device).find<decltype(&(symbol))>(#symbol)(__VA_ARGS__), #symbol)
