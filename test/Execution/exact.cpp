// Results that a type can hold exactly, and that a formula with rounded steps would miss.
// RUN: %on-every-device execution-exact
//
// The simulated device borrows the host's exact `pow`, so only a GPU would show a call to it.

#include "Check.h"

#include <complex>

template <class B, class E> AXLE_KERNEL auto power(ax::in<B> x, ax::in<E> y) {
  return ax::pow(x, y);
}

/// Every power of -1000 to 1000 that fits the result.
template <class B, class E, class Result> void check_whole_powers() {
  std::vector<B> bases;
  std::vector<E> exponents;
  std::vector<Result> wanted;
  for (int base = -1000; base <= 1000; ++base) {
    std::int64_t want = 1;
    for (int k = 0; k < 60 && std::abs(want) <= 1LL << std::numeric_limits<Result>::digits; ++k) {
      bases.push_back(B(base));
      exponents.push_back(E(k));
      wanted.push_back(Result(want));
      want *= base;
    }
  }
  expect_each(ax::launch<power<B, E>>(bases, exponents), std::ssize(wanted),
              [&](index_t i) { return wanted[i]; });
}

TEST(whole_powers) {
  check_whole_powers<int, std::int64_t, double>();
  check_whole_powers<double, double, double>();
  check_whole_powers<float, float, float>();
}

AXLE_KERNEL auto squares(ax::in<int> x, int k) { return ax::cast<long>(ax::pow(x, k)); }

TEST(other_exact_powers) {
  expect_elements(ax::launch<squares>(host<int>{-947}, 2), {896809});
  expect_elements(ax::launch<power<double, double>>(
                      host<double>{10, 10, 2, 0.75, 81, 49, 16, 2, -8},
                      host<double>{22, -3, 1023, 3, 0.25, 1.5, -0.75, -1074, 0.5}),
                  {1e22, 1e-3, 0x1p1023, 0.421875, 3, 343, 0.125, 0x1p-1074, not_a_number});
  expect_elements(
      ax::launch<power<int, std::int64_t>>(host<int>{-1, -1, 0, -2},
                                           host<std::int64_t>{INT64_MAX, INT64_MIN, -1, INT64_MAX}),
      {-1, 1, inf, -inf});
  expect_elements(ax::launch<power<float, float>>(host<float>{not_a_number, 1, -0.0f, -inf},
                                                  host<float>{0, not_a_number, 3, 0.5}),
                  {1, 1, -0.0f, inf});
}

using complex = std::complex<float>;

AXLE_KERNEL auto complex_powers(ax::in<complex> z, int k) {
  return std::pair{ax::pow(z, k), ax::pow(z, complex(float(k)))};
}

TEST(whole_powers_of_complex_numbers) {
  auto check = [](const host<complex> &z, int k, const host<complex> &want) {
    const auto [by_real, by_complex] = ax::launch<complex_powers>(z, k);
    expect_elements(by_real, want);
    expect_elements(by_complex, want);
  };
  check({0, inf, {not_a_number, 1}, {2, 3}}, 0, {1, 1, 1, 1});
  check({0, {0, 1}, {3, -4}, -0.5f}, 2, {0, -1, {-7, -24}, 0.25f});
  check({{1, 1}, {0, 2}}, -2, {{0, -0.5f}, -0.25f});
  check({{0, 1}, -1}, 100001, {{0, 1}, -1});
}

template <class T> AXLE_KERNEL auto spaced(T low, T high, index_t n) {
  return ax::linspace(low, high, n);
}

template <class T> void check_points() {
  for (index_t half = 1; half < 60; ++half) {
    const index_t n = 2 * half + 1;
    expect_each(ax::launch<spaced<T>>(T(-half), T(half), n), n,
                [&](index_t i) { return T(i - half); });
    expect_each(ax::launch<spaced<T>>(T(0.1), T(0.1), n), n, [](index_t) { return T(0.1); });
    const host<T> got = download(ax::launch<spaced<T>>(T(-0.7), T(0.7), n));
    for (index_t i = 0; i < n; ++i)
      expect(got[i] == -got[n - 1 - i]);
  }
  expect_each(ax::launch<spaced<T>>(T(-1), T(1), 21), 21, [](index_t i) { return T(i - 10) / 10; });
}

TEST(linspace_meets_its_points) {
  check_points<float>();
  check_points<double>();
  expect_elements(ax::launch<spaced<complex>>(complex(-1, 3), complex(2, 0), 4),
                  {{-1, 3}, {0, 2}, {1, 1}, {2, 0}});
}

template <class I> AXLE_KERNEL auto rolled(index_t n, I shift) {
  return ax::roll(ax::iota(n), shift);
}

TEST(roll_by_any_count) {
  auto check = [](auto shift, index_t places) {
    expect_each(ax::launch<rolled<decltype(shift)>>(10, shift), 10,
                [&](index_t i) { return (i + 10 - places) % 10; });
  };
  check(std::uint64_t{10'000'000'000'000'000'001u}, 1);
  check(INT64_MIN, 2);
  check(-(__int128{1} << 100), 4);
}
