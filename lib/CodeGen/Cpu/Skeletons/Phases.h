// What each sweep through a stage's lines does. Sweep `k` runs the scans of earlier phases again,
// and folds phase `k + 1`.
#pragma once

#include "Skeletons.h"

namespace axlec::cpu {

struct FoldGroup {
  Folds Fold;
  unsigned Depth;
  bool IsScan;
  int64_t Offset; // bytes of the groups before it
};

struct Phase {
  /// Among the groups. Scans are folded only for the totals of a line's parts.
  llvm::SmallVector<size_t> Scanned, Folded;
  NodeIds Effects, Bands;
  NodeIds Users; // all those nodes
  bool RunsOnWholeLines = false;
};

struct Phases {
  explicit Phases(const Offers &Offered);

  std::vector<FoldGroup> Groups;
  int64_t Bytes = 0;
  /// Those with work. The last has the effects, if there are any.
  std::vector<Phase> Sweeps;
  NodeIds OfLines; // the effects that follow them
};

} // namespace axlec::cpu
