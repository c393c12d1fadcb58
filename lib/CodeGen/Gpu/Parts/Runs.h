// The threads that share a parked line, each with one run of it. They may lie in any warps.
#pragma once

#include "Folds.h"

namespace axlec {

class Runs {
public:
  /// This thread has run number `Own`, and the thread `Spacing` further on has the next. Sets aside
  /// shared memory for accumulators of up to `Bytes`.
  Runs(Machine &M, Int HasLine, Int Own, Int Spacing, unsigned Bytes);

  /// The fold of what the line's first `Valid` threads hold. The whole block must call this.
  Values total(Folds &Fold, const Values &Mine, Int Valid);
  /// After `total`: the fold of the runs before this thread's, if there are any.
  Values before(Folds &Fold);

private:
  Machine &M;
  const Int HasLine, Own, Spacing;
  llvm::Value *Exchange;
};

} // namespace axlec
