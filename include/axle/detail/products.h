// The accumulators of `prod`, `cumprod` and `recurrence`. A fold multiplies runs of factors that a
// loop never multiplies alone, and such a product may leave the range though no result does.
#pragma once

#include <axle/detail/operators.h>

#include <cmath>

namespace axle::detail {

/// A real or complex number with its exponent kept apart, so that products stay in range.
/// It is aligned because g++ remarks on the ABI of a complex<float> at an odd multiple of 4.
template <class T> class alignas(alignof(T) < 8 ? 8 : alignof(T)) wide_range {
public:
  explicit wide_range(const T &value) : fraction_(value) {
    if constexpr (complex_number<T>) {
      std::frexp(std::fmax(std::fabs(value.real()), std::fabs(value.imag())), &exponent_);
      fraction_ = scaled(value, -exponent_);
    } else {
      fraction_ = std::frexp(value, &exponent_);
    }
  }

  explicit operator T() const { return scaled(fraction_, exponent_); }

  friend wide_range operator*(wide_range a, const wide_range &b) {
    constexpr int limit = 1 << 29;
    int exponent = a.exponent_ + b.exponent_;
    a.fraction_ *= b.fraction_;
    if constexpr (complex_number<T>) {
      a = wide_range(a.fraction_);
      exponent += a.exponent_;
    } else if (std::fabs(a.fraction_) < T{0.5}) {
      a.fraction_ *= 2;
      --exponent;
    }
    a.exponent_ = exponent < -limit ? -limit : exponent > limit ? limit : exponent;
    return a;
  }

  T times_plus(const T &factor, const T &term) const {
    return static_cast<T>(*this * wide_range(factor)) + term;
  }

private:
  static T scaled(const T &value, int exponent) {
    if constexpr (complex_number<T>)
      return T(std::ldexp(value.real(), exponent), std::ldexp(value.imag(), exponent));
    else
      return std::ldexp(value, exponent);
  }

  T fraction_;
  int exponent_ = 0;
};

/// A real factor whose infinity is taken for an overflow, and so gives zero with zero. That mends
/// less than a `wide_range`, but takes no room and few instructions.
template <class F> class growth {
public:
  explicit growth(F value) : value_(value) {}

  friend growth operator*(growth a, growth b) {
    const F product = a.value_ * b.value_;
    const F least = extreme<false>{}(std::fabs(a.value_), std::fabs(b.value_));
    return growth(least == 0 ? F{0} : product);
  }

  F times_plus(F factor, F term) const {
    const F zero_or_nan = extreme<false>{}(std::fabs(value_), F{0});
    const F plain = value_ * factor + term; // one expression, so that it may fuse
    return std::fabs(factor) <= zero_or_nan ? term : plain;
  }

private:
  F value_;
};

/// What a product of Ts accumulates in.
template <class T>
using product_t = std::conditional_t<std::is_floating_point_v<real_t<T>>, wide_range<T>, T>;

/// The function `h -> scale * h + offset`.
template <class T> struct affine {
  using scale_t = std::conditional_t<std::is_floating_point_v<T>, growth<T>, product_t<T>>;

  T operator()(const T &h) const {
    if constexpr (std::is_same_v<scale_t, T>)
      return static_cast<T>(add{}(multiply{}(scale, h), offset));
    else
      return scale.times_plus(h, offset);
  }

  scale_t scale;
  T offset;
};

struct compose {
  template <class T> affine<T> operator()(const affine<T> &f, const affine<T> &g) const {
    return {static_cast<decltype(f.scale)>(multiply{}(f.scale, g.scale)), g(f.offset)};
  }
};

} // namespace axle::detail
