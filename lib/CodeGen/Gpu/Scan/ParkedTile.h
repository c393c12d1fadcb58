// A tile of a scan, waiting in shared memory for its prefix.
//
// A warp moves its part to and from global memory in coalesced order, while each thread works on a
// run of neighbouring elements, so that one warp scan serves the whole part. The parking also keeps
// more bytes in flight than registers could.
#pragma once

#include "CodeGen/Gpu/Parts/Parking.h"

namespace axlec {

class ParkedTile {
public:
  /// The tile starts at element `First`, and `Valid` of its elements exist.
  ParkedTile(StageCode &Code, unsigned Items, Int First, Int Valid);

  void copyIn(HostInt PrefetchBytes);
  void copyOut();

  static constexpr unsigned VectorWidth = 4;
  /// Whether this thread may read its run in vectors of that width.
  Int readsVectors();
  /// `Width` elements from `Item` on in this thread's run.
  Frames read(llvm::ArrayRef<NodeId> Inputs, const Frame &Shared, Int Item, unsigned Width);
  /// This lane's element of a row of neighbours in the warp's part, and whether it exists.
  Frame readAcross(llvm::ArrayRef<NodeId> Inputs, const Frame &Shared, Int Row);
  Int existsAcross(Int Row) { return across(Row) < Valid; }
  Int isWarpWhole() { return WarpStart + WarpSize * Items <= Valid; }
  void write(llvm::ArrayRef<NodeId> Effects, llvm::MutableArrayRef<Frame> Vector, Int Item);

  /// The Compacts that `write` leaves to be done, and an element of the warp's part for one.
  NodeIds waitingCompacts() const { return NodeIds(llvm::make_first_range(Places.Holders)); }
  llvm::Value *candidate(NodeId Compact, Int InPart);

private:
  /// A gather, as of `roll`, that reads a parked array a few places away. From global memory each
  /// lane would take a sector of its own.
  struct Shifted {
    NodeId Id, Parked;
    int Shift;
    Values AtEdge{}; // in the vector that reaches out of the warp's part
  };

  void findShifted();
  bool reachesOut(const Shifted &Read, int Lane) const {
    return unsigned(Lane + Read.Shift) >= VectorWidth;
  }
  Int edgeItem(const Shifted &Read) { return M.i32(Read.Shift < 0 ? 0 : Items - VectorWidth); }
  Int isEdgeLane(const Shifted &Read) { return M.lane() == (Read.Shift < 0 ? 0 : WarpSize - 1); }
  void readShifted(const Shifted &Read, Int Item, Frames &Vector);

  /// `Byte` counts from the start of the node's array.
  llvm::Value *sharedAddress(NodeId Id, Int Byte);
  Values loadShared(NodeId Id, Int Element, unsigned Width);
  void storeShared(NodeId Id, Int Element, const Values &Elements);

  Int isWarpDense();
  /// Tiles wait for each other, and load nothing meanwhile. This keeps the memory busy with a later
  /// tile, which then finds its elements in the cache, and is soon able to publish their total.
  void prefetch(HostInt AheadBytes);
  /// This lane's chunks of the warp's part.
  void forEachChunk(NodeId Id, ChunkMove Move);
  Frame frameOf(Int Element) { return {nullptr, positionOf(First + Element)}; }
  llvm::SmallVector<Int, 3> positionOf(Int Index) {
    return Code.unravel(Index, Code.S.Extents.size());
  }
  Int across(Int Row) { return WarpStart + Row * WarpSize + M.lane(); }

  StageCode &Code;
  Machine &M;
  const Parking Places;
  const unsigned Items;
  const Int First, Valid, WarpStart;
  llvm::Value *Memory;
  llvm::SmallVector<Shifted, 2> Neighbours;
};

} // namespace axlec
