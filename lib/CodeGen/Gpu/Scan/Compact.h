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

/// Gives the value of a counting scan before this thread's run.
using CountsBefore = llvm::function_ref<Int(NodeId)>;

/// All threads must call this, and before the tile's outputs take the place of its inputs.
void compactInLaneOrder(StageCode &Code, ParkedTile &Parked, unsigned Rows, Frame &Shared,
                        CountsBefore Counts);

/// Those that come after the last sweep. In it a thread parks its candidates, and keeps a mark for
/// each that is selected. The warp then visits just the rows that have marks.
class WaitingCompacts {
public:
  WaitingCompacts(StageCode &Code, ParkedTile &Parked, unsigned Items);

  /// A word of marks for each mask.
  Values unmarked() const;
  Values mark(llvm::ArrayRef<llvm::Value *> Marks, llvm::MutableArrayRef<Frame> Vector, Int Item);
  /// All threads must call this, once their warp has met.
  void finish(llvm::ArrayRef<llvm::Value *> Marks, Frame &Shared, CountsBefore Counts);

private:
  void finishMask(const NodeIds &Compacts, Int Marks, Frame &Shared, CountsBefore Counts);

  StageCode &Code;
  Machine &M;
  ParkedTile &Parked;
  const unsigned Items;
  llvm::MapVector<NodeId, NodeIds> ByMask;
};

} // namespace axlec
