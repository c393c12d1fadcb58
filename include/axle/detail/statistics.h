// The accumulators of `mean` and `var`. Each takes one pass over the data.
#pragma once

#include <axle/detail/operators.h>

#include <limits>

namespace axle::detail {

template <class T> using mean_t = std::conditional_t<integer<T>, double, widened_t<T>>;

/// Whether a sum of Ts can leave the range of `mean_t<T>`.
template <class T>
concept may_overflow_mean =
    real_float<real_t<T>> && std::numeric_limits<real_t<T>>::max_exponent ==
                                 std::numeric_limits<real_t<mean_t<T>>>::max_exponent;

/// A sum, and a second one of terms so much smaller that it cannot overflow. The first is needed
/// too, since small terms vanish from the second.
template <class T> struct guarded_sum {
  using F = real_t<T>;
  static constexpr F shrink = static_cast<F>(0x1p-64);

  static guarded_sum of(const T &value) { return {value, value * shrink}; }

  friend guarded_sum operator+(const guarded_sum &a, const guarded_sum &b) {
    return {a.plain + b.plain, a.shrunk + b.shrunk};
  }

  T divided_by(F count) const {
    const bool finite = plain * F{0} == T{};
    return (finite ? plain : shrunk) / (finite ? count : count * shrink);
  }

  T plain, shrunk;
};

/// Count, mean and variance of a part of the data, whose elements are Es. Parts merge by the
/// formula of Chan, Golub and LeVeque. Among one thread's elements the counts are constants, so the
/// division folds away.
///
/// A rounded mean would lose the digits in which data far from zero differ. So it is kept as its
/// distance from one of the part's own elements, and its error is small beside the part's spread.
template <class E> struct moments {
  using T = mean_t<E>;
  using F = real_t<T>;
  using anchor_t = std::conditional_t<integer<E> && sizeof(E) >= sizeof(double), E, T>;

  /// Adding -0 changes nothing, so unlike +0 it costs no instruction.
  static moments of(const E &value) {
    const auto zero = static_cast<F>(-0.0);
    return {static_cast<anchor_t>(value), zero, 1, zero};
  }

  static T distance(const anchor_t &from, const anchor_t &to) {
    if constexpr (integer<anchor_t>) {
      const auto a = static_cast<unsigned_t<E>>(from), b = static_cast<unsigned_t<E>>(to);
      const auto length = static_cast<T>(to < from ? a - b : b - a);
      return to < from ? -length : length;
    } else {
      return to - from;
    }
  }

  static F dot(const T &a, const T &b) {
    if constexpr (complex_number<T>)
      return a.real() * b.real() + a.imag() * b.imag();
    else
      return a * b;
  }

  friend moments operator+(const moments &a, const moments &b) {
    const F both = a.count + b.count, each = static_cast<F>(1) / both;
    // Two products would add up to a little more than 1, which compounds in a long chain.
    const F a_part = a.count * each, b_part = b.count * each;
    const bool a_is_larger = b.count < a.count;
    const F a_share = a_is_larger ? 1 - b_part : a_part;
    const F b_share = a_is_larger ? b_part : 1 - a_part;
    const T gap = distance(a.anchor, b.anchor) - (a.offset - b.offset);
    const F between = dot(gap * a_share, gap * b_share);
    return {a.anchor, a.offset + gap * b_share, both,
            a.variance * a_share + (b.variance * b_share + between)};
  }

  /// The variance, or NaN if an element was not finite.
  F checked_variance() const {
    return variance + dot(distance(anchor, anchor), T{}) + dot(offset, T{});
  }

  anchor_t anchor; // first, since g++ remarks on the ABI of a complex<float> at offset 4
  T offset;        // of the mean from the anchor
  F count;
  F variance; // not its sum over the elements, which would overflow sooner
};

} // namespace axle::detail
