// NPBench's neural networks. Images have their channels last.
#include "Names.h"

namespace {

using images = expr<float, 4>;

auto relu(auto x) { return ax::maximum(x, 0); }

/// The weights are by row, column, channel in and channel out.
images convolve(images x, images weights) {
  const auto patches =
      ax::windows(ax::windows(x, weights.extent(0), axis<1>), weights.extent(1), axis<2>);
  const auto taps = ax::permute<0, 1, 2, 4, 5, 3>(patches);
  return ax::matmul(ax::reshape(taps, taps.extent(0), taps.extent(1), taps.extent(2), -1),
                    ax::reshape(weights, -1, weights.extent(3)));
}

images pool(images x) {
  const index_t rows = x.extent(1) / 2, columns = x.extent(2) / 2;
  const auto even = x(all, slice{0, 2 * rows}, slice{0, 2 * columns});
  return ax::max(ax::reshape(even, x.extent(0), rows, 2, columns, 2, x.extent(3)), axis<2, 4>);
}

/// Over the batch, at each place.
images normalize(images x) {
  return (x - ax::mean(x, axis<0>)) / ax::sqrt(ax::stddev(x, axis<0>) + 1e-5f);
}

} // namespace

AXLE_KERNEL auto softmax(in<float, 4> x) { return ax::softmax(x); }

AXLE_KERNEL auto mlp(in<float, 2> x, in<float, 2> w1, in<float> b1, in<float, 2> w2, in<float> b2,
                     in<float, 2> w3, in<float> b3) {
  const auto hidden = relu(ax::matmul(relu(ax::matmul(x, w1) + b1), w2) + b2);
  return ax::softmax(ax::matmul(hidden, w3) + b3);
}

AXLE_KERNEL auto conv2d_bias(in<float, 4> x, in<float, 4> weights, in<float> bias) {
  return convolve(x, weights) + bias;
}

AXLE_KERNEL auto lenet(in<float, 4> x, in<float, 4> c1, in<float> c1_bias, in<float, 4> c2,
                       in<float> c2_bias, in<float, 2> w1, in<float> b1, in<float, 2> w2,
                       in<float> b2, in<float, 2> w3, in<float> b3) {
  const images features = pool(relu(convolve(pool(relu(convolve(x, c1) + c1_bias)), c2) + c2_bias));
  const auto hidden = relu(ax::matmul(ax::reshape(features, x.extent(0), -1), w1) + b1);
  return ax::matmul(relu(ax::matmul(hidden, w2) + b2), w3) + b3;
}

/// One bottleneck block.
AXLE_KERNEL auto resnet(in<float, 4> x, in<float, 2> narrow, in<float, 4> middle,
                        in<float, 2> wide) {
  const images first = relu(normalize(ax::pad(ax::matmul(x, narrow), 1, 1, axis<1, 2>)));
  const images second = relu(normalize(convolve(first, middle)));
  return relu(normalize(ax::matmul(second, wide)) + x);
}
