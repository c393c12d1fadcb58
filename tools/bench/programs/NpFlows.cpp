// NPBench's two flows, by the Navier-Stokes equations on a square grid, with a density of 1.
#include "Names.h"

namespace {

using grid = expr<double, 2>;
constexpr double viscosity = 0.1;

/// A field at the inner points, and at their four neighbours.
struct around {
  grid here, west, east, south, north;

  grid along_x(double h) const { return (east - west) / (2 * h); }
  grid along_y(double h) const { return (north - south) / (2 * h); }
};

around within_walls(grid f) {
  return {f(inner, inner), f(inner, before), f(inner, after), f(before, inner), f(after, inner)};
}

around along_channel(grid f) {
  return {f(inner), ax::roll(f(inner), 1), ax::roll(f(inner), -1), f(before), f(after)};
}

grid pressure_source(const around &u, const around &v, double h, double dt) {
  const grid ux = u.along_x(h), vy = v.along_y(h);
  return (ux + vy) / dt - ux * ux - 2 * u.along_y(h) * v.along_x(h) - vy * vy;
}

grid relaxed(const around &p, grid source, double h) {
  return (p.west + p.east + p.south + p.north - h * h * source) / 4;
}

/// One component of the velocity after a step.
grid advanced(const around &f, const around &u, const around &v, grid force, double h, double dt) {
  const grid carried = (u.here * (f.here - f.west) + v.here * (f.here - f.south)) / h;
  const grid curve = (f.west + f.east + f.south + f.north - 4 * f.here) / (h * h);
  return f.here + dt * (force - carried + viscosity * curve);
}

} // namespace

AXLE_KERNEL void cavity_flow(int steps, int sweeps, double h, double dt, inout<double, 2> u,
                             inout<double, 2> v, inout<double, 2> p) {
  for (int step = 0; step < steps; ++step) {
    const around old_u = within_walls(u), old_v = within_walls(v);
    const grid source = pressure_source(old_u, old_v, h, dt);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      p(inner, inner) = relaxed(within_walls(p), source, h);
      p(all, -1) = p(all, -2);
      p(0) = p(1);
      p(all, 0) = p(all, 1);
      p(-1) = 0;
    }
    u(inner, inner) = advanced(old_u, old_u, old_v, -within_walls(p).along_x(h), h, dt);
    v(inner, inner) = advanced(old_v, old_u, old_v, -within_walls(p).along_y(h), h, dt);
    u(-1) = 1;
  }
}

/// From rest, until the flow grows by less than `tolerance` of itself in a step.
AXLE_KERNEL auto channel_flow(index_t n, int sweeps, double h, double dt, double tolerance,
                              in<double, 2> start) {
  const auto u = ax::local<double, 2>(n, n), v = ax::local<double, 2>(n, n),
             p = ax::local<double, 2>(start);
  for (double total = 0;;) {
    const around old_u = along_channel(u), old_v = along_channel(v);
    const grid source = pressure_source(old_u, old_v, h, dt);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      p(inner) = relaxed(along_channel(p), source, h);
      p(0) = p(1);
      p(-1) = p(-2);
    }
    u(inner) = advanced(old_u, old_u, old_v, 1 - along_channel(p).along_x(h), h, dt);
    v(inner) = advanced(old_v, old_u, old_v, -along_channel(p).along_y(h), h, dt);
    const double earlier = std::exchange(total, ax::sum(u));
    if (total - earlier <= tolerance * total)
      return std::pair<grid, grid>(u, p);
  }
}
