// Several reductions or scans, carried out as one over a tuple of accumulators.
//
// No operator has an identity here. Which threads hold a value follows from their positions, and it
// is always the first few, so an operator only ever sees real data, in order.
#pragma once

#include "CodeGen/StageCode.h"

namespace axlec {

class Folds {
public:
  /// Evaluates the operators' captures in `Shared`.
  Folds(StageCode &Code, NodeIds Nodes, Frame &Shared);

  const NodeIds Nodes;
  bool SwapsOperands = false; // only to show that the tests notice

  /// Stands in where a thread has nothing.
  Values blank() const;
  unsigned bytes() const;
  /// Whether steps across a warp are little enough code to be unrolled.
  bool isSmall() const { return bytes() <= 8; }

  Values combine(const Values &Left, const Values &Right);
  /// `Right`, after `Left` if there is one.
  Values append(Int HasLeft, const Values &Left, const Values &Right);
  /// Pairwise, which rounds better than a chain and has more instructions in flight.
  Values overFrames(llvm::MutableArrayRef<Frame> Items);

  /// For a thread that holds several sets of accumulators, one after another in a list.
  Values blanks(size_t Sets) const;
  Values setOf(const Values &All, size_t Index) const;
  Values combineSets(const Values &Left, const Values &Right);

  /// Takes a scan past one element, whose frame gets the results. Returns the new running value.
  Values advance(Int HasRunning, const Values &Running, Frame &F);

  /// Lane 0 gets the fold of the first `Valid` lanes, of which there are at most `Most`.
  Values overWarp(Values Own, Int Valid, unsigned Most = WarpSize);
  /// Thread 0 gets the fold of what lane 0 holds in the first `Valid` warps.
  Values overWarps(const Values &Own, Int Valid);
  /// Thread 0 gets the fold of the first `Valid` threads.
  Values overBlock(const Values &Own, Int Valid);
  /// Each of the first `Valid` lanes gets the fold up to and including its own value.
  Values scanWarp(Values Own, Int Valid, unsigned Most = WarpSize);

  /// An array of accumulators, in shared or global memory.
  Values load(llvm::Value *Array, Int Index);
  void store(const Values &Own, llvm::Value *Array, Int Index);

  /// Lets the rest of the stage see these results.
  void bind(const Values &Results, Frame &F) const;

private:
  StageCode &Code;
  Machine &M;
  std::vector<Values> Captures;
};

unsigned accumulatorBytes(const Stage &S, llvm::ArrayRef<NodeId> Nodes);

/// The rest of a stage whose reductions cover all axes. `Reduce` runs only if there are elements,
/// and yields the totals followed by whether this is the one thread that has them.
void finishReductions(StageCode &Code, const NodeIds &Reductions, Emitter::Producer Reduce);

} // namespace axlec
