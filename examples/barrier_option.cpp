// Prices a down-and-out call by Monte Carlo. The random steps are made where they are summed.

#include <axle/axle.h>

#include <cmath>
#include <cstdio>

namespace ax = axle;

struct Option {
  float spot, strike, barrier, rate, volatility, years;
};

struct Estimate {
  float price, error;
};

AXLE_KERNEL Estimate simulate(Option o, int paths, int days, std::uint64_t seed) {
  const float dt = o.years / float(days);
  const float drift = (o.rate - o.volatility * o.volatility / 2) * dt;
  auto steps = drift + o.volatility * std::sqrt(dt) * ax::random::normal<float>(seed, paths, days);
  auto lowest = o.spot * ax::exp(ax::min(ax::cumsum(steps), ax::axis<1>));
  auto last = o.spot * ax::exp(ax::sum(steps, ax::axis<1>));
  auto payoff = ax::where(lowest > o.barrier, ax::maximum(last - o.strike, 0), 0);
  auto value = payoff * std::exp(-o.rate * o.years);
  return {ax::mean(value), ax::stddev(value) / std::sqrt(float(paths))};
}

// The price under a barrier that is watched all the time, moved by the correction of Broadie,
// Glasserman and Kou for one that is watched daily.
double closed_form(Option o, int days) {
  const double spread = o.volatility * std::sqrt(o.years);
  auto cdf = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
  auto call = [&](double spot) {
    const double discounted = o.strike * std::exp(-o.rate * o.years);
    const double d1 = std::log(spot / discounted) / spread + spread / 2;
    return spot * cdf(d1) - discounted * cdf(d1 - spread);
  };
  const double ratio = o.barrier * std::exp(-0.5826 * spread / std::sqrt(days)) / o.spot;
  const double power = 2 * o.rate / (o.volatility * o.volatility) - 1;
  return call(o.spot) - std::pow(ratio, power) * call(o.spot * ratio * ratio);
}

int main() {
  const Option option{
      .spot = 100, .strike = 100, .barrier = 95, .rate = 0.05f, .volatility = 0.3f, .years = 0.25f};
  const int paths = 10'000, days = 63;
  const Estimate estimate = ax::launch<simulate>(option, paths, days, 2024);
  const double exact = closed_form(option, days);
  std::printf("%.2f +- %.2f, closed form %.2f\n", estimate.price, estimate.error, exact);
  return std::abs(estimate.price - exact) < 4 * estimate.error ? 0 : 1;
}
