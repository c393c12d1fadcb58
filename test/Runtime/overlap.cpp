// The overlap tests agree with marking every byte, and stay fast on huge regions.
// RUN: runtime-overlap

#include "Memory/Overlap.h"
#include "Check.h"

#include <algorithm>
#include <set>

using namespace axle::runtime;

namespace {

index_t below(index_t n) { return static_cast<index_t>(random_bits() % n); }

region at(index_t offset, int element_size, const std::vector<index_t> &extents,
          const std::vector<index_t> &strides) {
  return region::strided(pointerTo((index_t{1} << 50) + offset), element_size,
                         static_cast<int>(extents.size()), extents.data(), strides.data());
}

region random_region() {
  const int element_size = std::vector{1, 1, 2, 4, 12}[below(5)];
  std::vector<index_t> extents(below(5)), strides(extents.size());
  std::ranges::generate(extents, [] { return below(20) == 0 ? 0 : 1 + below(4); });
  std::ranges::generate(strides, [] { return below(41) - 20; });
  return at(below(60), element_size, extents, strides);
}

std::set<std::uint64_t> bytes_of(const region &r) {
  std::set<std::uint64_t> bytes;
  for (index_t i = 0; i < r.size(); ++i)
    for (int byte = 0; byte < r.element_size; ++byte)
      bytes.insert(addressOf(r.at(i)) + byte);
  return bytes;
}

} // namespace

TEST(random_regions) {
  for (int round = 0; round < 30000; ++round) {
    const region a = random_region(), b = random_region();
    const auto in_a = bytes_of(a), in_b = bytes_of(b);
    expect_same(overlapsItself(a), std::ssize(in_a) != a.size() * a.element_size);
    expect_same(overlap(a, b),
                std::ranges::any_of(in_a, [&](std::uint64_t byte) { return in_b.contains(byte); }));
  }
}

TEST(huge_regions) {
  constexpr index_t n = index_t{1} << 40, side = 1 << 20;
  expect(!overlap(at(0, 4, {n}, {2}), at(4, 4, {n}, {2})));
  expect(!overlap(at(0, 4, {n}, {6}), at(4, 4, {n}, {4})));
  expect(overlap(at(0, 4, {n}, {1000}), at(4, 4, {n}, {1001})));
  // The left and the right half of a matrix.
  expect(!overlap(at(0, 1, {side, side}, {2 * side, 1}), at(side, 1, {side, side}, {2 * side, 1})));
  expect(!overlapsItself(at(0, 1, {side, side}, {side, side + 1})));
  expect(overlapsItself(at(0, 1, {side + 2, side + 1}, {side, side + 1})));
}
