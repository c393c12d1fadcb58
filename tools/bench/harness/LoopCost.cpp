#include "LoopCost.h"

#include <axle/axle.h>

namespace ax = axle;

namespace kernels {

constexpr ax::slice before{0, -2}, inner{1, -1}, after{.start = 2};

static auto relaxed(const ax::expr<float, 2> &u) {
  return (u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after)) * 0.25f;
}

AXLE_KERNEL void relax(ax::inout<float, 2> u, int rounds) {
  for (int t = 0; t < rounds; ++t)
    u(inner, inner) = relaxed(u);
}

AXLE_KERNEL void relax_until(ax::inout<float, 2> u, int rounds, float tolerance) {
  for (int t = 0; t < rounds; ++t) {
    auto next = relaxed(u);
    const float change = ax::max(ax::abs(next - u(inner, inner)));
    u(inner, inner) = next;
    if (change < tolerance)
      break;
  }
}

AXLE_KERNEL void scramble(ax::out<float, 2> u) {
  u = ax::random::uniform<float>(1, u.extent(0), u.extent(1));
}

} // namespace kernels

timing time_rounds(const gpu &device, int side, bool is_tested) {
  constexpr int rounds = 2000;
  ax::array<float, 2> u(side, side), wanted(side, side);
  ax::launch<kernels::scramble>(u);
  ax::launch<kernels::scramble>(wanted);
  auto run = [&] {
    is_tested ? ax::launch<kernels::relax_until>(u, rounds, 0.f)
              : ax::launch<kernels::relax>(u, rounds);
  };
  run();
  for (int t = 0; t < rounds; ++t)
    ax::launch<kernels::relax>(wanted, 1);
  if (u.to_vector() != wanted.to_vector())
    throw std::runtime_error("the loop and its single steps differ");
  const timing whole = time_on_stream(device, CU_STREAM_LEGACY, run);
  return {whole.median / rounds, whole.fastest / rounds, whole.slowest / rounds};
}
