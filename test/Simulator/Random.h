// The source of every arbitrary choice, so that a seed replays a run with any standard library.

#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace axle::sim {

/// SplitMix64.
class Random {
public:
  explicit Random(uint64_t Seed) : State(Seed) {}

  uint64_t next() {
    uint64_t Bits = State += 0x9e3779b97f4a7c15;
    Bits = (Bits ^ Bits >> 30) * 0xbf58476d1ce4e5b9;
    Bits = (Bits ^ Bits >> 27) * 0x94d049bb133111eb;
    return Bits ^ Bits >> 31;
  }

  uint32_t below(uint32_t Bound) { return (next() >> 32) * Bound >> 32; }
  bool oneIn(uint32_t Odds) { return below(Odds) == 0; }

  /// The position of one of the set bits of \p Mask, which must have some.
  unsigned pickBit(uint32_t Mask) {
    int Start = static_cast<int>(below(32));
    return (Start + std::countr_zero(std::rotr(Mask, Start))) % 32;
  }

  template <typename T> void shuffle(std::vector<T> &Items) {
    for (size_t Left = Items.size(); Left > 1; --Left)
      std::swap(Items[Left - 1], Items[below(Left)]);
  }

  /// Fills \p Bytes with noise in which no byte is zero.
  void poison(std::span<std::byte> Bytes) {
    auto Noise = [this] { return next() | 0x4040404040404040; };
    size_t At = 0;
    for (; At + sizeof(uint64_t) <= Bytes.size(); At += sizeof(uint64_t)) {
      uint64_t Word = Noise();
      std::memcpy(&Bytes[At], &Word, sizeof Word);
    }
    for (; At < Bytes.size(); ++At)
      Bytes[At] = static_cast<std::byte>(Noise());
  }

private:
  uint64_t State;
};

} // namespace axle::sim
