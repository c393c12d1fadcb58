// Writes the selected elements of a parked tile. A warp goes through its part row by row, and a
// ballot gives each lane its place, so neighbouring lanes store to neighbouring addresses.
#pragma once

#include "ParkedTile.h"

namespace axlec {

/// The effects for each element that `compactInLaneOrder` leaves out. A Compact of a scan's results
/// is among them, since only the thread that sweeps a run has those, and so are the others by its
/// mask.
NodeIds effectsInThreadOrder(const Stage &S);

/// The scan that counts the same mask as this reduction, if there is one.
std::optional<NodeId> scanOfSameCount(const Stage &S, NodeId Reduction);

/// Whether each of the reductions has such a scan, whose last value may take its place.
bool scansCountFor(const Stage &S, const NodeIds &Reductions);

/// `CountBefore` gives the value of a counting scan before this thread's run. All threads must call
/// this, and before the tile's outputs take the place of its inputs.
void compactInLaneOrder(StageCode &Code, ParkedTile &Parked, unsigned Rows, Frame &Shared,
                        llvm::function_ref<Int(NodeId)> CountBefore);

} // namespace axlec
