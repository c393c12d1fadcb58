// The arithmetic of `softmax`, `logsumexp` and `logaddexp`.
#pragma once

#include <axle/detail/statistics.h>

#include <cmath>

namespace axle::detail {

/// The sum `exp(top) * rest` of some elements' exponentials, of which `top` is the largest.
template <class F> struct exponential_sum {
  static_assert(real_float<F>, "this operation takes real numbers");

  template <real_number T>
  explicit exponential_sum(T value) : top(static_cast<F>(value)), rest(1) {}
  exponential_sum(F largest, F scaled) : top(largest), rest(scaled) {}

  /// `exp(value - most)`, but 1 for equal infinities.
  static F below(F value, F most) { return std::exp(value == most ? F{0} : value - most); }

  friend exponential_sum operator+(const exponential_sum &a, const exponential_sum &b) {
    const bool first = a.top >= b.top;
    const F share = std::exp(a.top == b.top ? F{0} : -std::fabs(a.top - b.top));
    return {extreme<true>{}(a.top, b.top),
            (first ? b.rest : a.rest) * share + (first ? a.rest : b.rest)};
  }

  F logarithm() const { return top + std::log(rest); }
  F divisor() const {
    return top == -std::numeric_limits<F>::infinity() ? static_cast<F>(NAN) : rest;
  }

  F top, rest;
};

struct log_of_sum {
  template <class A, class B> auto operator()(const A &first, const B &second) const {
    static_assert(real_number<A> && real_number<B>, "this operation takes real numbers");
    using T = std::conditional_t<integers<A, B>, double, either_t<A, B>>;
    using F = widened_t<T>;
    const auto a = static_cast<F>(first), b = static_cast<F>(second);
    return static_cast<T>(extreme<true>{}(a, b) +
                          std::log1p(std::exp(a == b ? F{0} : -std::fabs(a - b))));
  }
};

} // namespace axle::detail
