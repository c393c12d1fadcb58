// What the skeletons offer, and the little that they know of each other.
#pragma once

#include "CodeGen/Gpu/Parts/Folds.h"
#include "CodeGen/Gpu/Variants.h"
#include "CodeGen/Sweeps.h"

namespace axlec {

#define AXLE_SKELETON(ForKind, Name) void offer##Name(Offers &Offered);
#include "Skeletons.def"

/// The part of a map with this number, for each warp. `Uniform`, if any, has values that are
/// already computed.
void emitMapPart(StageCode &Code, const Variant &Shape, Int Index, const Frame *Uniform);

/// Takes the sweeps' states past one element, whose frame gets the new ones.
Values advanceSweeps(StageCode &Code, llvm::ArrayRef<NodeId> Sweeps, Values States, Frame &F);

/// For each thread of a map that adds into vectors.
unsigned itemsOfAddingMap(const Stage &S);

/// ptxas cannot see the dynamic shared memory, which decides how many parked tiles there are. Light
/// work fits in the registers that they leave.
unsigned blocksOfParkedTiles(const Offers &Offered);

/// How many elements a thread can park of a stage along an axis, or 0 if too few.
unsigned parkedRunLength(const Offers &Offered);

/// Whether a stage along an axis only has reductions along it, in any order, and so few that a
/// thread can hold those of several lines.
inline bool onlyReducesLightly(const Stage &S) {
  return !S.KeepsOrder && !S.Bands && largestFoldGroup(S) <= 32;
}

/// Whether all its lines read one row of some operand.
inline bool sharesVector(const Stage &S) {
  return llvm::any_of(S.Operands,
                      [](const Operand &O) { return O.IsVector && O.IsSameForAllLines; });
}

inline bool hasOwnVector(const Stage &S) {
  return llvm::any_of(S.Operands, std::mem_fn(&Operand::isOwnVector));
}

inline bool addsToMemory(const Stage &S) { return llvm::any_of(S.Nodes, std::mem_fn(&Node::adds)); }

/// Whether it visits each element more than once.
inline bool sweepsAgain(const Stage &S) { return S.Phases > 1 || !effectsOf(S, true).empty(); }

/// Bounds each thread's chain of additions along a line.
inline constexpr unsigned MostSteps = 512;

} // namespace axlec
