// Several reductions or scans, carried out as one. As on the GPU no operator has an identity: it
// sees only lanes that hold real data, in order unless all commute.
#pragma once

#include "Lanes.h"

namespace axlec::cpu {

class Folds {
public:
  Folds(const Stage &S, NodeIds Nodes);

  NodeIds Nodes;
  bool Commutes;

  /// Whether an operator divides, as in a running mean, and so rounds its total anew in each step.
  bool drifts() const;

  Values blank(unsigned Width) const;

  /// `At` has the operators' captures. The values are scalars if the mask is one. The result is
  /// arbitrary outside it.
  Values combine(Lanes &At, const Values &Left, const Values &Right, llvm::Value *Mask) const;
  /// `Right`, after `Left` if there is one.
  Values append(Lanes &At, Int HasLeft, const Values &Left, const Values &Right,
                llvm::Value *Mask) const;
  /// Adds each lane's element to its sum, if it has one yet. A product goes in with one rounding.
  Values accumulate(Lanes &At, Int HasSum, const Values &Sum) const;

  /// The fold of the first so many lanes.
  Values acrossLanes(Lanes &At, const Values &Wides, unsigned Width, Int Count, bool InOrder) const;
  /// For each lane of `At`, the fold up to its element.
  Values scanLanes(Lanes &At) const;

  Values laneOf(Emitter &E, const Values &Wides, Int Lane) const;
  Values widen(Emitter &E, const Values &Scalars, unsigned Width) const;

private:
  /// Whether several copies of the operators are worth compiling.
  bool isSmall() const;
  llvm::Value *addFused(Lanes &At, llvm::Value *Total, NodeId Term) const;

  const Stage *S;
};

Values blendAll(Emitter &E, llvm::Value *Mask, const Values &Then, const Values &Else);
Values shuffleAll(Emitter &E, const Values &A, const Values &B, llvm::ArrayRef<int> Picks);

} // namespace axlec::cpu
