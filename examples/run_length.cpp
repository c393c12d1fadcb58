// Run-length coding and decoding. Only the device knows how many runs there are.
#include <axle/axle.h>

#include <cstdio>
#include <utility>
#include <vector>

namespace ax = axle;
using ax::index_t;

AXLE_KERNEL auto encode(ax::in<int> x) {
  auto at = ax::iota(x.size());
  auto starts = at == 0 || x != ax::roll(x, 1);
  auto ends = ax::roll(starts, -1);
  auto so_far = ax::cumsum(ax::full(1, x.size()), ax::segments{starts});
  return std::pair(x[ends], so_far[ends]);
}

AXLE_KERNEL void decode(ax::in<int> values, ax::in<index_t> lengths, ax::out<int> x) {
  auto starts = ax::bincount(ax::cumsum(lengths) - lengths, x.size());
  x = values[ax::cumsum(starts) - 1];
}

int main() {
  std::vector<int> data;
  std::vector<index_t> runs;
  for (int run = 0; run < 1000; ++run)
    data.insert(data.end(), runs.emplace_back(1 + run * 7 % 23), run % 5);

  const auto [values, lengths] = ax::launch<encode>(data);
  std::vector<int> decoded(data.size());
  ax::launch<decode>(values, lengths, decoded);

  const bool right = lengths.to_vector() == runs && decoded == data;
  std::printf("%td runs: %s\n", values.size(), right ? "ok" : "wrong");
  return right ? 0 : 1;
}
