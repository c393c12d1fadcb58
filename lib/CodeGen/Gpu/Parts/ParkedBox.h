// Some lines of a stage along an axis, or a stretch of them, waiting in shared memory. The block
// moves them in the order of memory, so that a thread is free to work on any of their elements.
#pragma once

#include "Parking.h"

namespace axlec {

/// Neighbouring lines in groups, one for each block.
struct LineGroups {
  /// Makes the space count groups along its fastest axis but the stage's own.
  LineGroups(IndexSpace &Space, size_t Inner, HostInt Abreast)
      : Abreast(Abreast), Neighbours(Space.neighbours()), Count(Space.group(Inner, Abreast)) {}

  /// Where the group with this number starts, at `Place` along the axis.
  llvm::SmallVector<Int, 3> corner(StageCode &Code, Int Group, Int Place) const;
  /// How many lines there are in the group whose first is at `Position` among its neighbours.
  Int linesFrom(Machine &M, Int Position) const;

  HostInt Abreast, Neighbours, Count;
};

class ParkedBox {
public:
  /// An axis of the stage, and how many places along it the box has.
  struct Side {
    size_t Axis;
    Int Valid;
  };

  /// The element at `Corner + (slow, fast)` has the slot `slow * Pitch + fast`. Threads copy in
  /// rows of `Across` along the fast side. `InQuads` says that `Pitch`, `Across` and the fast
  /// side's corner and length are multiples of 4, and that `Across` covers that side. The code for
  /// a box that lies in one piece costs some registers.
  ParkedBox(StageCode &Code, unsigned Slots, llvm::ArrayRef<Int> Corner, Side Slow, Side Fast,
            Int Pitch, HostInt Across, HostInt InQuads, bool MayBeOnePiece);

  /// Both hold a barrier.
  void copyIn();
  void copyOut();

  /// Gives the frame those of the inputs that are parked.
  void read(llvm::ArrayRef<NodeId> Inputs, Frame &F, Int Slot);
  void write(llvm::ArrayRef<NodeId> Effects, Frame &F, Int Slot);
  /// Of a parked load or store.
  llvm::Value *sharedAddress(NodeId Id, Int Slot);

private:
  struct Move {
    NodeId Id;
    Int Exists;
    llvm::Value *Shared, *Global;
    llvm::Value *Fallback; // an address that can be read even if this element does not exist
  };

  /// Whether each node's box lies in memory as it does here, and in whole chunks of 16 bytes.
  Int isOnePiece(const NodeIds &Nodes);
  /// This thread's share of those.
  void forEachChunk(const NodeIds &Nodes, ChunkMove Move);
  /// Whether the nodes' elements can move four at a time.
  Int haveQuads(const NodeIds &Nodes) const;
  void copyElementsIn(const NodeIds &Loads);
  /// Goes through this thread's share of the nodes' runs of `Width`, `Batch` of each at a time.
  void forEachBatch(const NodeIds &Nodes, unsigned Width, unsigned Batch,
                    llvm::function_ref<void(llvm::ArrayRef<Move>)> Visit);
  /// In how many bytes at a time the GPU can copy the node's elements by itself, or 0.
  unsigned asyncBytes(NodeId Id) const;

  StageCode &Code;
  Machine &M;
  const Parking Places;
  const unsigned Slots;
  const llvm::SmallVector<Int, 3> Corner;
  const Side Slow, Fast;
  const Int Pitch;
  const HostInt CopiedAcross, InQuads;
  const bool MayBeOnePiece;
  llvm::Value *Memory;
};

} // namespace axlec
