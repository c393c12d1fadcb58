// The host's walk through a kernel's steps.
#pragma once

#include "Variables.h"

namespace axle::runtime {

struct StepActions {
  std::function<void(const format::Block &)> Run;
  std::function<void(const detail::region &From, const detail::region &To)> Copy;
  /// The value of an integer of up to 8 bytes.
  std::function<std::int64_t(const detail::region &)> Read;
  /// May carry out a branch or a loop in its own way, and then says so. Otherwise the host decides
  /// each condition as it comes to it.
  std::function<bool(const format::Step &)> TakesOver{};
};

void walk(const format::Image &Plan, std::span<const format::Step> Steps, Variables &State,
          const StepActions &Do);

/// Takes all steps. Leaves the launch's arrays in their own buffers, also when it throws.
void walkOnHost(const format::Image &Plan, Variables &State, const StepActions &Do);

} // namespace axle::runtime
