// Solves -u'' = 1 on (0, 1), with u = 0 at both ends, by conjugate gradients. The step lengths and
// the residual stay on the device, so the host waits only at every tenth iteration.

#include <axle/axle.h>

#include <cmath>
#include <cstdio>
#include <vector>

namespace ax = axle;

// The vectors hold the two boundary points too, which stay 0.
constexpr ax::slice left{0, -2}, inner{1, -1}, right{.start = 2};

AXLE_KERNEL void start(double h, ax::out<double> r, ax::out<double> p, ax::out<double, 0> squares) {
  auto load = ax::full(h * h, r(inner).size());
  r(inner) = load;
  p(inner) = load;
  squares = ax::sum(load * load);
}

AXLE_KERNEL void iterate(ax::inout<double> u, ax::inout<double> r, ax::inout<double> p,
                         ax::inout<double, 0> squares) {
  const double before = squares;
  auto q = 2 * p(inner) - p(left) - p(right);
  const double step = ax::where(before > 0, before / ax::sum(p(inner) * q), 0);
  u(inner) += step * p(inner);
  r(inner) -= step * q;
  const double after = ax::sum(r(inner) * r(inner));
  p(inner) = r(inner) + (before > 0 ? after / before : 0) * p(inner);
  squares = after;
}

int main() {
  const int n = 101;
  const double h = 1.0 / (n - 1);
  ax::array<double> u(n), r(n), p(n);
  ax::array<double, 0> squares;
  ax::launch<start>(h, r, p, squares);
  int iterations = 0;
  for (; iterations < n && squares.item() > 1e-24; iterations += 10)
    for (int i = 0; i < 10; ++i)
      ax::launch<iterate>(u, r, p, squares);

  const std::vector<double> solution = u.to_vector();
  std::printf("u(1/2) = %.6f after %d iterations\n", solution[n / 2], iterations);
  for (int i = 0; i < n; ++i)
    if (!(std::abs(solution[i] - i * h * (1 - i * h) / 2) < 1e-10))
      return 1;
}
