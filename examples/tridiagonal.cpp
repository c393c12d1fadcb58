// Solves many tridiagonal systems at once by Thomas's algorithm: a sweep forward and one back.
// Each column is a system, so that neighbouring threads read neighbouring elements.
#include <axle/all.h>

#include <cstdio>

namespace ax = axle;
using ax::axis, ax::slice;

/// An equation after elimination: `x[i] + upper * x[i + 1] = right`.
struct Row {
  double upper, right;
};

AXLE_KERNEL ax::expr<double, 2> solve(ax::in<double, 2> lower, ax::in<double, 2> middle,
                                      ax::in<double, 2> upper, ax::in<double, 2> right) {
  auto eliminate = [](Row above, double a, double b, double c, double d) {
    const double pivot = b - a * above.upper;
    return Row{c / pivot, (d - a * above.right) / pivot};
  };
  auto substitute = [](double below, Row row) { return row.right - row.upper * below; };
  auto rows = ax::sweep(eliminate, Row{0, 0}, lower, middle, upper, right, axis<0>);
  return ax::flip(ax::sweep(substitute, 0.0, ax::flip(rows, axis<0>), axis<0>), axis<0>);
}

/// Makes systems whose solution is known, and returns the largest error in solving them.
AXLE_KERNEL double worst_error(int unknowns, int systems) {
  auto random = [&](int seed) { return ax::random::uniform<double>(seed, unknowns, systems); };
  auto lower = random(1), middle = 2 + random(2), upper = random(3), x = random(4);
  auto padded = ax::pad(x, 1, 1, axis<0>);
  auto right = lower * padded(slice{0, -2}) + middle * x + upper * padded(slice{2});
  return ax::max(ax::abs(solve(lower, middle, upper, right) - x));
}

int main() {
  const double error = ax::launch<worst_error>(200, 300);
  std::printf("300 systems of 200 unknowns: the largest error is %.1e\n", error);
  return error < 1e-13 ? 0 : 1;
}
