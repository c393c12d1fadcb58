// Prices European options by the Black-Scholes formula. One pass writes both calls and puts.

#include <axle/axle.h>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

namespace ax = axle;

struct Market {
  float spot, rate, volatility;
};

ax::expr<float> normal_cdf(ax::expr<float> x) { return ax::erfc(-x / std::numbers::sqrt2) / 2; }

AXLE_KERNEL void price(Market market, ax::in<float> strike, ax::in<float> years,
                       ax::out<float> call, ax::out<float> put) {
  auto spread = market.volatility * ax::sqrt(years);
  auto discounted = strike * ax::exp(-market.rate * years);
  auto d1 = ax::log(market.spot / discounted) / spread + spread / 2;
  auto d2 = d1 - spread;
  call = market.spot * normal_cdf(d1) - discounted * normal_cdf(d2);
  put = discounted * normal_cdf(-d2) - market.spot * normal_cdf(-d1);
}

int main() {
  const Market market{.spot = 100, .rate = 0.05f, .volatility = 0.2f};
  const int n = 10'000;
  std::vector<float> strike(n), years(n), call(n), put(n);
  for (int i = 0; i < n; ++i) {
    strike[i] = 100 + 40 * std::sin(float(i));
    years[i] = 1 + float(i) / n;
  }
  ax::launch<price>(market, strike, years, call, put);
  std::printf("at the money, one year: call %.3f, put %.3f\n", call[0], put[0]);

  // The first price is a textbook case, and put-call parity holds for all.
  bool right = std::abs(call[0] - 10.4506) < 1e-3;
  for (int i = 0; i < n; ++i) {
    const float forward = market.spot - strike[i] * std::exp(-market.rate * years[i]);
    right = right && std::abs(call[i] - put[i] - forward) < 1e-3;
  }
  return right ? 0 : 1;
}
