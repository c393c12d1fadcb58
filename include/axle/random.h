// Random arrays. An element depends on the seed and its row-major position alone, so it is computed
// inside the kernel that uses it and costs no memory.
#pragma once
#include <axle/detail/hide_macros.h>

#include <axle/sources.h>

#include <cmath>
#include <cstdint>
#include <limits>

namespace axle {

namespace detail {

/// 128 bits, as the words 0 and 1, and the words 2 and 3. The earlier word is the low one.
struct philox_block {
  std::uint64_t low, high;
};

/// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2,
/// 3".
constexpr philox_block philox(philox_block counter, std::uint64_t key) {
  using word = std::uint32_t;
  auto a = static_cast<word>(counter.low), b = static_cast<word>(counter.low >> 32);
  auto c = static_cast<word>(counter.high), d = static_cast<word>(counter.high >> 32);
  auto key_low = static_cast<word>(key), key_high = static_cast<word>(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xd2511f53} * a;
    const std::uint64_t second = std::uint64_t{0xcd9e8d57} * c;
    a = static_cast<word>(second >> 32) ^ b ^ key_low;
    b = static_cast<word>(second);
    c = static_cast<word>(first >> 32) ^ d ^ key_high;
    d = static_cast<word>(first);
    key_low += 0x9e3779b9;
    key_high += 0xbb67ae85;
  }
  return {a | std::uint64_t{b} << 32, c | std::uint64_t{d} << 32};
}

/// Element `i` of a seed's stream, read as words of 32 or 64 bits.
template <class Word> constexpr Word random_word(std::uint64_t seed, std::uint64_t i) {
  if constexpr (sizeof(Word) == 4) {
    const auto both = random_word<std::uint64_t>(seed, i / 2);
    return static_cast<Word>(i % 2 == 0 ? both : both >> 32);
  } else {
    const philox_block block = philox({i / 2, 0}, seed);
    return i % 2 == 0 ? block.low : block.high;
  }
}

template <class T>
using random_word_t = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;

/// Takes only as many bits as T holds, so nothing rounds: not up to 1, and not differently on a
/// GPU.
template <class T> T uniform_at(std::uint64_t seed, std::uint64_t i) {
  using Word = random_word_t<T>;
  using F = widened_t<T>;
  constexpr int digits = std::numeric_limits<T>::digits;
  constexpr F step = 1 / static_cast<F>(Word{1} << digits);
  const Word top = random_word<Word>(seed, i) >> (std::numeric_limits<Word>::digits - digits);
  return static_cast<T>(static_cast<F>(top) * step);
}

/// The Box-Muller transform: two words give a point, whose coordinates are two elements.
template <class T> T normal_at(std::uint64_t seed, std::uint64_t i) {
  using Word = random_word_t<T>;
  using F = widened_t<T>;
  constexpr Word quarter_turn = Word{1} << (std::numeric_limits<Word>::digits - 2);
  constexpr F step = 1 / (4 * static_cast<F>(quarter_turn));
  constexpr F radians = static_cast<F>(6.283185307179586) * step;
  const F level = static_cast<F>(random_word<Word>(seed, i / 2 * 2) | 1) * step;
  // The sine is the cosine of a quarter turn less, and the words wrap as angles do.
  const Word turn = random_word<Word>(seed, i / 2 * 2 + 1) - (i % 2 == 0 ? 0 : quarter_turn);
  const F angle = static_cast<F>(static_cast<std::make_signed_t<Word>>(turn)) * radians;
  return static_cast<T>(std::sqrt(-2 * std::log(level)) * std::cos(angle));
}

template <auto At, class... Is> auto random_array(std::uint64_t seed, Is... extents) {
  return map_array([=](index_t i) { return At(seed, static_cast<std::uint64_t>(i)); },
                   row_major_positions(extents...));
}

} // namespace detail

/// Arrays that follow from a seed. Give each its own.
namespace random {

/// Random words. Element i is word i % 4 of Philox4x32-10 for the counter i / 4 and the key `seed`.
template <detail::integer... Is>
expr<std::uint32_t, sizeof...(Is)> bits(std::uint64_t seed, Is... extents) {
  return detail::random_array<detail::random_word<std::uint32_t>>(seed, extents...);
}

/// Values spread evenly over [0, 1), with the same bits on every device.
template <class T = float, detail::integer... Is>
expr<T, sizeof...(Is)> uniform(std::uint64_t seed, Is... extents) {
  static_assert(detail::real_float<T>, "uniform takes a floating type; for integers use bits");
  return detail::random_array<detail::uniform_at<T>>(seed, extents...);
}

/// Normally distributed values, of mean 0 and variance 1.
template <class T = float, detail::integer... Is>
expr<T, sizeof...(Is)> normal(std::uint64_t seed, Is... extents) {
  static_assert(detail::real_float<T>, "normal takes a floating type; for integers use bits");
  return detail::random_array<detail::normal_at<T>>(seed, extents...);
}

} // namespace random
} // namespace axle

#include <axle/detail/restore_macros.h>
