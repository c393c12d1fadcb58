// Kernels from analytics, signals and images.
#include "Names.h"

AXLE_KERNEL void revenue(in<int> date, in<float> discount, in<float> quantity, in<float> price,
                         out<double, 0> total) {
  auto wanted =
      date >= 365 && date < 730 && discount >= 0.5f && discount <= 0.7f && quantity < 0.5f;
  total = ax::sum(ax::cast<double>(price * discount)[wanted]);
}

AXLE_KERNEL void few_groups(in<int> group, in<float> quantity, in<float> price, in<float> discount,
                            inout<double, 2> sums) {
  ax::scatter_add(sums(0), group, quantity);
  ax::scatter_add(sums(1), group, price);
  ax::scatter_add(sums(2), group, price * (1 - discount));
  ax::scatter_add(sums(3), group, 1);
}

AXLE_KERNEL void standardize_columns(in<float, 2> x, out<float, 2> y) {
  y = (x - ax::mean(x, axis<0>)) / ax::stddev(x, axis<0>);
}

AXLE_KERNEL void covariance(in<float, 2> x, out<float, 2> c) {
  auto d = x - ax::mean(x, axis<0>);
  c = ax::mean(d(all, all, newaxis) * d(all, newaxis), axis<0>);
}

AXLE_KERNEL void nearest_centre(in<float, 2> points, in<float, 2> centres, out<float> distance) {
  auto gaps = points(all, newaxis) - centres;
  distance = ax::min(ax::sum(gaps * gaps, axis<2>), axis<1>);
}

AXLE_KERNEL void moving_average(in<float> x, out<float> y) {
  auto c = ax::cumsum(ax::cast<double>(x));
  y = (c(slice{.start = 100}) - c(slice{0, -100})) / 100;
}

AXLE_KERNEL void fir(in<float> x, in<float> taps, out<float> y) {
  ax::expr<float> total = ax::full(0.0f, y.size());
  for (int k = 0; k < 64; ++k)
    total = total + taps(k) * x(slice{k, k + y.size()});
  y = total;
}

AXLE_KERNEL void blur(in<float, 2> x, out<float, 2> y) {
  constexpr float w[] = {1 / 64.f, 6 / 64.f, 15 / 64.f, 20 / 64.f, 15 / 64.f, 6 / 64.f, 1 / 64.f};
  ax::expr<float, 2> across = w[0] * x(all, slice{0, y.extent(1)});
  for (int k = 1; k < 7; ++k)
    across = across + w[k] * x(all, slice{k, k + y.extent(1)});
  ax::expr<float, 2> down = w[0] * across(slice{0, y.extent(0)});
  for (int k = 1; k < 7; ++k)
    down = down + w[k] * across(slice{k, k + y.extent(0)});
  y = down;
}

AXLE_KERNEL void image_to_tensor(in<std::uint8_t, 4> rgb, in<float> mean, in<float> spread,
                                 out<half, 4> y) {
  ax::require(rgb.extent(3) == 3);
  y = ax::permute<0, 3, 1, 2>((ax::cast<float>(rgb) - mean) / spread);
}

AXLE_KERNEL void summed_area(in<int, 2> x, out<int, 2> y) {
  y = ax::cumsum(ax::cumsum(x, axis<1>), axis<0>);
}

AXLE_KERNEL void row_and_column_max(in<float, 2> x, out<float> rows, out<float> columns) {
  rows = ax::max(x, axis<1>);
  columns = ax::max(x, axis<0>);
}
