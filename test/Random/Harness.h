// How a generated file describes its kernels. Harness.cpp has its `main`.
#pragma once

#include "Elements.h"

#include <string>
#include <tuple>
#include <vector>

enum class role { in, out, inout, value, extent };

/// The element types. A `rounded` is a double that is compared within a tolerance.
// clang-format off
enum class kind {
  boolean, i8, u8, i16, u16, i32, u32, i64, u64,
  f16, bf16, f32, f64, c32, c64, rounded,
  affine, matrix, shear3, shear24
};
// clang-format on

/// ceil(max(scale * n - trim, 0) / step), where n is the size picked for the dimension.
struct extent {
  int dimension, scale, trim, step;
};

/// Its size is the product of those of the kernel's axes.
inline constexpr int flat_dimension = 6;

struct parameter {
  const char *name;
  role use;
  kind type;
  bool on_host;
  std::vector<extent> shape;
};

struct argument {
  void *data;
  index_t extents[6], strides[6];

  template <class T> T value() const { return *static_cast<const T *>(data); }

  template <template <class, int> class View, class T, int R> View<T, R> as() const {
    return [this]<int... K>(std::integer_sequence<int, K...>) {
      return View<T, R>(static_cast<T *>(data), {extents[K]...}, {strides[K]...});
    }(std::make_integer_sequence<int, R>{});
  }
};

/// All that a launch did, as bytes that can cross a pipe.
class outcome {
public:
  /// Elements of floating kinds are compared as numbers, and all others as bytes.
  void add(const std::string &label, kind type, const void *data, std::size_t bytes);
  void add_from_device(const std::string &label, kind type, const void *data, std::size_t bytes);

  /// Empty if the two agree.
  std::string difference_from(const outcome &wanted) const;

  std::string encoded;
};

struct test_kernel {
  int seed, number;
  std::vector<extent> space; // no array in the kernel is larger than this
  bool may_fail_late;        // the data can cause an error after some outputs were written
  bool has_flow;             // so can any check, and in another order than on the CPU
  std::vector<parameter> parameters;
  void (*launch)(const argument *, outcome &);
};

inline std::vector<test_kernel> &kernels() {
  static std::vector<test_kernel> all;
  return all;
}

inline bool add(test_kernel kernel) {
  kernels().push_back(std::move(kernel));
  return true;
}

template <class T> inline constexpr kind compared_as = kind::u8;
template <> inline constexpr kind compared_as<i32> = kind::i32;
template <> inline constexpr kind compared_as<u32> = kind::u32;
template <> inline constexpr kind compared_as<i64> = kind::i64;
template <> inline constexpr kind compared_as<u64> = kind::u64;
template <> inline constexpr kind compared_as<f32> = kind::f32;
template <> inline constexpr kind compared_as<f64> = kind::f64;
template <> inline constexpr kind compared_as<f16> = kind::f16;
template <> inline constexpr kind compared_as<bf16> = kind::bf16;
template <> inline constexpr kind compared_as<c32> = kind::c32;
template <> inline constexpr kind compared_as<c64> = kind::c64;

template <class T> void keep(outcome &results, const T &value) {
  results.add("a returned value", compared_as<T>, &value, sizeof value);
}

template <class T, int R> void keep(outcome &results, const ax::array<T, R> &array) {
  for (int axis = 0; axis < R; ++axis)
    keep(results, array.extent(axis));
  results.add_from_device("a returned array", compared_as<T>, array.data(),
                          array.size() * sizeof(T));
}

template <class... Ts> void keep(outcome &results, const std::tuple<Ts...> &values) {
  std::apply([&](const Ts &...each) { (keep(results, each), ...); }, values);
}
