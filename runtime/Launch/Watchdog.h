// Cuts a stage into launches that each stay within the GPU's time limit.
//
// Kernels never read the grid's size, so the cuts do not show in the results. A variant's first
// slice has one block for each multiprocessor. Each slice is timed, and sizes the next.
#pragma once

#include "Cuda/Event.h"
#include "Rules/Preconditions.h"

#include <optional>

namespace axle::runtime {

/// One pass of a stage.
struct Work {
  std::uint64_t Blocks;
  double ElementsPerBlock;
  /// Of the integers that the stage's code sees, since they may bound its loops.
  std::uint64_t Fingerprint;
};

Work workOf(const format::Image &Plan, const format::Stage &Stage, Arguments Given,
            std::span<const std::int64_t> Sizes, std::uint64_t Blocks);

/// What the last timed run of a variant showed.
struct Pace {
  std::mutex Lock;
  std::uint64_t Fingerprint = 0;
  double SafeElements = 0; // in one launch; 0 if nothing is known
};

/// Needs a turn on the stream.
class Slicer {
public:
  Slicer(Stream &Queue, Pace &Known, const Work &Whole, const format::Variant &Code);

  /// How many of the \p Wanted blocks to launch now.
  std::uint64_t begin(std::uint64_t Wanted);

  /// Call after that launch. Waits for it, unless the whole stage was known to fit.
  void end(std::uint64_t Launched);

private:
  void resize(double Blocks);

  Stream &Queue;
  Pace &Known;
  const Work Whole;
  std::uint64_t Slice = 0;
  bool IsTimed = false;
  std::optional<Event> Start;
  std::uint64_t Largest = 0;    // slice so far
  double SlowestMsPerBlock = 0; // in any slice so far
};

} // namespace axle::runtime
