// Results that fit, though a product or a width on the way to them does not.
// RUN: %on-every-device execution-overflow

#include "Check.h"

#include <complex>

using complex = std::complex<float>;

template <class T> AXLE_KERNEL auto recur(ax::in<T> a, ax::in<T> b) { return ax::recurrence(a, b); }

template <class T> void check_against_a_loop(const host<T> &a, const host<T> &b) {
  const host<T> got = download(ax::launch<recur<T>>(a, b));
  T h{};
  for (index_t i = 0; i < a.size(); ++i) {
    h = i == 0 ? b[0] : a[i] * h + b[i];
    if (std::isfinite(std::abs(h)))
      expect_near(std::abs(got[i] - h), 0, 1e-5 * std::abs(h));
    else
      expect_same(got[i], h);
  }
}

template <class T> void check_zero_state(T factor) {
  const index_t n = 20000;
  auto a = generate(n, [&](index_t) { return factor; });
  auto b = generate(n, [](index_t i) { return T(i >= n - 10); });
  check_against_a_loop(a, b);
  // A factor of zero forgets a state, whatever follows it.
  b[5000] = 1;
  a[5003] = 0;
  check_against_a_loop(a, b);
}

TEST(a_state_of_zero_survives_any_growth) {
  check_zero_state(1.05f);
  check_zero_state(-1000.0f);
  check_zero_state(3.0);
  check_zero_state(complex(1, 2));
}

TEST(true_overflows_and_infinities_stay) {
  for (const index_t at : {0, 1, 1024, 2999}) {
    auto one_at = [](index_t place, float value, float others) {
      return generate(3000, [&](index_t i) { return i == place ? value : others; });
    };
    check_against_a_loop(one_at(at, inf, 1), one_at(0, -2, 0));
    check_against_a_loop(one_at(at, not_a_number, 1), one_at(0, 0, 0));
    check_against_a_loop(one_at(at, 0, 1), one_at(0, inf, 0));
  }
  const auto rise_and_fall = generate(512, [](index_t i) { return i < 256 ? 4.0f : 0.75f; });
  const auto kick = generate(512, [](index_t i) { return float(i == 0); });
  expect_same(download(ax::launch<recur<float>>(rise_and_fall, kick))[511], inf);
}

template <class T> AXLE_KERNEL auto products(ax::in<T> x) {
  return std::pair{ax::cumprod(x), ax::prod(x)};
}

template <class T> void check_products(const host<T> &x) {
  const auto [running, all] = ax::launch<products<T>>(x);
  const host<T> got = download(running);
  T want = 1;
  for (index_t i = 0; i < x.size(); ++i)
    expect(got[i] == (want *= x[i]));
  expect(all == want);
}

template <class T> void check_products_of(T large) {
  check_products(generate(9000, [&](index_t i) { return i == 1 ? T(0) : large; }));
  // Every running product is in range, but not that of two equal neighbours.
  check_products(generate(9000, [&](index_t i) { return (i + 1) % 4 < 2 ? T(1) / large : large; }));
}

TEST(products_of_runs_may_leave_the_range) {
  check_products_of(-0x1p100f);
  check_products_of(0x1p1000);
  check_products_of(complex(0, 0x1p100f));
  check_products(host<float>{0x1p-149f, 0x1.fffffep127f, -inf, 2});
}

template <class T> AXLE_KERNEL auto quarters(ax::in<T> x, double low, double high) {
  return ax::histogram(x, 4, low, high);
}

TEST(a_histogram_takes_any_finite_range) {
  const host<float> x{-inf, -3e38f, -1e38f, -1, 0, 1, 2e38f, 3e38f, 3.4e38f, inf};
  expect_elements(ax::launch<quarters<float>>(x, -3e38, 3e38), {1, 2, 2, 2});
  expect_elements(ax::launch<quarters<float>>(x, -1e300, 1e300), {0, 3, 5, 0});
  expect_elements(ax::launch<quarters<float>>(x, 1, 1 + 1e-12), {0, 0, 0, 1});
  expect_elements(ax::launch<quarters<double>>(host<double>{-1.7e308, -1, 0, 1e308, 1.7e308},
                                               -1.7e308, 1.7e308),
                  {1, 1, 1, 2});
  const std::string message =
      expect_error(ax::errc::argument, [&] { download(ax::launch<quarters<float>>(x, 0, inf)); });
  expect(message.find("finite") != std::string::npos);
}

AXLE_KERNEL auto widest(float f, double d) {
  return std::pair{ax::linspace(-f, f, 5), ax::linspace(d, -d, 5)};
}

TEST(linspace_over_the_whole_range) {
  const auto [floats, doubles] = ax::launch<widest>(3e38f, 1.7e308);
  expect_elements(floats, {-3e38f, -3e38f / 2, 0, 3e38f / 2, 3e38f});
  expect_elements(doubles, {1.7e308, 1.7e308 / 2, 0, -1.7e308 / 2, -1.7e308});
}

AXLE_KERNEL auto lengths(ax::in<complex> z) {
  const auto x = ax::real(z), y = ax::imag(z);
  return std::tuple{ax::abs(z), ax::hypot(x, y), ax::hypot(x, 0, y), ax::real(z / ax::conj(z))};
}

TEST(lengths_and_quotients) {
  const float units[] = {0x1p120f, 0x1p-120f};
  const auto [length, of_two, of_three, cosine] =
      ax::launch<lengths>(generate(2, [&](index_t i) { return complex(3, 4) * units[i]; }));
  for (const ax::array<float> *got : {&length, &of_two, &of_three})
    for (const int i : {0, 1})
      expect_near(download(*got)[i] / units[i], 5, 1e-6);
  expect_each_near(cosine, 2, 1e-6, [](index_t) { return -0.28; });
}
