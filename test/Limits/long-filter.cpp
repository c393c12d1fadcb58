// The lifter inlines a long kernel's calls in several batches, which must not change its result.
// RUN: %axlec --embed-ir %s -o %t
// RUN: %on-every-device %t
#include <axle/axle.h>
#include <numeric>
#include <utility>
#include <vector>
namespace ax = axle;

constexpr int Taps = 150;

template <int... I>
ax::expr<int> weighted(ax::expr<int> x, ax::index_t n, std::integer_sequence<int, I...>) {
  ax::expr<int> total = ax::full(0, n);
  ((total += I * x(ax::slice{I, I + n})), ...);
  return total;
}

AXLE_KERNEL void filter(ax::in<int> x, ax::out<int> y) {
  y = weighted(x, y.size(), std::make_integer_sequence<int, Taps>{});
}

int main() {
  std::vector<int> y(100), x(y.size() + Taps - 1), weights(Taps), expected;
  std::iota(x.begin(), x.end(), -50);
  std::iota(weights.begin(), weights.end(), 0);
  for (auto first = x.begin(); expected.size() < y.size(); ++first)
    expected.push_back(std::inner_product(weights.begin(), weights.end(), first, 0));
  ax::launch<filter>(x, y);
  return y != expected;
}
