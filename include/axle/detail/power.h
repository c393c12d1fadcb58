// `pow`, exact wherever the result can be. A library's goes through a logarithm, and may miss.
#pragma once

#include <axle/detail/operators.h>

#include <cmath>
#include <cstdint>

namespace axle::detail {

/// Raises `base` by squaring. `times(a, b)` multiplies `a` in place, or gives up.
template <class T, class Times> bool raise_by_squaring(T &base, std::uint64_t count, Times times) {
  T result(1);
  for (; count != 0; count >>= 1)
    if (((count & 1) != 0 && !times(result, base)) || (count > 1 && !times(base, base)))
      return false;
  base = result;
  return true;
}

/// Whether the exponent is whole and below 2^63; `count` is then its magnitude.
template <class E> bool is_count(E exponent, std::uint64_t &count) {
  if constexpr (integer<E>) {
    const auto bits = static_cast<std::uint64_t>(exponent);
    count = less{}(exponent, 0) ? 0 - bits : bits;
    return sizeof(E) <= sizeof bits;
  } else {
    const E size = std::fabs(exponent);
    const bool whole = size < static_cast<E>(0x1p63) && size == std::trunc(size);
    count = whole ? static_cast<std::uint64_t>(size) : 0;
    return whole;
  }
}

/// Turns `base` into its power, if that takes no rounding but that of a last reciprocal.
template <std::floating_point F, class E> bool raise_directly(F &base, E exponent) {
  std::uint64_t count = 0;
  if constexpr (!integer<E>) {
    // No double but 1 has more than ten exact square roots in a row.
    if (!is_count(exponent * 1024, count) && !is_count(exponent, count))
      return false;
    while (exponent != std::trunc(exponent)) {
      const F root = std::sqrt(base);
      if (!std::isnormal(base) || std::fma(root, root, -base) != 0)
        return false;
      base = root;
      exponent *= 2;
    }
  }
  auto exactly = [](F &a, F b) {
    const F before = a;
    a *= b;
    return std::fma(before, b, -a) == 0;
  };
  if (!is_count(exponent, count) || !raise_by_squaring(base, count, exactly) ||
      !std::isnormal(base))
    return false;
  base = less{}(exponent, 0) ? 1 / base : base;
  return true;
}

/// The same for whole exponents. Errors grow with each product, so a long chain of them is only for
/// a base with whole parts.
template <complex_number C, class E> bool raise_directly(C &base, E exponent) {
  if constexpr (complex_number<E>) {
    return exponent.imag() == 0 && detail::raise_directly(base, exponent.real());
  } else {
    constexpr std::uint64_t short_chain = 100;
    const bool whole = base == C(std::trunc(base.real()), std::trunc(base.imag()));
    std::uint64_t count = 0;
    auto in_range = [](C &a, C b) {
      a *= b;
      return std::isnormal(std::fabs(a.real()) + std::fabs(a.imag()));
    };
    if (!is_count(exponent, count) || (count > short_chain && !whole) ||
        !raise_by_squaring(base, count, in_range))
      return false;
    base = less{}(exponent, 0) ? C(1) / base : base;
    return true;
  }
}

template <class B, class E> auto power(const B &base, const E &exponent) {
  using std::pow;
  using T = decltype(pow(base, exponent));
  if constexpr (number<B> && number<E> && std::is_floating_point_v<real_t<T>>) {
    T result(static_cast<with_precision_t<B, real_t<T>>>(base));
    if (detail::raise_directly(result, exponent))
      return result;
    // Past 2^53 the library would round an odd exponent to an even one.
    if constexpr (integer<E> && std::is_floating_point_v<T>)
      return std::copysign(pow(base, exponent), exponent % 2 != 0 ? static_cast<T>(base) : T{1});
  }
  return pow(base, exponent);
}

} // namespace axle::detail
