// Strided memory without a type: what arrays, views and the reference have in common.
#pragma once

#include <axle/detail/protocol.h>
#include <axle/index.h>

#include <cstddef>

namespace axle::detail {

struct source_line {
  const char *file = nullptr;
  int line = 0;
};

/// Throws the `axle::error` for a broken rule.
[[noreturn]] void raise(fault what, index_t a = 0, index_t b = 0, source_line where = {});

struct region {
  std::byte *data = nullptr;
  int element_size = 0;
  int rank = 0;
  index_t extents[max_rank] = {};
  index_t strides[max_rank] = {}; // in elements
  unsigned stretching = 0;        // one bit for each axis that broadcasts

  /// Throws if an extent is negative or the size overflows.
  static region row_major(const void *data, int element_size, int rank, const index_t *extents);
  static region strided(const void *data, int element_size, int rank, const index_t *extents,
                        const index_t *strides);

  /// Counts a negative axis from the end, and throws if there is no such axis.
  int checked_axis(int axis) const;
  index_t extent(int axis) const { return extents[checked_axis(axis)]; }
  index_t size() const {
    index_t size = 1;
    for (int axis = 0; axis < rank; ++axis)
      size *= extents[axis];
    return size;
  }

  /// The element at a row-major position.
  std::byte *at(index_t position) const;

  void slice(int axis, index_t first, index_t step, index_t count);
  void pick(int axis, index_t index);
  void insert_axis(int axis);
  /// Adds a last axis, along which each axis that has its bit set moves on by one.
  void slide(unsigned axes, index_t count, bool drops_them);
  template <int... Order> void permute() {
    const int order[] = {Order..., 0};
    permute(order);
  }
  void permute(const int *order);

  static void require(bool holds, fault what, index_t a = 0, index_t b = 0,
                      source_line where = {}) {
    if (!holds)
      raise(what, a, b, where);
  }
};

} // namespace axle::detail
