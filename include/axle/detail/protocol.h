// The constants by which the headers, the compiler and the runtime understand each other.
#pragma once

#include <cstdint>

namespace axle::detail {

// Stored modules hold the numbers of `access`, `beyond` and `fault`, so new ones go at the end.

/// How a kernel uses a parameter.
enum class access : std::uint8_t { value, in, out, inout };

/// In place of an axis: every element, in row-major order.
inline constexpr int all_axes = -1;

/// In place of a reduction's axis, together with a bit for each: those axes, in row-major order.
inline constexpr int several_axes = 1 << 8;

/// The axes that a reduction folds, with a bit for each.
constexpr unsigned folded_axes(int axis, int rank) {
  return axis == all_axes       ? (1u << rank) - 1
         : axis >= several_axes ? static_cast<unsigned>(axis - several_axes)
                                : 1u << axis;
}

/// The reductions of which one inside another of its kind is the same as one over the axes of both.
enum class summary : std::uint8_t { sum, product, mean, least, largest, any, all };

/// Marks the sum of a `matmul`. Tensor cores may do one whose factors fit in a type that is named.
enum class factors : std::uint8_t { none, any, halves, bfloats, doubles };

/// What an array holds past the ends of an axis: other values, or its own elements again.
enum class beyond : std::uint8_t { fill, edge, wrap, reflect };

/// What a scatter makes of an element and the value that is sent to it.
enum class merge : std::uint8_t { replace, add, least, largest, least_unsigned, largest_unsigned };

/// How a sort orders its elements. All but the last have a function that gives an unsigned key.
enum class ordering : std::uint8_t {
  none,
  bits,        // the element is its key, so equal ones cannot be told apart
  positions,   // the same, but the result is where each element was
  keys,        // the key is a part of the element
  comparisons, // the function says whether one element comes before another
};

/// In place of how many elements are wanted of each sorted line.
inline constexpr int whole_line = -1;

/// Larger elements are sorted by their positions, and then gathered.
inline constexpr int max_sorted_size = 16;

inline constexpr int max_element_size = 256;

/// A rule that can only be checked once the arguments are known. Each is reported with a few
/// integers, named here.
enum class fault : std::uint8_t {
  shape_mismatch,    // two shapes
  negative_extent,   // the extent
  too_many_elements, // a shape
  zero_step,
  view_index,    // the index, the extent
  element_index, // the index, the extent
  empty_extreme,
  reshape_size,     // the old size, the new size
  output_too_short, // the number selected, the room
  empty_range,
  requirement,
  inner_mismatch, // the two extents
  empty_edge,
  window_size,   // the window, the extent
  carried_shape, // the shape that an array has, and the one that it would get
  top_count,     // how many are wanted, the extent
  quantile_range,
};

} // namespace axle::detail
