#include "Workloads.h"

#include "Samples.h"

#include <axle/axle.h>

#include <algorithm>
#include <cmath>

namespace ax = axle;
using ax::index_t;

namespace kernels {

AXLE_KERNEL void copy(ax::in<float> x, ax::out<float> y) { y = x; }

AXLE_KERNEL void saxpy(float a, ax::in<float> x, ax::inout<float> y) { y = a * x + y; }

AXLE_KERNEL void sum(ax::in<float> x, ax::out<float, 0> total) { total = ax::sum(x); }

AXLE_KERNEL void dot(ax::in<float> x, ax::in<float> y, ax::out<float, 0> total) {
  total = ax::sum(x * y);
}

AXLE_KERNEL void argmax(ax::in<float> x, ax::out<index_t, 0> at) { at = ax::argmax(x); }

struct summary {
  float low, high, sum, squares;
};

AXLE_KERNEL void stats(ax::in<float> x, ax::out<summary, 0> result) {
  result = summary{ax::min(x), ax::max(x), ax::sum(x), ax::sum(x * x)};
}

AXLE_KERNEL void standardize(ax::in<float> x, ax::out<float> y) {
  y = (x - ax::mean(x)) / ax::stddev(x);
}

AXLE_KERNEL void cumsum(ax::in<float> x, ax::out<float> y) { y = ax::cumsum(x); }

AXLE_KERNEL void recurrence(ax::in<float> a, ax::in<float> b, ax::out<float> h) {
  h = ax::recurrence(a, b);
}

AXLE_KERNEL void drawdown(ax::in<float> x, ax::out<float, 0> worst) {
  worst = ax::max(ax::cummax(x) - x);
}

AXLE_KERNEL void filter(ax::in<float> x, ax::out<float> y, ax::out<index_t, 0> count) {
  count = ax::copy_if(y, x, x > 0);
}

constexpr int bins = 256;

AXLE_KERNEL void histogram(ax::in<float> x, ax::out<index_t> counts) {
  counts = ax::histogram(x, bins, -1, 1);
}

constexpr float rate = 0.02f, volatility = 0.3f;

ax::expr<float> normal_cdf(ax::expr<float> d) { return 0.5f * (1 + ax::erf(d * 0.70710678f)); }

AXLE_KERNEL void blackscholes(ax::in<float> spot, ax::in<float> strike, ax::in<float> years,
                              ax::out<float> call, ax::out<float> put) {
  auto spread = volatility * ax::sqrt(years);
  auto d1 = (ax::log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
  auto discounted = strike * ax::exp(-rate * years);
  auto price = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  call = price;
  put = price - spot + discounted;
}

} // namespace kernels

namespace {

struct totals {
  float low = INFINITY, high = -INFINITY;
  index_t highest_at = 0;
  double sum = 0, squares = 0;
};

totals totals_of(noise source, index_t n) {
  totals all;
  for (index_t i = 0; i < n; ++i) {
    const float value = source(i);
    if (value > all.high) {
      all.high = value;
      all.highest_at = i;
    }
    all.low = std::min(all.low, value);
    all.sum += value;
    all.squares += double{value} * value;
  }
  return all;
}

void copy(index_t n, const measure &time) {
  auto x = on_device(xs, n), y = ax::array<float>(n);
  auto work = [&] { ax::launch<kernels::copy>(x, y); };
  work();
  check_samples(y, 0, xs);
  time(work);
}

void saxpy(index_t n, const measure &time) {
  auto x = on_device(xs, n), y = on_device(ys, n);
  auto work = [&] { ax::launch<kernels::saxpy>(2.0f, x, y); };
  work();
  check_samples(y, 1e-6, [](index_t i) { return 2.0 * xs(i) + ys(i); });
  time(work);
}

void sum(index_t n, const measure &time) {
  auto x = on_device(xs, n);
  ax::array<float, 0> total;
  auto work = [&] { ax::launch<kernels::sum>(x, total); };
  work();
  check(total.item(), totals_of(xs, n).sum, sum_tolerance(n));
  time(work);
}

void dot(index_t n, const measure &time) {
  auto x = on_device(xs, n), y = on_device(ys, n);
  ax::array<float, 0> total;
  auto work = [&] { ax::launch<kernels::dot>(x, y, total); };
  work();
  double want = 0;
  for (index_t i = 0; i < n; ++i)
    want += double{xs(i)} * ys(i);
  check(total.item(), want, sum_tolerance(n));
  time(work);
}

void argmax(index_t n, const measure &time) {
  auto x = on_device(xs, n);
  ax::array<index_t, 0> at;
  auto work = [&] { ax::launch<kernels::argmax>(x, at); };
  work();
  check(static_cast<double>(at.item()), static_cast<double>(totals_of(xs, n).highest_at), 0);
  time(work);
}

void stats(index_t n, const measure &time) {
  auto x = on_device(xs, n);
  ax::array<kernels::summary, 0> result;
  auto work = [&] { ax::launch<kernels::stats>(x, result); };
  work();
  const kernels::summary got = result.item();
  const totals want = totals_of(xs, n);
  check(got.low, want.low, 0);
  check(got.high, want.high, 0);
  check(got.sum, want.sum, sum_tolerance(n));
  check(got.squares, want.squares, 1e-5 * want.squares);
  time(work);
}

void standardize(index_t n, const measure &time) {
  auto x = on_device(fractions, n), y = ax::array<float>(n);
  auto work = [&] { ax::launch<kernels::standardize>(x, y); };
  work();
  const totals all = totals_of(fractions, n);
  const double mean = all.sum / static_cast<double>(n);
  const double deviation = std::sqrt(all.squares / static_cast<double>(n) - mean * mean);
  check_samples(y, 2e-5, [&](index_t i) { return (fractions(i) - mean) / deviation; });
  time(work);
}

void cumsum(index_t n, const measure &time) {
  auto x = on_device(xs, n), y = ax::array<float>(n);
  auto work = [&] { ax::launch<kernels::cumsum>(x, y); };
  work();
  check_samples(y, sum_tolerance(n), [total = 0.0, next = index_t{0}](index_t i) mutable {
    while (next <= i)
      total += xs(next++);
    return total;
  });
  time(work);
}

void recurrence(index_t n, const measure &time) {
  auto a = on_device(fractions, n), b = on_device(xs, n), h = ax::array<float>(n);
  auto work = [&] { ax::launch<kernels::recurrence>(a, b, h); };
  work();
  check_samples(h, 1e-5, [state = 0.0, next = index_t{0}](index_t i) mutable {
    for (; next <= i; ++next)
      state = fractions(next) * state + xs(next);
    return state;
  });
  time(work);
}

void drawdown(index_t n, const measure &time) {
  auto x = on_device(xs, n);
  ax::array<float, 0> worst;
  auto work = [&] { ax::launch<kernels::drawdown>(x, worst); };
  work();
  float peak = -INFINITY, want = 0;
  for (index_t i = 0; i < n; ++i) {
    const float value = xs(i);
    peak = std::max(peak, value);
    want = std::max(want, peak - value);
  }
  check(worst.item(), want, 0);
  time(work);
}

void blackscholes(index_t n, const measure &time) {
  constexpr noise spots{4, 5, 30}, strikes{5, 1, 100}, terms{6, 0.25f, 10};
  auto spot = on_device(spots, n), strike = on_device(strikes, n), years = on_device(terms, n);
  ax::array<float> call(n), put(n);
  auto work = [&] { ax::launch<kernels::blackscholes>(spot, strike, years, call, put); };
  work();
  // `side` is 1 for a call and -1 for a put.
  auto price = [&](index_t i, double side) {
    const double s = spots(i), t = terms(i), k = strikes(i) * std::exp(-kernels::rate * t);
    const double spread = kernels::volatility * std::sqrt(t);
    const double d1 = std::log(s / k) / spread + spread / 2;
    auto cdf = [](double d) { return std::erfc(-d / std::sqrt(2.0)) / 2; };
    return side * (s * cdf(side * d1) - k * cdf(side * (d1 - spread)));
  };
  check_samples(call, 2e-4, [&](index_t i) { return price(i, 1); });
  check_samples(put, 2e-4, [&](index_t i) { return price(i, -1); });
  time(work);
}

void filter(index_t n, const measure &time) {
  auto x = on_device(xs, n), y = ax::array<float>(n);
  ax::array<index_t, 0> count;
  auto work = [&] { ax::launch<kernels::filter>(x, y, count); };
  work();
  const std::vector<float> got = y.to_vector();
  index_t kept = 0;
  for (index_t i = 0; i < n; ++i)
    if (const float value = xs(i); value > 0)
      check(got[kept++], value, 0);
  check(static_cast<double>(count.item()), static_cast<double>(kept), 0);
  time(work);
}

void histogram(index_t n, const measure &time) {
  auto x = on_device(xs, n);
  ax::array<index_t> counts(kernels::bins);
  auto work = [&] { ax::launch<kernels::histogram>(x, counts); };
  work();
  std::vector<double> want(kernels::bins);
  for (index_t i = 0; i < n; ++i)
    ++want[static_cast<int>((xs(i) + 1.0) / 2 * kernels::bins)];
  for (int bin = 0; index_t got : counts.to_vector())
    check(static_cast<double>(got), want[bin++], 0);
  time(work);
}

constexpr workload all_workloads[] = {
    {"copy", 28, 8, 0, copy},
    {"saxpy", 28, 12, 1055, saxpy},
    {"blackscholes", 28, 20, 1900, blackscholes},
    {"sum", 28, 4, 346, sum},
    {"dot", 28, 8, 695, dot},
    {"argmax", 28, 4, 352, argmax},
    {"stats", 28, 4, 350, stats},
    {"standardize", 28, 8, 1060, standardize},
    {"cumsum", 28, 8, 785, cumsum},
    {"recurrence", 28, 12, 1370, recurrence},
    {"drawdown", 28, 4, 470, drawdown},
    {"filter", 28, 6, 625, filter},
    {"histogram", 28, 4, 365, histogram},
    {"sum-small", 16, 4, 5.2, sum},
    {"cumsum-small", 16, 8, 6.0, cumsum},
};

} // namespace

std::span<const workload> vector_workloads() { return all_workloads; }
