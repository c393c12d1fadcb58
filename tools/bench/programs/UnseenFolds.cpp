// Reshapes, short axes, folds and scatters that Axle has not been tuned for.
#include "Names.h"

AXLE_KERNEL void spatial_softmax(in<float, 4> x, out<float, 4> y) {
  const auto planes = ax::reshape(x, x.extent(0), x.extent(1), -1);
  y = ax::reshape(ax::softmax(planes), x.extent(0), x.extent(1), x.extent(2), x.extent(3));
}

AXLE_KERNEL void cosine_similarity(in<half, 2> a, in<half, 2> b, out<float> y) {
  const auto u = ax::cast<float>(a), v = ax::cast<float>(b);
  y = ax::sum(u * v, axis<1>) / ax::sqrt(ax::sum(u * u, axis<1>) * ax::sum(v * v, axis<1>));
}

AXLE_KERNEL void channel_shuffle(in<bfloat16, 4> x, out<bfloat16, 4> y) {
  const auto groups = ax::reshape(x, x.extent(0), 4, x.extent(1) / 4, x.extent(2), x.extent(3));
  y = ax::reshape(ax::permute<0, 2, 1, 3, 4>(groups), x.extent(0), x.extent(1), x.extent(2),
                  x.extent(3));
}

AXLE_KERNEL void cross_products(in<float, 2> a, in<float, 2> b, out<float, 2> y) {
  ax::require(a.extent(1) == 3);
  y = ax::roll(a, -1, axis<1>) * ax::roll(b, 1, axis<1>) -
      ax::roll(a, 1, axis<1>) * ax::roll(b, -1, axis<1>);
}

AXLE_KERNEL void min_max_scale(in<float, 2> x, out<float, 2> y) {
  const auto low = ax::min(x, axis<0>);
  y = (x - low) / (ax::max(x, axis<0>) - low);
}

AXLE_KERNEL void class_totals(in<float, 2> x, in<int> labels, inout<float, 2> totals,
                              inout<float> counts) {
  ax::scatter_add(totals, labels, x);
  ax::scatter_add(counts, labels, 1.0f);
}

AXLE_KERNEL void discounted_returns(in<float, 2> rewards, in<float, 2> discounts, out<float, 2> y) {
  y = ax::flip(ax::recurrence(ax::flip(discounts), ax::flip(rewards), axis<1>));
}

AXLE_KERNEL void dice_scores(in<float, 4> guess, in<std::uint8_t, 4> truth, out<float> y) {
  const auto wanted = ax::cast<float>(truth);
  y = 2 * ax::sum(guess * wanted, axis<0, 2, 3>) /
      (ax::sum(guess, axis<0, 2, 3>) + ax::sum(wanted, axis<0, 2, 3>));
}

AXLE_KERNEL void swiglu(in<bfloat16, 2> x, out<bfloat16, 2> y) {
  const auto gate = ax::cast<float>(x(all, slice{.step = 2}));
  y = ax::cast<bfloat16>(gate / (1 + ax::exp(-gate)) * x(all, slice{.start = 1, .step = 2}));
}

AXLE_KERNEL void tanh_backward(in<float, 2> y, in<float, 2> dy, out<float, 2> dx,
                               out<float> dbias) {
  const auto inward = dy * (1 - y * y);
  dx = inward;
  dbias = ax::sum(inward, axis<0>);
}

AXLE_KERNEL void pixel_shuffle(in<float, 4> x, out<float, 4> y) {
  const auto cells = ax::reshape(x, x.extent(0), x.extent(1) / 4, 2, 2, x.extent(2), x.extent(3));
  y = ax::reshape(ax::permute<0, 1, 4, 2, 5, 3>(cells), y.extent(0), y.extent(1), y.extent(2),
                  y.extent(3));
}

AXLE_KERNEL void blend_rotations(in<float, 2> a, in<float, 2> b, in<float> share, out<float, 2> y) {
  ax::require(a.extent(1) == 4);
  const auto t = share(all, newaxis);
  const auto mixed = (1 - t) * a + ax::where(ax::sum(a * b, axis<1>, keepdims) < 0, -t, t) * b;
  y = mixed * ax::rsqrt(ax::sum(mixed * mixed, axis<1>, keepdims));
}

AXLE_KERNEL void quantize_groups(in<bfloat16, 2> x, out<bfloat16, 2> y, out<float, 2> steps) {
  const auto groups = ax::reshape(ax::cast<float>(x), x.extent(0), x.extent(1) / 128, 128);
  const auto step = ax::max(ax::abs(groups), axis<2>, keepdims) / 127;
  steps = step(all, all, 0);
  y = ax::cast<bfloat16>(
      ax::reshape(ax::floor(groups / step + 0.5f) * step, x.extent(0), x.extent(1)));
}
