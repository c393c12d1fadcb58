// Checks one contender on one problem, then times it.
#pragma once

#include "../problems/Problem.h"
#include "Timer.h"

#include <cstdint>

struct entrant {
  std::string name;
  std::function<void(const operands &)> run;

  bool is_axle() const { return name == "Axle"; }
};

struct measurement {
  /// Why the contender failed, or empty.
  std::string failure;
  std::optional<timing> time;
  /// For the cost of a launch: the time of the driver's own.
  std::optional<timing> bare_time;
  index_t bytes_moved = 0, input_bytes = 0;
  /// The device memory that Axle took beyond the arguments.
  std::optional<std::uint64_t> extra_bytes;
};

/// With no `device` it is on the CPU. Throws if the contender fails or is wrong.
measurement measure(const entrant &who, problem &task, const gpu *device, bool timed);
