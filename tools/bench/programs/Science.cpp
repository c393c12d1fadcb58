// Kernels from simulation, finance and linear algebra.
#include "Names.h"

AXLE_KERNEL void wave25(in<float, 3> u, in<float, 3> speed, inout<float, 3> previous) {
  constexpr float w[] = {-8.54f, 1.6f, -0.2f, 0.025f, -0.0018f};
  auto at = [&](int k, int d) { return slice{4 + k, u.extent(d) - 4 + k}; };
  const slice x = at(0, 0), y = at(0, 1), z = at(0, 2);
  ax::expr<float, 3> laplacian = w[0] * u(x, y, z);
  for (int k = 1; k <= 4; ++k)
    laplacian = laplacian + w[k] * (u(at(k, 0), y, z) + u(at(-k, 0), y, z) + u(x, at(k, 1), z) +
                                    u(x, at(-k, 1), z) + u(x, y, at(k, 2)) + u(x, y, at(-k, 2)));
  previous(x, y, z) = 2 * u(x, y, z) - previous(x, y, z) + speed(x, y, z) * laplacian;
}

AXLE_KERNEL void diffusion4(in<double, 3> f, in<double, 3> c, out<double, 3> y) {
  const slice core{2, -2};
  auto lap = 4 * f(inner, inner) -
             (f(after, inner) + f(before, inner) + f(inner, after) + f(inner, before));
  auto dx = lap(tail, inner) - lap(head, inner), dy = lap(inner, tail) - lap(inner, head);
  auto fx = ax::where(dx * (f(slice{2, -1}, core) - f(slice{1, -2}, core)) > 0, 0, dx);
  auto fy = ax::where(dy * (f(core, slice{2, -1}) - f(core, slice{1, -2})) > 0, 0, dy);
  y = f(core, core) - c * (fx(tail) - fx(head) + fy(all, tail) - fy(all, head));
}

AXLE_KERNEL void fdtd2d(inout<float, 2> ex, inout<float, 2> ey, inout<float, 2> hz) {
  ey(0) = 1;
  ey(tail) -= 0.5f * (hz(tail) - hz(head));
  ex(all, tail) -= 0.5f * (hz(all, tail) - hz(all, head));
  hz(head, head) -= 0.7f * (ex(head, tail) - ex(head, head) + ey(tail, head) - ey(head, head));
}

AXLE_KERNEL void lattice_boltzmann(in<float, 3> f, out<float, 3> next) {
  constexpr int cx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  constexpr float w[] = {4 / 9.f,  1 / 9.f,  1 / 9.f,  1 / 9.f, 1 / 9.f,
                         1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};
  auto moved = [&](int q) { return ax::roll(ax::roll(f(q), cy[q], axis<0>), cx[q], axis<1>); };
  ax::expr<float, 2> rho = moved(0), mx = 0 * rho, my = 0 * rho;
  for (int q = 1; q < 9; ++q)
    rho = rho + moved(q), mx = mx + cx[q] * moved(q), my = my + cy[q] * moved(q);
  auto ux = mx / rho, uy = my / rho;
  for (int q = 0; q < 9; ++q) {
    auto cu = cx[q] * ux + cy[q] * uy;
    next(q) =
        moved(q) +
        0.6f * (w[q] * rho * (1 + 3 * cu + 4.5f * cu * cu - 1.5f * (ux * ux + uy * uy)) - moved(q));
  }
}

AXLE_KERNEL void life(in<std::uint8_t, 2> now, out<std::uint8_t, 2> next) {
  auto column = ax::roll(now, 1, axis<0>) + now + ax::roll(now, -1, axis<0>);
  auto neighbours = ax::roll(column, 1) + column + ax::roll(column, -1) - now;
  next = neighbours == 3 || (now && neighbours == 2);
}

AXLE_KERNEL void nbody(in<float, 2> position, in<float> mass, out<float, 2> acceleration) {
  ax::require(position.extent(1) == 3);
  auto d = position - position(all, newaxis);
  auto r = ax::rsqrt(ax::sum(d * d, axis<2>, keepdims) + 0.01f);
  acceleration = ax::sum(d * (r * r * r * mass(all, newaxis)), axis<1>);
}

AXLE_KERNEL void gemv(in<float, 2> a, in<float> x, out<float> y) { y = ax::sum(a * x, axis<1>); }

AXLE_KERNEL void matmul(in<float, 2> a, in<float, 2> b, out<float, 2> c) {
  c = ax::sum(a(all, all, newaxis) * b, axis<1>);
}

AXLE_KERNEL void shortest_paths(in<float, 2> d, out<float, 2> next) {
  next = ax::min(d(all, all, newaxis) + d, axis<1>);
}

AXLE_KERNEL void small_matvec(in<float, 3> m, in<float, 2> v, out<float, 2> y) {
  ax::require(m.extent(1) == 3 && m.extent(2) == 3);
  y = ax::sum(m * v(all, newaxis), axis<2>);
}

AXLE_KERNEL void barrier_paths(in<float, 2> noise, out<float> payoff) {
  auto path = ax::cumsum(0.0001f + 0.02f * noise, axis<1>);
  payoff = ax::where(ax::min(path, axis<1>) > -0.2f, ax::maximum(ax::exp(path(all, -1)) - 1, 0), 0);
}

AXLE_KERNEL void deposit_charge(in<float> x, in<float> charge, inout<float> grid) {
  auto at = x * float(grid.size() - 2);
  auto cell = ax::cast<int>(at);
  auto right = (at - ax::cast<float>(cell)) * charge;
  ax::scatter_add(grid, cell, charge - right);
  ax::scatter_add(grid, cell + 1, right);
}
