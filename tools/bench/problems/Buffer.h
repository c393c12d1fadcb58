// Device memory whose element type is chosen at run time.
#pragma once

#include "Noise.h"

#include <memory>
#include <vector>

/// Every call has finished on the device when it returns.
class buffer {
public:
  virtual ~buffer() = default;

  virtual void *data() = 0;
  /// Element i becomes `source.as<T>(i)`.
  virtual void fill(noise source) = 0;
  /// Fills with a value that no result has.
  virtual void poison() = 0;
  virtual index_t count_unpoisoned() const = 0;
  virtual std::vector<double> read(index_t first, index_t step, index_t count) const = 0;
};

/// T is `int8_t`, an integer of 32 or 64 bits, `axle::half`, `float` or `double`.
template <class T> std::unique_ptr<buffer> make_buffer(index_t size);
