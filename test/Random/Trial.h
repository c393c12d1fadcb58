// One launch of a generated kernel, with sizes, layouts and data that follow from its numbers.
#pragma once

#include "Harness.h"

#include <random>

std::size_t size_of(kind type);

class trial {
public:
  trial(const test_kernel &kernel, int number);

  /// Launches the kernel on this process's device.
  outcome run() const;

  /// The arguments, one on each line.
  std::string describe() const;

private:
  /// Holds one or more arguments of a type, and guard elements around and between them.
  struct buffer {
    kind type;
    bool on_host;
    index_t elements;
  };

  struct placement {
    std::size_t buffer = 0;
    index_t first = 0;
    std::vector<index_t> extents, strides;
  };

  /// The shapes for which the runtime has kernels of their own.
  enum class oblong { no, short_rows, long_rows, tall };

  index_t below(index_t limit) { return static_cast<index_t>(random_() % limit); }
  bool one_in(index_t n) { return below(n) == 0; }

  void pick_sizes(int number);
  void pick_any_sizes(index_t budget);
  void pick_oblong_sizes(index_t budget, oblong form);
  index_t pick_size(index_t limit, bool longest);
  index_t evaluate(const extent &e) const;
  void pick_strides(const parameter &p, placement &at);
  void place(const parameter &p, placement &at);
  void blank_outputs(std::vector<std::vector<u8>> &contents) const;

  const test_kernel &kernel_;
  std::mt19937_64 random_;
  index_t sizes_[flat_dimension + 1] = {};
  bool plain_ = false; // every argument is row-major and aligned, as the fast variants need
  bool has_wrong_extent_ = false;
  std::vector<buffer> buffers_;
  std::vector<placement> placements_;
};
