// Lloyd's k-means on four clouds of points. It runs until no point changes its cluster, in one
// launch that waits once.
#include <axle/axle.h>

#include <cmath>
#include <cstdio>
#include <vector>

namespace ax = axle;

AXLE_KERNEL int cluster(ax::in<float, 2> points, ax::inout<float, 2> centres) {
  ax::expr<ax::index_t> labels = ax::full(ax::index_t{-1}, points.extent(0));
  for (int rounds = 1;; ++rounds) {
    auto gaps = points(ax::slice{}, ax::newaxis) - centres;
    auto nearest = ax::argmin(ax::sum(gaps * gaps, ax::axis<2>), ax::axis<1>);
    auto members = ax::bincount(nearest, centres.extent(0))(ax::slice{}, ax::newaxis);
    centres = ax::where(members > 0, 0, centres);
    ax::scatter_add(centres, nearest, points);
    centres /= ax::maximum(members, 1);
    const bool is_settled = ax::all(nearest == labels);
    labels = nearest;
    if (is_settled || rounds == 100)
      return rounds;
  }
}

int main() {
  // Each cloud is a ring, so its mean is its centre.
  constexpr int clouds = 4, each = 500;
  const std::vector<float> truth{0, 0, 10, 0, 0, 10, 10, 10};
  std::vector<float> rings;
  for (int i = 0; i < each; ++i)
    for (std::size_t at = 0; at < truth.size(); at += 2) {
      const float angle = 6.2831853f * static_cast<float>(i) / each;
      rings.insert(rings.end(), {truth[at] + std::cos(angle), truth[at + 1] + std::sin(angle)});
    }

  const ax::array<float, 2> points(rings, clouds * each, 2);
  ax::array<float, 2> centres(std::vector<float>{3, 2, 6, 1, 1, 6, 5, 5}, clouds, 2);
  const int rounds = ax::launch<cluster>(points, centres);

  const std::vector<float> found = centres.to_vector();
  bool right = true;
  for (std::size_t i = 0; i < truth.size(); ++i)
    right &= std::abs(found[i] - truth[i]) < 1e-3f;
  std::printf("%d centres after %d rounds: %s\n", clouds, rounds, right ? "ok" : "wrong");
  return right ? 0 : 1;
}
