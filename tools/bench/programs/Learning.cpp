// Kernels from neural networks.
#include "Names.h"

AXLE_KERNEL void layernorm_backward(in<float, 2> dy, in<float, 2> x, in<float> gain, in<float> mean,
                                    in<float> rstd, out<float, 2> dx, out<float> dgain,
                                    out<float> dbias) {
  auto r = rstd(all, newaxis);
  auto n = (x - mean(all, newaxis)) * r;
  auto g = dy * gain;
  dx = (g - ax::mean(g, axis<1>, keepdims) - n * ax::mean(g * n, axis<1>, keepdims)) * r;
  dgain = ax::sum(dy * n, axis<0>);
  dbias = ax::sum(dy, axis<0>);
}

AXLE_KERNEL void cross_entropy(in<bfloat16, 2> logits, in<std::int64_t> target, out<float> loss,
                               out<bfloat16, 2> gradient) {
  auto x = ax::cast<float>(logits);
  auto top = ax::max(x, axis<1>, keepdims);
  auto total = top + ax::log(ax::sum(ax::exp(x - top), axis<1>, keepdims));
  auto hit = ax::iota(x.extent(1)) == target(all, newaxis);
  loss = total(all, 0) - ax::sum(ax::where(hit, x, 0), axis<1>);
  gradient = ax::exp(x - total) - ax::cast<float>(hit);
}

AXLE_KERNEL void logsumexp(in<float, 2> x, out<float> y) {
  auto top = ax::max(x, axis<1>, keepdims);
  y = top(all, 0) + ax::log(ax::sum(ax::exp(x - top), axis<1>));
}

AXLE_KERNEL void causal_softmax(in<half, 3> scores, out<half, 3> y) {
  auto row = ax::iota(scores.extent(1))(all, newaxis);
  auto x = ax::where(ax::iota(scores.extent(2)) <= row, ax::cast<float>(scores) * 0.125f, -1e30f);
  auto e = ax::exp(x - ax::max(x, axis<2>, keepdims));
  y = e / ax::sum(e, axis<2>, keepdims);
}

AXLE_KERNEL void adamw(in<float> g, inout<float> w, inout<float> m, inout<float> v) {
  m = 0.9f * m + 0.1f * g;
  v = 0.999f * v + 0.001f * g * g;
  w -= 0.01f * (m / (ax::sqrt(v) + 1e-8f) + 0.1f * w);
}

AXLE_KERNEL void rope(in<bfloat16, 4> x, in<float, 2> cos, in<float, 2> sin, out<bfloat16, 4> y) {
  const slice even{.start = 0, .step = 2}, odd{.start = 1, .step = 2};
  auto a = ax::cast<float>(x(all, all, all, even)), b = ax::cast<float>(x(all, all, all, odd));
  auto c = cos(all, newaxis), s = sin(all, newaxis);
  y(all, all, all, even) = a * c - b * s;
  y(all, all, all, odd) = a * s + b * c;
}

AXLE_KERNEL void batchnorm(in<float, 4> x, in<float> gain, out<float, 4> y) {
  const auto over = axis<0, 2, 3>;
  y = (x - ax::mean(x, over, keepdims)) * ax::rsqrt(ax::var(x, over, keepdims) + 1e-5f) *
      gain(all, newaxis, newaxis);
}

AXLE_KERNEL void groupnorm(in<float, 4> x, in<float> gain, out<float, 4> y) {
  auto g = ax::reshape(x, x.extent(0), 32, -1);
  auto n = (g - ax::mean(g, axis<2>, keepdims)) * ax::rsqrt(ax::var(g, axis<2>, keepdims) + 1e-5f);
  y = ax::reshape(n, x.extent(0), x.extent(1), x.extent(2), x.extent(3)) *
      gain(all, newaxis, newaxis);
}

AXLE_KERNEL void maxpool(in<float, 3> x, out<float, 3> y) {
  auto windows = ax::reshape(x, x.extent(0), y.extent(1), 2, y.extent(2), 2);
  y = ax::max(ax::max(windows, axis<4>), axis<2>);
}

AXLE_KERNEL void embedding(in<bfloat16, 2> table, in<std::int64_t> token, out<bfloat16, 2> y) {
  y = table[token];
}

AXLE_KERNEL void embedding_backward(in<float, 2> dy, in<std::int64_t> token,
                                    inout<float, 2> table) {
  ax::scatter_add(table, token, dy);
}

AXLE_KERNEL void gated_recurrence(in<float, 3> gate, in<float, 3> x, out<float, 3> h) {
  auto a = 1 / (1 + ax::exp(-gate));
  h = ax::recurrence(a, (1 - a) * x, axis<1>);
}

AXLE_KERNEL void channels_last(in<half, 4> x, out<half, 4> y) { y = ax::permute<0, 2, 3, 1>(x); }
