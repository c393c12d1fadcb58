// 16-bit floating types. They are Axle's own, because host compilers differ in which they have.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/detail/traits.h>

#include <cstdint>
#include <limits>

namespace axle {

// In a namespace of its own, or a call with a half would find all of Axle's helpers.
namespace detail::floats {

/// An IEEE binary format of 16 bits. It computes in `float`, and rounds each result to nearest
/// even.
template <int ExponentBits> class float16 {
public:
  float16() = default;

  /// Rounds once, from any real number.
  template <class T>
    requires real_number<T>
  constexpr float16(T value) : bits_(encode(sticky(value))) {}

  /// Exact.
  constexpr operator float() const {
#ifdef __AXLE_TRACE__
    return __builtin_bit_cast(native, bits_);
#else
    const std::uint32_t rest = bits_ & (sign - 1u);
    std::uint32_t wide = rest << (23 - fraction_bits);
    if constexpr (bias != 127) {
      if (rest >= infinity)
        wide |= 0x7f800000;
      else if (rest >> fraction_bits != 0)
        wide += (127u - bias) << 23;
      else
        wide = __builtin_bit_cast(std::uint32_t, static_cast<float>(rest) * 0x1p-24f);
    }
    return __builtin_bit_cast(float, wide | (bits_ & sign) << 16);
#endif
  }

  /// The number with this representation.
  static constexpr float16 from_bits(std::uint16_t bits) {
    return __builtin_bit_cast(float16, bits);
  }

  /// The representation.
  constexpr std::uint16_t bits() const { return bits_; }

  constexpr float16 operator+() const { return *this; }
  constexpr float16 operator-() const {
    return from_bits(static_cast<std::uint16_t>(bits_ ^ sign));
  }

  // Every other mixture, and every comparison, takes the conversion to `float`.
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define AXLE_OPERATOR(op, assign)                                                                  \
  /** With its own type or an integer, the result keeps the type. */                               \
  template <class T>                                                                               \
    requires std::is_same_v<T, float16> || integer<T>                                              \
  constexpr float16 operator op(T b) const {                                                       \
    return static_cast<float>(*this) op static_cast<float>(b);                                     \
  }                                                                                                \
  template <integer I, std::same_as<float16> T> friend constexpr float16 operator op(I a, T b) {   \
    return static_cast<float>(a) op static_cast<float>(b);                                         \
  }                                                                                                \
  /** Rounds the result, whatever the type of `b`. */                                              \
  template <class T> constexpr float16 &operator assign(T b) { return *this = *this op b; }
  AXLE_OPERATOR(+, +=)
  AXLE_OPERATOR(-, -=)
  AXLE_OPERATOR(*, *=)
  AXLE_OPERATOR(/, /=)
#undef AXLE_OPERATOR
  // NOLINTEND(bugprone-macro-parentheses)

private:
  static constexpr int fraction_bits = 15 - ExponentBits, bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr std::uint32_t sign = 0x8000, infinity = (2 * bias + 1) << fraction_bits;

  /// A `float` or `double` that rounds as `value` does: where bits are lost, its last one is set.
  template <class T> static constexpr auto sticky(T value) {
    if constexpr (std::is_same_v<T, float> || sizeof(T) <= 2 || (integer<T> && ExponentBits == 5)) {
      return static_cast<float>(value);
    } else if constexpr (std::is_same_v<T, double> || sizeof(T) == 4) {
      return static_cast<double>(value);
    } else if constexpr (integer<T>) {
      // Drops so many bits that the rest fits a double, and so few that the rounding still sees it.
      auto fits = [=](int bits) {
        return value >> bits == 0 || value >> bits == static_cast<T>(-1);
      };
      const int dropped = sizeof(T) == 8 || fits(64) ? 12 : fits(104) ? 52 : 92;
      const T kept = value >> dropped << dropped;
      return static_cast<double>(fits(52) || kept == value ? value
                                                           : kept + (T{1} << (dropped - 1)));
    } else {
      const auto near = static_cast<double>(value);
      const auto bits = __builtin_bit_cast(std::uint64_t, near);
      const bool outside = value < 0 ? near < value : near > value;
      return near == value ? near : __builtin_bit_cast(double, (bits - outside) | 1);
    }
  }

#ifdef __AXLE_TRACE__
  using native = std::conditional_t<ExponentBits == 5, _Float16, __bf16>;

  template <class F> static constexpr std::uint16_t encode(F value) {
    return __builtin_bit_cast(std::uint16_t, static_cast<native>(value));
  }
#else
  static constexpr std::uint16_t encode(double value) {
    constexpr std::uint64_t one = 1;
    const auto wide = __builtin_bit_cast(std::uint64_t, value);
    const int exponent = static_cast<int>(wide >> 52 & 0x7ff) - 1023 + bias;
    std::uint64_t rest = 0;
    if (__builtin_isnan(value)) {
      rest = infinity | 1u << (fraction_bits - 1);
    } else if (exponent > 2 * bias) {
      rest = infinity;
    } else if (exponent >= -fraction_bits) {
      const int dropped = 52 - fraction_bits + (exponent > 0 ? 0 : 1 - exponent);
      const std::uint64_t digits = (wide & ((one << 52) - 1)) | one << 52;
      rest = (digits + (one << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
      // The leading digit, and a carry out of the rounding, count towards the exponent.
      if (exponent > 0)
        rest += static_cast<std::uint64_t>(exponent - 1) << fraction_bits;
    }
    return static_cast<std::uint16_t>((wide >> 48 & sign) | rest);
  }
#endif

  std::uint16_t bits_;
};

} // namespace detail::floats

/// IEEE 754's binary16, with the bits of CUDA's `__half`.
using half = detail::floats::float16<5>;

/// The upper half of a `float`, with the bits of CUDA's `__nv_bfloat16`.
using bfloat16 = detail::floats::float16<8>;

} // namespace axle

template <int ExponentBits>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a specialisation for our own type
class std::numeric_limits<axle::detail::floats::float16<ExponentBits>>
    : public std::numeric_limits<float> {
  using type = axle::detail::floats::float16<ExponentBits>;
  static constexpr bool is_half = ExponentBits == 5;

public:
  static constexpr bool is_iec559 = is_half;
  static constexpr int digits = 16 - ExponentBits;
  static constexpr int digits10 = is_half ? 3 : 2, max_digits10 = is_half ? 5 : 4;
  static constexpr int min_exponent = is_half ? -13 : -125, max_exponent = is_half ? 16 : 128;
  static constexpr int min_exponent10 = is_half ? -4 : -37, max_exponent10 = is_half ? 4 : 38;

  static constexpr type min() noexcept { return type::from_bits(is_half ? 0x0400 : 0x0080); }
  static constexpr type max() noexcept { return type::from_bits(is_half ? 0x7bff : 0x7f7f); }
  static constexpr type lowest() noexcept { return -max(); }
  static constexpr type epsilon() noexcept { return is_half ? 0x1p-10f : 0x1p-7f; }
  static constexpr type round_error() noexcept { return 0.5f; }
  static constexpr type infinity() noexcept { return type::from_bits(is_half ? 0x7c00 : 0x7f80); }
  static constexpr type quiet_NaN() noexcept { return type::from_bits(is_half ? 0x7e00 : 0x7fc0); }
  static constexpr type signaling_NaN() noexcept {
    return type::from_bits(is_half ? 0x7d00 : 0x7fa0);
  }
  static constexpr type denorm_min() noexcept { return type::from_bits(1); }
};

#include <axle/detail/restore_macros.h>
