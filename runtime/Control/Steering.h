// The parameter of the GPU kernel that sets a graph's conditions.
#pragma once

#include <cstdint>

namespace axle::runtime {

/// The kernel works out an *outcome*: the number of the first flag that is 0, or else `FlagCount`.
/// It is one less than that if the rounds are used up or a rule was broken. Then it clears the
/// flags, and sets handle `i` to bit `i` of the outcome's mask.
struct Steering {
  static constexpr int MostFlags = 16, MostHandles = 8;
  static constexpr const char *Entry = "axle_steer";

  template <typename MaskOfOutcome> void setMasks(MaskOfOutcome MaskOf) {
    for (int Outcome = -1; Outcome <= static_cast<int>(FlagCount); ++Outcome)
      Masks[Outcome + 1] = MaskOf(Outcome);
  }

  std::uint64_t Flags = 0, FlagCount = 0;
  /// Null, or the address of a count. It is set to `Start` if that is not 0, and else counted down.
  std::uint64_t Rounds = 0, Start = 0;
  /// Null, or a fault record, of which only some sites count.
  std::uint64_t Fault = 0, FirstSite = 0, Sites = 0;
  std::uint64_t HandleCount = 0, Handles[MostHandles] = {};
  std::uint8_t Masks[MostFlags + 2] = {}; // from outcome -1 on
};

} // namespace axle::runtime
