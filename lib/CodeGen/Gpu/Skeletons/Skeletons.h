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

/// For each thread of a map that adds into vectors.
unsigned itemsOfAddingMap(const Stage &S);

/// ptxas cannot see the dynamic shared memory, which decides how many parked tiles there are. Light
/// work fits in the registers that they leave.
unsigned blocksOfParkedTiles(const Offers &Offered);

/// How many elements a thread can park of a stage along an axis, or 0 if too few.
unsigned parkedRunLength(const Offers &Offered);

/// Whether a thread can hold the accumulators of several lines: the stage has one small fold, in
/// any order, and nothing to do for each element after it.
bool foldsLinesTogether(const Stage &S);

/// Bounds each thread's chain of additions along a line.
inline constexpr unsigned MostSteps = 512;

} // namespace axlec
