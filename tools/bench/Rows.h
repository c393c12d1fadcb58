// What the harness measures, and the bars.
#pragma once

#include "problems/Problem.h"

#include <functional>
#include <string>

struct row {
  std::string name;
  /// "baseline", "workloads", "sorting", "slices", "elements", "costs" or "cpu-vectors".
  std::string group;
  /// Selects the contenders.
  std::string operation;
  /// Empty for the costs of a launch and of a loop, which are not problems to solve.
  std::function<problem()> make;
  /// For workloads, sorting and costs, the most microseconds on an H100 80GB HBM3. For slices
  /// and elements, the least percent of a copy's bandwidth. For a transfer, the most of the
  /// driver's time.
  double bar = 0;
  /// The fastest peer's time when a workload's bar was set. Other cards keep the ratio of the two.
  double peer_time = 0;
  /// Of the square grid that a loop works on.
  int side = 0;
};

/// `cpu` has only the workloads and the cost of a launch, whose names then start with "cpu/".
enum class scale { full, cpu, small };

std::vector<row> all_rows(scale size);
