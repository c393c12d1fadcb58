// Solves -u'' = 1 on (0, 1), with u = 0 at both ends, by conjugate gradients. The device decides
// when the residual is small enough, so the host launches once and waits once.

#include <axle/all.h>

#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

namespace ax = axle;

/// The matrix times a vector of the inner points.
ax::expr<double> apply(ax::expr<double> p) {
  auto padded = ax::pad(p, 1, 1);
  return 2 * p - padded(ax::slice{0, -2}) - padded(ax::slice{.start = 2});
}

AXLE_KERNEL int solve(double h, ax::out<double> u) {
  ax::expr<double> r = ax::full(h * h, u.size()), p = r, x = ax::zeros(u.size());
  double squares = ax::dot(r, r);
  int iterations = 0;
  for (; iterations < u.size() && squares > 1e-24; ++iterations) {
    auto q = apply(p);
    const double step = squares / ax::dot(p, q);
    x += step * p;
    r -= step * q;
    const double before = std::exchange(squares, ax::dot(r, r));
    p = r + squares / before * p;
  }
  u = x;
  return iterations;
}

int main() {
  const int n = 99;
  const double h = 1.0 / (n + 1);
  std::vector<double> u(n);
  const int iterations = ax::launch<solve>(h, u);

  std::printf("u(1/2) = %.6f after %d iterations\n", u[n / 2], iterations);
  for (int i = 1; i <= n; ++i)
    if (!(std::abs(u[i - 1] - i * h * (1 - i * h) / 2) < 1e-10))
      return 1;
}
