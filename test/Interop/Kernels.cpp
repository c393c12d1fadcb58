#include "Kernels.h"

namespace ax = axle;

void affine(ax::in<int> x, int a, int b, ax::out<int> y) {
  const auto scaled = x * a;
  y = scaled + b;
}

long total(ax::in<int> x) { return ax::sum(x); }

ax::expr<long> running(ax::in<int> x) { return ax::cumsum(x); }

ax::expr<long> row_sums(ax::in<int, 2> x) { return ax::sum(x, ax::axis<1>); }
