// What each sweep of a stage along an axis computes, and what it hands on to the next in registers.
#pragma once

#include "Nodes.h"

namespace axlec {

/// For each phase, its reductions and then its scans, where it has any.
std::vector<NodeIds> foldGroups(const Stage &S);

/// The bytes of its accumulators.
unsigned largestFoldGroup(const Stage &S);

/// What a part of a line leaves of all groups, each aligned to 16.
unsigned bytesOfPartials(const Stage &S);

/// Sweep `k` runs the scans of earlier phases again. It then folds phase `k + 1`, or if it is the
/// last, stores.
struct Sweep {
  NodeIds Consumers, Inputs;
  /// False if it only finds the totals of a scan's parts, which a whole line does without.
  bool RunsOnWholeLines = false;
  /// Element values that an earlier sweep had, and those that a later one wants.
  NodeIds Given, Kept;
};

/// The sweep that also folds across the lines of a band: the first, if no other need follow it.
unsigned sweepOfBands(const Stage &S);

std::vector<Sweep> planSweeps(const Stage &S, bool HandsOn);

/// The loads of single elements that it takes to compute `Wanted`, when `Given` are at hand.
NodeIds loadsFor(const Stage &S, llvm::ArrayRef<NodeId> Wanted, llvm::ArrayRef<NodeId> Given);

} // namespace axlec
