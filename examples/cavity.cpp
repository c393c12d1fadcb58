// The flow in a square cavity whose lid slides, at a Reynolds number of 100, by its stream function
// and its vorticity. One launch runs until the flow is steady.

#include <axle/axle.h>

#include <cmath>
#include <cstdio>

namespace ax = axle;
using Field = ax::expr<double, 2>;

constexpr ax::slice all{}, before{0, -2}, inner{1, -1}, after{.start = 2};

// At the inner points, with rows along x and the lid in the last row.
Field along_x(Field f) { return f(inner, after) - f(inner, before); }
Field along_y(Field f) { return f(after, inner) - f(before, inner); }
Field around(Field f) {
  return f(before, inner) + f(after, inner) + f(inner, before) + f(inner, after);
}

AXLE_KERNEL int settle(ax::inout<double, 2> stream, ax::inout<double, 2> vorticity,
                       double viscosity, double tolerance) {
  const double h = 1.0 / static_cast<double>(stream.extent(0) - 1);
  const double dt = std::fmin(0.15 * h * h / viscosity, 4 * viscosity);
  int steps = 0;
  double fastest = 0;
  do {
    for (int sweep = 0; sweep < 4; ++sweep)
      stream(inner, inner) = (around(stream) + h * h * vorticity(inner, inner)) / 4;

    // The fluid sticks to the walls.
    const double wall = -2 / (h * h);
    vorticity(all, 0) = wall * stream(all, 1);
    vorticity(all, -1) = wall * stream(all, -2);
    vorticity(0) = wall * stream(1);
    vorticity(-1) = wall * stream(-2) - 2 / h;

    auto carried = along_x(stream) * along_y(vorticity) - along_y(stream) * along_x(vorticity);
    auto spread = around(vorticity) - 4 * vorticity(inner, inner);
    auto rate = (carried / 4 + viscosity * spread) / (h * h);
    fastest = ax::max(ax::abs(rate));
    vorticity(inner, inner) += dt * rate;
  } while (++steps < 100000 && fastest > tolerance);
  return steps;
}

int main() {
  const int n = 25;
  ax::array<double, 2> stream(n, n), vorticity(n, n);
  const int steps = ax::launch<settle>(stream, vorticity, 0.01, 0.01);
  const double vortex = ax::launch([](auto values) { return ax::min(values); }, stream);
  std::printf("steady after %d steps; the vortex has a stream function of %.3f\n", steps, vortex);
  // Ghia, Ghia and Shin (1982) found -0.1034 on a fine grid.
  return std::abs(vortex + 0.1034) < 0.01 ? 0 : 1;
}
