// Random arrays.
// RUN: %on-every-device execution-random

#include "Check.h"

#include <numbers>

using ax::detail::philox;
using ax::detail::philox_block;

AXLE_KERNEL auto draw(std::uint64_t seed, index_t n) {
  namespace random = ax::random;
  return std::tuple{random::bits(seed, n), random::uniform<float>(seed, n),
                    random::uniform<double>(seed, n), random::uniform<ax::half>(seed, n),
                    random::normal<float>(seed, n)};
}

AXLE_KERNEL auto draw_matrix(int seed, int rows) { return ax::random::bits(seed, rows, 7); }

static std::uint32_t word(std::uint64_t seed, index_t i) {
  const philox_block block = philox({static_cast<std::uint64_t>(i / 4), 0}, seed);
  return static_cast<std::uint32_t>((i % 4 < 2 ? block.low : block.high) >> i % 2 * 32);
}

TEST(elements_follow_from_the_stream) {
  for (index_t n : some_sizes()) {
    const std::uint64_t seed = random_bits();
    auto [bits, floats, doubles, halves, normals] = ax::launch<draw>(seed, n);
    expect_each(bits, n, [&](index_t i) { return word(seed, i); });
    expect_each(floats, n, [&](index_t i) { return float(word(seed, i) >> 8) * 0x1p-24f; });
    expect_each(doubles, n, [&](index_t i) {
      return word(seed, 2 * i + 1) * 0x1p-32 + (word(seed, 2 * i) >> 11) * 0x1p-53;
    });
    expect_each(halves, n, [&](index_t i) { return ax::half((word(seed, i) >> 21) * 0x1p-11); });
    expect_each_near(normals, n, 1e-4, [&](index_t i) {
      const double radius = std::sqrt(-2 * std::log((word(seed, i & ~1) | 1) * 0x1p-32));
      const double angle = word(seed, i | 1) * 0x1p-31 * std::numbers::pi;
      return radius * (i % 2 == 0 ? std::cos(angle) : std::sin(angle));
    });
  }
}

TEST(positions_are_row_major) {
  const std::vector<std::uint32_t> got = ax::launch<draw_matrix>(5, 9).to_vector();
  for (index_t i = 0; i < 63; ++i)
    expect_same(got[i], word(5, i));
}

AXLE_KERNEL auto normal_moments(index_t n) {
  auto z = ax::random::normal<double>(1, n);
  return std::tuple{ax::mean(z), ax::mean(z * z), ax::mean(z * z * z * z), ax::mean(z < -1)};
}

TEST(normal_distribution) {
  auto [mean, variance, kurtosis, tail] = ax::launch<normal_moments>(100'000);
  expect_near(mean, 0, 0.015);
  expect_near(variance, 1, 0.02);
  expect_near(kurtosis, 3, 0.05);
  expect_near(tail, 0.158655, 0.005);
}
