// What can be told about handles from the code alone, before any has been lifted.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Function.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace axlec {

using ValueSet = llvm::DenseSet<const llvm::Value *>;

/// The integers that stand for arrays, also where a phi or a select chooses among them.
ValueSet findHandles(llvm::Function &Entry);

/// The handles that may name a selection, whose length only the device knows.
ValueSet findSelections(llvm::Function &Entry);

/// What speaks for keeping a loop with a constant count as a loop.
struct Rounds {
  /// Nothing in it has to be a constant in each round.
  bool CanRepeat = true;
  /// A round needs other elements than its own of the round before, so the two cannot fuse.
  bool AreApart = false;
  /// It hands on an `expr` whose extents may change.
  bool MayReshape = false;
};

Rounds inspectRounds(const llvm::Loop &L, const ValueSet &Handles);

} // namespace axlec
