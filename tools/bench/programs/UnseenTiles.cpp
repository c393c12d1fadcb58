// Stencils and contractions that Axle has not been tuned for.
#include "Names.h"

AXLE_KERNEL void nine_points(in<double, 2> u, out<double, 2> y) {
  const auto sides = u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after);
  const auto corners = u(before, before) + u(before, after) + u(after, before) + u(after, after);
  y = (4 * sides + corners - 20 * u(inner, inner)) / 6;
}

AXLE_KERNEL void dilate(in<std::uint8_t, 2> image, out<std::uint8_t, 2> y) {
  y = ax::max(ax::windows(ax::windows(image, 5, axis<0>), 5, axis<1>), axis<2, 3>);
}

AXLE_KERNEL void upwind(in<float, 3> q, in<float, 3> speed, out<float, 3> y) {
  auto slope = [&](auto along) {
    return ax::where(speed > 0, q - ax::roll(q, 1, along), ax::roll(q, -1, along) - q);
  };
  y = q - 0.1f * speed * (slope(axis<0>) + slope(axis<1>) + slope(axis<2>));
}

/// The channels come last.
AXLE_KERNEL void depthwise(in<float, 4> x, in<float, 3> weights, out<float, 4> y) {
  const auto taps = ax::windows(ax::windows(x, 3, axis<1>), 3, axis<2>);
  y = ax::sum(taps * ax::permute<2, 0, 1>(weights), axis<4, 5>);
}

AXLE_KERNEL void harris(in<float, 2> image, out<float, 2> y) {
  auto box = [](auto x) {
    const auto rows = x(before) + x(inner) + x(after);
    return rows(all, before) + rows(all, inner) + rows(all, after);
  };
  const auto dx = image(inner, after) - image(inner, before);
  const auto dy = image(after, inner) - image(before, inner);
  const auto xx = box(dx * dx), yy = box(dy * dy), xy = box(dx * dy);
  y = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
}

AXLE_KERNEL void chebyshev(in<float, 2> a, in<float, 2> b, out<float, 2> y) {
  y = ax::max(ax::abs(a(all, newaxis) - b), axis<2>);
}

AXLE_KERNEL void hausdorff(in<float, 2> a, in<float, 2> b, out<float, 0> y) {
  const auto gaps = a(all, newaxis) - b;
  y = ax::sqrt(ax::max(ax::min(ax::sum(gaps * gaps, axis<2>), axis<1>)));
}

AXLE_KERNEL void attention_scores(in<bfloat16, 3> q, in<bfloat16, 3> k, out<bfloat16, 3> y) {
  y = ax::cast<bfloat16>(0.125f * ax::matmul(q, ax::permute<0, 2, 1>(k)));
}

AXLE_KERNEL void linear_silu(in<half, 2> x, in<half, 2> w, in<float> bias, out<half, 2> y) {
  const auto z = ax::matmul(x, ax::transpose(w)) + bias;
  y = ax::cast<half>(z / (1 + ax::exp(-z)));
}

AXLE_KERNEL void logistic_gradient(in<float, 2> x, in<float, 2> w, in<float, 2> wanted,
                                   out<float, 2> gradient) {
  gradient = ax::matmul(ax::transpose(x), 1 / (1 + ax::exp(-ax::matmul(x, w))) - wanted);
}
