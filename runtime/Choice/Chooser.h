// Picks a stage's variant and grid from the actual sizes and addresses.
#pragma once

#include "Format/Image.h"

#include <memory>
#include <span>

namespace axle::runtime {

/// All that a choice may depend on.
struct LaunchFacts {
  std::span<const std::int64_t> Sizes;      // the values of the kernel's program
  std::span<const std::uint64_t> Addresses; // by buffer
  std::uint64_t CacheBytes, SharedBytes = 0, ClusterBlocks = 1, Target = 0, Arch = 0;
};

/// The values of a variant's sizes of these names.
struct StageCall {
  std::uint32_t Variant = 0;
  std::uint64_t Blocks = 0;
  std::uint64_t Passes = 1;
  std::uint64_t IdleInLastPass = 0;
  std::uint64_t ScratchBytes = 0;
  std::uint64_t ArenaBytes = 0;
  std::uint32_t MoreSharedBytes = 0;
  std::uint32_t ClusterBlocks = 1;
  std::uint64_t ThreadBytes = 0;
  std::int64_t Turn = 0;
};

class Chooser {
public:
  virtual ~Chooser() = default;

  /// Fills in `BlocksWord`, and the addresses, sizes and geometry in `Words`. Any thread may call.
  StageCall choose(const format::Stage &Stage, const LaunchFacts &Facts,
                   std::span<std::uint64_t> Words);

private:
  /// The stage's addresses and sizes are already in `Words`.
  virtual StageCall chooseVariant(const format::Stage &Stage, const LaunchFacts &Facts,
                                  std::span<std::uint64_t> Words) = 0;
};

/// An image, with what makes the choices for each of its stages.
struct Runnable {
  format::Image Plan;
  std::vector<std::unique_ptr<Chooser>> Choosers;
};

} // namespace axle::runtime
