// A walk through a kernel's steps in which the host decides everything, as it comes to it.
#pragma once

#include "Variables.h"

namespace axle::runtime {

struct StepActions {
  std::function<void(const format::Block &)> Run;
  std::function<void(const detail::region &From, const detail::region &To)> Copy;
  /// The value of an integer of up to 8 bytes.
  std::function<std::int64_t(const detail::region &)> Read;
};

/// Leaves the launch's arrays in their own buffers, also when it throws.
void walkOnHost(const format::Image &Plan, Variables &State, const StepActions &Do);

} // namespace axle::runtime
