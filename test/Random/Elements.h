// The element types and functions that generated kernels use.
#pragma once

#include <axle/all.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <limits>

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
using f16 = ax::half;
using bf16 = ax::bfloat16;
using c32 = std::complex<f32>;
using c64 = std::complex<f64>;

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
  template <class F> u32 operator()(const std::complex<F> &z) const {
    return u32(i64(z.real()) * 7 + i64(z.imag()));
  }
};

/// Its parts are whole numbers from -4 to 4.
template <class C> C complex_of(u32 bits) { return C(i32(bits % 9) - 4, i32(bits / 2 % 7) - 3); }

struct wrapped {
  i64 modulus;
  template <class C> C operator()(const C &z) const {
    return C(i64(z.real()) % modulus, i64(z.imag()) % modulus);
  }
};

/// 1 or -1, or for a complex type also i or -i.
template <class T> T unit(u32 bits) {
  const T sign = bits % 2 ? -1.0f : 1.0f;
  if constexpr (requires { sign.imag(); })
    return bits % 3 ? sign : T(0, sign.real());
  else
    return sign;
}

struct last_odd {
  u32 operator()(u32 a, u32 b) const { return b % 2 ? b : a; }
};

struct exclusive_or {
  u32 operator()(u32 a, u32 b) const { return a ^ b; }
};

inline constexpr u32 primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

/// An index below `n` that also fits its type, or 0 if there is none.
template <class I> struct index_below {
  index_t n;
  I operator()(u32 bits) const {
    constexpr index_t most = sizeof(I) < 4 ? std::numeric_limits<I>::max() : 1 << 30;
    return n > 0 ? I(bits % u32(n < most ? n : most)) : I(0);
  }
};

/// Puts one of `count` indices out of range, for half of all values of `luck`.
struct astray {
  index_t n, count;
  u32 luck;
  index_t operator()(index_t index, index_t position) const {
    const index_t outside[] = {n, -1, n + 9, index + (index_t{1} << 32), -1000003};
    const bool is_hit = count > 0 && luck % 2 == 0 && position == luck / 2 % count;
    return is_hit ? outside[luck % 5] : index;
  }
};

/// Reads an array of rank 0, and passes a scalar through.
template <class T> T value_of(T value) { return value; }
