// The vector workloads as plain loops with OpenMP, for the host compiler at its best.

#include "../Constants.h"
#include "../Contender.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace {

using index_t = std::ptrdiff_t;

void saxpy(const operands &o) {
  const float *x = o.in(0);
  float *y = o.out(0);
#pragma omp parallel for simd
  for (index_t i = 0; i < o.length; ++i)
    y[i] += constants::saxpy_factor * x[i];
}

void blackscholes(const operands &o) {
  using constants::rate, constants::volatility;
  const auto normal_cdf = [](float d) { return 0.5f * (1 + std::erf(d * 0.70710678f)); };
  const float *spot = o.in(0), *strike = o.in(1), *years = o.in(2);
  float *call = o.out(0), *put = o.out(1);
#pragma omp parallel for simd
  for (index_t i = 0; i < o.length; ++i) {
    const float spread = volatility * std::sqrt(years[i]);
    const float drift = (rate + 0.5f * volatility * volatility) * years[i];
    const float d1 = (std::log(spot[i] / strike[i]) + drift) / spread;
    const float discounted = strike[i] * std::exp(-rate * years[i]);
    call[i] = spot[i] * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    put[i] = call[i] - spot[i] + discounted;
  }
}

/// One `float` would lose the digits of so many terms, so each run has its own.
template <class Term> double total(index_t n, Term term) {
  constexpr index_t run = 4096;
  double all = 0;
#pragma omp parallel for reduction(+ : all) if (n > 8 * run)
  for (index_t first = 0; first < n; first += run) {
    const index_t end = std::min(n, first + run);
    float part = 0;
#pragma omp simd reduction(+ : part)
    for (index_t i = first; i < end; ++i)
      part += term(i);
    all += part;
  }
  return all;
}

void sum(const operands &o) {
  *o.out(0) = static_cast<float>(total(o.length, [x = o.in(0)](index_t i) { return x[i]; }));
}

void dot(const operands &o) {
  const float *x = o.in(0), *y = o.in(1);
  *o.out(0) = static_cast<float>(total(o.length, [=](index_t i) { return x[i] * y[i]; }));
}

void argmax(const operands &o) {
  const float *x = o.in(0);
  float high = -INFINITY;
#pragma omp parallel for simd reduction(max : high)
  for (index_t i = 0; i < o.length; ++i)
    high = std::max(high, x[i]);
  *o.out<index_t>(0) = std::find(x, x + o.length, high) - x;
}

struct summary {
  float low, high;
  double sum, squares;
};

summary summarise(const float *x, index_t n) {
  float low = INFINITY, high = -INFINITY;
  double sum = 0, squares = 0;
#pragma omp parallel for simd reduction(min : low) reduction(max : high) reduction(+ : sum, squares)
  for (index_t i = 0; i < n; ++i) {
    low = std::min(low, x[i]);
    high = std::max(high, x[i]);
    sum += x[i];
    squares += x[i] * x[i];
  }
  return {low, high, sum, squares};
}

void stats(const operands &o) {
  const summary all = summarise(o.in(0), o.length);
  std::ranges::copy(std::initializer_list<double>{all.low, all.high, all.sum, all.squares},
                    o.out(0));
}

void standardize(const operands &o) {
  const float *x = o.in(0);
  float *y = o.out(0);
  const summary all = summarise(x, o.length);
  const double n = static_cast<double>(o.length), mean = all.sum / n;
  const auto centre = static_cast<float>(mean);
  const auto deviation = static_cast<float>(std::sqrt(all.squares / n - mean * mean));
#pragma omp parallel for simd
  for (index_t i = 0; i < o.length; ++i)
    y[i] = (x[i] - centre) / deviation;
}

// What each element hands to the next keeps these on one thread.

void cumsum(const operands &o) {
  std::inclusive_scan(o.in(0), o.in(0) + o.length, o.out(0), std::plus(), 0.0); // a float drifts
}

void recurrence(const operands &o) {
  const float *a = o.in(0), *b = o.in(1);
  float *h = o.out(0), last = 0;
  for (index_t i = 0; i < o.length; ++i)
    h[i] = last = a[i] * last + b[i];
}

void drawdown(const operands &o) {
  const float *x = o.in(0);
  float high = -INFINITY, worst = 0;
  for (index_t i = 0; i < o.length; ++i) {
    high = std::max(high, x[i]);
    worst = std::max(worst, high - x[i]);
  }
  *o.out(0) = worst;
}

void filter(const operands &o) {
  *o.out<index_t>(1) =
      std::copy_if(o.in(0), o.in(0) + o.length, o.out(0), [](float x) { return x > 0; }) - o.out(0);
}

void histogram(const operands &o) {
  const float *x = o.in(0);
  index_t counts[constants::bins] = {};
#pragma omp parallel for reduction(+ : counts)
  for (index_t i = 0; i < o.length; ++i)
    ++counts[static_cast<int>((x[i] + 1.0) / 2 * constants::bins)];
  std::ranges::copy(counts, o.out<index_t>(0));
}

} // namespace

extern "C" const peer_library *axle_bench_peers() {
  constexpr const char *name = "Loop";
  static const peer_library library{__VERSION__,
                                    {{"saxpy", name, saxpy},
                                     {"blackscholes", name, blackscholes},
                                     {"sum", name, sum},
                                     {"dot", name, dot},
                                     {"argmax", name, argmax},
                                     {"stats", name, stats},
                                     {"standardize", name, standardize},
                                     {"cumsum", name, cumsum},
                                     {"recurrence", name, recurrence},
                                     {"drawdown", name, drawdown},
                                     {"filter", name, filter},
                                     {"histogram", name, histogram}}};
  return &library;
}
