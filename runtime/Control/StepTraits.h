// What the steps inside a loop or a branch depend on.
#pragma once

#include "Format/Image.h"

#include <set>

namespace axle::runtime {

struct StepTraits {
  StepTraits(const format::Image &Plan, const format::Step &Outer);

  bool readsCounterOf(const format::Step &Loop) const;

  std::set<std::uint32_t> Integers; // that they read, but do not set
  bool Fetches = false, IsDecidedOnDevice = false;
  bool AreJustStages = true; // each at most once
};

} // namespace axle::runtime
