// The average of a price series, and its deepest fall from an earlier high, in percent.
// Both come from one GPU kernel that reads the prices once: see `axlec --emit=plan prices.cpp`.

#include <axle/axle.h>

#include <cstdio>
#include <vector>

namespace ax = axle;

struct Report {
  float average;
  float deepest_fall;
};

// Any function whose definition is visible can be mapped over arrays.
float percent_below(float high, float price) { return (high - price) * 100 / high; }

AXLE_KERNEL Report analyze(ax::in<float> prices) {
  auto falls = ax::map(percent_below, ax::cummax(prices), prices);
  return {.average = ax::mean(prices), .deepest_fall = ax::max(falls)};
}

int main() {
  const std::vector<float> prices{100, 120, 90, 130};
  const Report report = ax::launch<analyze>(prices);
  std::printf("%g %g\n", report.average, report.deepest_fall);
}
