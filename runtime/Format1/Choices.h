// What the parts of the chooser share.
#pragma once

#include "Chooser.h"
#include "IndexSpace.h"

#include <algorithm>

namespace axle::runtime {

inline constexpr std::uint64_t WarpSize = 32;

inline std::uint64_t divideCeil(std::uint64_t A, std::uint64_t B) { return (A + B - 1) / B; }

/// The variant of a layout, if the stage has one.
inline const format::Variant *variantFor(const format::Stage &Stage, format::Layout Suits) {
  const auto Found = std::ranges::find(Stage.Variants, Suits, &format::Variant::Suits);
  return Found == Stage.Variants.end() ? nullptr : &*Found;
}

inline StageCall callOf(const format::Stage &Stage, const format::Variant &Chosen) {
  return {.Variant = static_cast<std::uint32_t>(&Chosen - Stage.Variants.data())};
}

StageCall chooseAlongAxis(const format::Stage &Stage, IndexSpace &Space, std::uint64_t Length,
                          std::span<std::uint64_t> Words);

} // namespace axle::runtime
