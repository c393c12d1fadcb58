// The functions of <complex>, against the host's in long double.
// RUN: %on-every-device execution-complex

#include "Check.h"

#include <axle/complex.h>

#include <algorithm>
#include <array>

// clang-format off
#define FUNCTIONS(F) \
  F(abs) F(arg) F(proj) F(exp) F(log) F(log10) F(sqrt) F(sin) F(cos) F(tan) F(sinh) F(cosh) \
  F(tanh) F(asin) F(acos) F(atan) F(asinh) F(acosh) F(atanh)
// clang-format on
#define NAME(name) #name,
#define CALL(name) C(std::name(z)),

constexpr std::array names{FUNCTIONS(NAME)};

template <class C> std::array<C, names.size()> functions_of(C z) { return {FUNCTIONS(CALL)}; }

template <class F> AXLE_KERNEL auto apply_one(ax::in<std::complex<F>> x, int which) {
  return ax::map(
      [=](std::complex<F> z) {
        using C = std::complex<F>;
        int index = 0;
#define PICK(name)                                                                                 \
  if (which == index++)                                                                            \
    return C(std::name(z));
        FUNCTIONS(PICK)
        return z;
      },
      x);
}

/// Zeros, the branch points and their neighbours, the ends of the range, and what is not finite.
template <class F> host<std::complex<F>> hard_points() {
  using limits = std::numeric_limits<F>;
  const F just_overflows = std::log(limits::max()) + F(0.25);
  const host<F> parts{0,
                      limits::denorm_min(),
                      F(1e-20),
                      F(1e-4),
                      F(0.6),
                      F(0.8),
                      1 - limits::epsilon(),
                      1,
                      F(2.5),
                      30,
                      just_overflows,
                      F(1e6),
                      F(1e20),
                      limits::max(),
                      inf,
                      not_a_number};
  const index_t n = 2 * parts.size();
  auto part = [&](index_t i) { return i % 2 == 0 ? parts[i / 2] : -parts[i / 2]; };
  return generate(n * n, [&](index_t i) { return std::complex<F>(part(i / n), part(i % n)); });
}

template <class F> std::string show_complex(std::complex<F> z) {
  return "(" + show(z.real()) + ", " + show(z.imag()) + ")";
}

/// The error of each part is measured against the larger one. Beside a NaN, signs are unspecified.
template <class F>
void expect_close(const std::string &what, std::complex<F> got, std::complex<long double> exact) {
  using limits = std::numeric_limits<F>;
  const std::complex<F> want(exact);
  auto finite = [](F x) { return std::isfinite(x) ? std::abs(x) : 0; };
  const F size = std::max({finite(want.real()), finite(want.imag()), limits::min()});
  auto close = [&](F a, F b) {
    if (std::isnan(want.real()) || std::isnan(want.imag()))
      a = std::abs(a), b = std::abs(b);
    return same(a, b) || std::abs(a - b) <= 16 * limits::epsilon() * size;
  };
  if (!close(got.real(), want.real()) || !close(got.imag(), want.imag()))
    fail(what + ": got " + show_complex(got) + ", want " + show_complex(want), place::current());
}

template <class F> void check_functions() {
  const auto x = hard_points<F>();
  std::vector<host<std::complex<F>>> got;
  got.reserve(names.size());
  for (std::size_t k = 0; k < names.size(); ++k)
    got.push_back(download(ax::launch<apply_one<F>>(x, static_cast<int>(k))));
  for (index_t i = 0; i < x.size(); ++i) {
    const auto want = functions_of<std::complex<long double>>(x[i]);
    for (std::size_t k = 0; k < names.size(); ++k)
      expect_close(names[k] + show_complex(x[i]), got[k][i], want[k]);
  }
}

TEST(functions_of_float) { check_functions<float>(); }
TEST(functions_of_double) { check_functions<double>(); }

