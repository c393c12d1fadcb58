// Whole-number arithmetic on single elements, by NumPy's rules.
#pragma once

#include <axle/detail/power.h>

namespace axle::detail {

/// The quotient rounded down, or the remainder that goes with it.
template <bool Remainder> struct floored {
  template <class A, class B> auto operator()(const A &first, const B &second) const {
    static_assert(real_number<A> && real_number<B>, "floor_divide and mod take real numbers");
    using T = decltype(add{}(first, second));
    using F = widened_t<T>;
    return static_cast<T>(of(static_cast<F>(first), static_cast<F>(second)));
  }

private:
  template <integer I> static I of(I a, I b) {
    const I rest = modulo{}(a, b);
    const bool is_high = rest != 0 && less{}(rest, 0) != less{}(b, 0);
    return Remainder ? (is_high ? rest + b : rest) : divide{}(a, b) - I{is_high};
  }

  template <std::floating_point F> static F of(F a, F b) {
    const F rest = std::fmod(a, b);
    const bool is_high = rest != 0 && (rest < 0) != (b < 0);
    if constexpr (Remainder) {
      return is_high ? rest + b : rest == 0 ? std::copysign(F{0}, b) : rest;
    } else {
      // The quotient of what is left is whole, but for its rounding.
      const F near = (a - rest) / b - (is_high ? F{1} : F{0}), below = std::floor(near);
      return b == 0      ? a / b
             : near == 0 ? std::copysign(F{0}, a / b)
                         : below + (near - below > F{0.5} ? F{1} : F{0});
    }
  }
};

struct whole_power {
  template <class B, class E> auto operator()(const B &base, const E &exponent) const {
    static_assert(integers<B, E>, "ipow takes integers; use axle::pow");
    using T = sum_t<B, E>;
    using U = unsigned_t<T>;
    if (less{}(exponent, 0) && base != 1 && !(signed_integer<B> && base == static_cast<B>(-1)))
      return T{0};
    // The bits of a negative exponent are right for 1 and -1, since only the lowest matters.
    U result = 1, factor = static_cast<U>(static_cast<T>(base));
    for (auto count = static_cast<U>(exponent); count != 0; count >>= 1, factor *= factor)
      result *= (count & 1) != 0 ? factor : 1;
    return static_cast<T>(result);
  }
};

struct sign_of {
  template <class T> T operator()(const T &value) const {
    static_assert(number<T>, "sign takes numbers");
    if constexpr (complex_number<T>)
      return value == T{} ? T{} : value / abs(value);
    else if constexpr (real_float<T>)
      return detail::is_nan(value) ? value : static_cast<T>(int{value > T{}} - int{value < T{}});
    else
      return static_cast<T>(int{greater{}(value, 0)} - int{less{}(value, 0)});
  }
};

} // namespace axle::detail
