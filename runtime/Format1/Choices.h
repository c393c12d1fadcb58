// What the parts of the chooser share.
#pragma once

#include "Choice/Chooser.h"
#include "IndexSpace.h"

#include <algorithm>

namespace axle::format1 {

using runtime::StageCall;

inline constexpr std::uint64_t WarpSize = 32;

inline std::uint64_t divideCeil(std::uint64_t A, std::uint64_t B) { return (A + B - 1) / B; }

/// The variant of a layout, if the stage has one.
inline const Variant *variantFor(const format1::Stage &Stage, Layout Suits) {
  const auto Found = std::ranges::find(Stage.Variants, Suits, &Variant::Suits);
  return Found == Stage.Variants.end() ? nullptr : &*Found;
}

inline StageCall callOf(const format1::Stage &Stage, const Variant &Chosen) {
  return {.Variant = static_cast<std::uint32_t>(&Chosen - Stage.Variants.data())};
}

std::unique_ptr<runtime::Chooser> makeChooser(Stage Stored);

StageCall chooseAlongAxis(const format1::Stage &Stage, IndexSpace &Space, std::uint64_t Length,
                          std::span<std::uint64_t> Words);

} // namespace axle::format1
