// All of <cmath> gets through the backend and ptxas, and agrees with the host's library.
// RUN: %axlec --emit=ptx --arch=sm_75 %s -o %t.75.ptx
// RUN: %ptxas -arch=sm_75 %t.75.ptx -o %t.cubin
// RUN: FileCheck %s --implicit-check-not=.extern < %t.75.ptx
// RUN: %axlec --emit=ptx --arch=sm_90 --fast-math %s -o %t.90.ptx
// RUN: %ptxas -arch=sm_90 %t.90.ptx -o %t.cubin
// RUN: FileCheck %s --check-prefix=FAST < %t.90.ptx
// RUN: %axlec --arch=sm_80 --embed-ir %s -o %t
// RUN: %on-sm90 %t
// RUN: %if gpu %{ %on-gpu %t %}
#include <array>
#include <axle/axle.h>
#include <cmath>
#include <cstdio>

// CHECK-LABEL: .entry {{.*}}root
// CHECK-DAG:   sqrt.rn.f32
// CHECK-DAG:   div.rn.f32
// FAST-LABEL:  .entry {{.*}}root
// FAST-DAG:    sqrt.approx
// FAST-DAG:    div.approx
AXLE_KERNEL float root(float x, float y) { return std::sqrt(x) / y; }

AXLE_KERNEL bool same(std::array<int, 100> a, std::array<int, 100> b) { return a == b; }

AXLE_KERNEL std::array<double, 2> wide(double x, long n) {
  const __int128 product = static_cast<__int128>(x) * n;
  return {static_cast<double>(product), static_cast<float>(product % 1000003)};
}

template <class T> AXLE_KERNEL auto everything(T x, T y, int n) {
  using namespace std;
  int exponent, quotient;
  T whole;
  const T mantissa = frexp(y, &exponent), fraction = modf(y, &whole);
  const T rest = remquo(y, x, &quotient);
  // clang-format off
  return to_array<T>({
      acos(x), acosh(y), asin(x), asinh(x), atan(x), atan2(x, y), atanh(x), cbrt(x), ceil(y),
      copysign(x, -y), cos(x), cosh(x), erf(x), erfc(x), exp(x), exp2(x), expm1(x), fabs(x),
      fdim(y, x), floor(y), fma(x, y, x), fmax(x, y), fmin(x, y), fmod(y, x), hypot(x, y),
      hypot(x, y, x), T(ilogb(y)), ldexp(x, n), lerp(x, y, x), lgamma(y), T(llrint(y)),
      T(llround(y)), log(x), log10(x), log1p(x), log2(x), logb(y), T(lrint(y)), T(lround(y)),
      nearbyint(y), nextafter(x, y), pow(x, y), T(pow(x, n)), remainder(y, x), rint(y), round(y),
      scalbln(x, long{n}), scalbn(x, n), sin(x), sinh(x), sqrt(x), tan(x), tanh(x), tgamma(y),
      trunc(y), T(fpclassify(x)), T(isnan(x)), T(isinf(x)), T(isnormal(x)), T(signbit(x)),
      mantissa, T(exponent), fraction, whole, rest, T(quotient & 7), axle::rsqrt(x)});
  // clang-format on
}

template <class T> int mismatches(T tolerance) {
  const auto expected = everything<T>(0.7, 4.5, 3);
  const auto actual = axle::launch<everything<T>>(T(0.7), T(4.5), 3);
  int count = 0;
  for (std::size_t i = 0; i < expected.size(); ++i)
    if (!(std::abs(actual[i] - expected[i]) <= tolerance * std::abs(expected[i]))) {
      std::printf("result %zu is %g, not %g\n", i, actual[i], expected[i]);
      ++count;
    }
  return count;
}

int main() {
  const std::array<int, 100> zeros{};
  std::array<int, 100> other{};
  other.back() = 1;
  const bool compares = axle::launch<same>(zeros, zeros) && !axle::launch<same>(zeros, other);
  const bool converts = axle::launch<wide>(-1.234e25, 987654321L) == wide(-1.234e25, 987654321L);
  return mismatches(2e-6F) + mismatches(1e-14) + !compares + !converts;
}
