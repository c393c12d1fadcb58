// Accumulators that are folded across the lanes of a warp and the warps of a block.
#pragma once

#include "CodeGen/Accumulators.h"
#include "StageCode.h"

namespace axlec {

class Folds : public Accumulators {
public:
  Folds(StageCode &Code, NodeIds Nodes, Frame &Shared)
      : Accumulators(Code, std::move(Nodes), Shared), M(Code.M) {}

  /// Whether steps across a warp are little enough code to be unrolled.
  bool isSmall() const { return bytes() <= 8; }

  /// Folds `Load(First)`, `Load(First + Step)`, ... before `End` in order, with so many in flight.
  Values overLoaded(Int First, Int End, unsigned Step, unsigned InFlight,
                    llvm::function_ref<Values(Int)> Load);

  /// Lane 0 gets the fold of the first `Valid` lanes, of which there are at most `Most`.
  Values overWarp(Values Own, Int Valid, unsigned Most = WarpSize);
  /// Thread 0 gets the fold of what lane 0 holds in the first `Valid` warps.
  Values overWarps(const Values &Own, Int Valid);
  /// Thread 0 gets the fold of the first `Valid` threads.
  Values overBlock(const Values &Own, Int Valid);
  /// Each of the first `Valid` lanes gets the fold up to and including its own value.
  Values scanWarp(Values Own, Int Valid, unsigned Most = WarpSize);

private:
  Machine &M;
};

/// The rest of a stage whose reductions cover all axes. `Reduce` runs only if there are elements,
/// and yields the totals followed by whether this is the one thread that has them.
void finishReductions(StageCode &Code, const NodeIds &Reductions, Emitter::Producer Reduce);

} // namespace axlec
