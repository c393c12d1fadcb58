// The operations that have to name std::complex. axle.h leaves this out, because <complex> is slow
// to parse; complex elements and every other function of them work without it.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/math.h>

#include <complex>

namespace axle {

/// The complex number with a magnitude and a phase.
template <class R, class A> auto polar(const R &magnitude, const A &phase) {
  return detail::arithmetic(
      [](const auto &length, const auto &angle) {
        using F = decltype(std::atan2(detail::widen(length), detail::widen(angle)));
        const auto r = static_cast<F>(length), a = static_cast<F>(angle);
        return std::complex<F>(r * std::cos(a), r * std::sin(a));
      },
      magnitude, phase);
}

} // namespace axle

#include <axle/detail/restore_macros.h>
