// Which of a stage's loads and stores go through shared memory, and where they lie there.
#pragma once

#include "StageCode.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace axlec {

/// An output takes over the place of an input of its size. Those that do not fit, or need
/// divisions, go straight to global memory. So do all, if every line reads the same elements, which
/// the cache then holds.
struct Parking {
  /// With `Widens` an output also takes the place of a smaller input, which gets its size.
  explicit Parking(const Stage &S, bool Widens = false);

  /// Where the node's array starts: this many bytes for each element of the tile.
  unsigned start(NodeId Id) const {
    return (Loads.contains(Id) ? Loads : Stores.contains(Id) ? Stores : Candidates).lookup(Id);
  }

  llvm::MapVector<NodeId, unsigned> Loads, Stores;
  /// A Compact that waits for a scan's results finds all its candidates parked under some node: the
  /// load that they are, or else itself.
  llvm::MapVector<NodeId, NodeId> Holders;
  llvm::MapVector<NodeId, unsigned> Candidates;
  llvm::DenseMap<NodeId, unsigned> Widened; // the room for each element of such inputs
  unsigned BytesPerElement = 0;

private:
  /// By their bytes, the loads whose places may be taken over.
  using FreeLoads = std::multimap<unsigned, NodeId>;

  std::optional<unsigned> takePlace(unsigned Bytes, FreeLoads &Free);
  void parkCandidates(const Stage &S, FreeLoads Free);
};

/// Whether this is a Compact, and it or another by its mask selects among a scan's results.
bool waitsForScan(const Stage &S, const Node &N);

/// What is dense moves in chunks, whatever its elements. Those on the way in must be awaited.
inline constexpr unsigned ChunkBytes = 16;
using ChunkMove = void (*)(Machine &M, llvm::Value *Shared, llvm::Value *Global);
void parkChunk(Machine &M, llvm::Value *Shared, llvm::Value *Global);
void unparkChunk(Machine &M, llvm::Value *Shared, llvm::Value *Global);

} // namespace axlec
