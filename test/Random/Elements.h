// The element types and functions that generated kernels use.
#pragma once

#include <axle/axle.h>

#include <cstdint>

namespace ax = axle;
using ax::index_t, ax::slice;

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;

// Each struct is a group that does not commute, and `of` makes only invertible members. So a fold
// never forgets an element, and notices two that are out of order.

struct affine {
  u32 scale, offset;
  static affine of(u32 bits) { return {bits * 2 + 3, bits * bits + 1}; }
  affine then(affine g) const { return {scale * g.scale, offset * g.scale + g.offset}; }
  u32 digest() const { return scale * 7 + offset; }
};

struct alignas(16) matrix {
  u32 a, b, c, d;
  static matrix of(u32 bits) { return {bits * (bits ^ 5) + 1, bits, bits ^ 5, 1}; }
  matrix then(matrix g) const {
    return {a * g.a + b * g.c, a * g.b + b * g.d, c * g.a + d * g.c, c * g.b + d * g.d};
  }
  u32 digest() const { return a + 3 * b + 5 * c + 7 * d; }
};

/// The upper triangle of a 3 x 3 matrix that has ones on its diagonal.
template <class Word> struct shear {
  Word x, y, z;
  static shear of(u32 bits) { return {Word(bits + 1), Word(bits * bits >> 1), Word(bits >> 2)}; }
  shear then(shear g) const { return {Word(x + g.x), Word(y + g.y), Word(z + g.z + x * g.y)}; }
  u32 digest() const { return u32(x + 3 * y + 5 * z); }
};
using shear3 = shear<u8>;
using shear24 = shear<u64>;

struct then {
  template <class T> T operator()(const T &f, const T &g) const { return f.then(g); }
};

struct digest {
  template <class T> u32 operator()(const T &value) const { return value.digest(); }
};

struct last_odd {
  u32 operator()(u32 a, u32 b) const { return b % 2 ? b : a; }
};

struct exclusive_or {
  u32 operator()(u32 a, u32 b) const { return a ^ b; }
};

inline constexpr u32 primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

/// Reads an array of rank 0, and passes a scalar through.
template <class T> T value_of(T value) { return value; }