template <class F> AXLE_KERNEL auto combine(ax::in<std::complex<F>> z, ax::in<std::complex<F>> w) {
  return std::tuple{z * w, z / w, ax::pow(z, w), ax::polar(ax::abs(z), ax::arg(z)),
                    ax::proj(ax::sqrt(z) + ax::norm(w))};
}

template <class F> void check_arithmetic() {
  using C = std::complex<F>;
  const index_t n = 200;
  const auto parts = uniform<F>(4 * n, -1.5, 1.5);
  const auto z = generate(n, [&](index_t i) { return C(parts[i], parts[n + i]); });
  const auto w = generate(n, [&](index_t i) { return C(parts[2 * n + i], parts[3 * n + i]); });
  auto [product, quotient, power, rebuilt, mixed] =
      std::apply([](const auto &...each) { return std::tuple{download(each)...}; },
                 ax::launch<combine<F>>(z, w));
  for (index_t i = 0; i < n; ++i) {
    const std::complex<long double> a = z[i], b = w[i];
    expect_close("product", product[i], a * b);
    expect_close("quotient", quotient[i], a / b);
    expect_close("power", power[i], std::pow(a, b));
    expect_close("polar", rebuilt[i], a);
    expect_close("norm", mixed[i], std::sqrt(a) + std::norm(b));
  }

  const F big = std::numeric_limits<F>::max() / 4, tiny = std::numeric_limits<F>::min();
  const auto edges =
      ax::launch<combine<F>>(host<C>{{big, big}, {tiny, 2 * tiny}, {1, 1}, {1, 1}, {inf, inf}},
                             host<C>{{big, -big}, {2 * tiny, -tiny}, {0, 0}, {inf, 1}, {1, 0}});
  const host<C> products = download(std::get<0>(edges)), quotients = download(std::get<1>(edges));
  const host<C> want{{0, 1}, {0, 1}, {inf, inf}, {0, 0}, {inf, inf}};
  for (index_t i = 0; i < want.size(); ++i)
    expect_close("quotient " + show(i), quotients[i], want[i]);
  expect_same(products[4], C(inf, inf));
}

TEST(arithmetic_of_float) { check_arithmetic<float>(); }
TEST(arithmetic_of_double) { check_arithmetic<double>(); }

template <class F> AXLE_KERNEL auto divide(ax::in<std::complex<F>> z, ax::in<std::complex<F>> w) {
  return std::tuple{z / w, ax::real(z) / w};
}

template <class F> void check_range_of_quotients() {
  using limits = std::numeric_limits<F>;
  using Wide = std::complex<long double>;
  const host<F> sizes{limits::denorm_min() * 64, limits::min(), F(1e-20), 2, F(1e20),
                      limits::max() / 2,         limits::max()};
  const host<std::complex<F>> directions{{1, 0}, {1, F(0.9)}, {-1, F(0.6)}, {F(0.1), -1}};
  const index_t n = sizes.size() * directions.size();
  auto point = [&](index_t i) { return sizes[i % sizes.size()] * directions[i / sizes.size()]; };
  const auto z = generate(n * n, [&](index_t i) { return point(i / n); });
  const auto w = generate(n * n, [&](index_t i) { return point(i % n); });
  const auto results = ax::launch<divide<F>>(z, w);
  const auto of_complex = download(std::get<0>(results)), of_real = download(std::get<1>(results));
  auto expect_where_it_fits = [](const std::string &what, std::complex<F> got, Wide want) {
    if (std::abs(want) > limits::min() && std::abs(want) < 0.99L * limits::max())
      expect_close(what, got, want);
  };
  for (index_t i = 0; i < n * n; ++i) {
    expect_where_it_fits("quotient " + show(i), of_complex[i], Wide(z[i]) / Wide(w[i]));
    expect_where_it_fits("real quotient " + show(i), of_real[i], Wide(z[i].real()) / Wide(w[i]));
  }
}

TEST(range_of_quotients_of_float) { check_range_of_quotients<float>(); }
TEST(range_of_quotients_of_double) { check_range_of_quotients<double>(); }
