// How the tiles of a scan learn what came before them, in a fixed order and without a chain.
//
// Tiles are the leaves of a tree of radix 32. Each publishes its total; the last of each 32 also
// publishes its group's, and so on up. A tile's prefix is the fold of its older siblings on each
// level, one digit of its index at a time. A tile waits only for older ones, and those have
// started, since tiles are numbered by ticket.
//
// Every 64-bit word of a published total carries the launch's epoch, so no fence is needed, and no
// clearing between launches.
#pragma once

#include "Folds.h"

namespace axlec {

class TileTree {
public:
  /// The tree's slots lie `SlotOffset` bytes into each of the arena's nodes.
  TileTree(Machine &M, Folds &Fold, const format::Stage &Layout, unsigned SlotOffset, Int Tile);

  /// The fold of all older tiles, for every thread of the block; unspecified in tile 0. `Total` is
  /// the tile's own, in thread 0. Holds a barrier.
  Values prefix(const Values &Total);

  /// For one warp, with the tile's total in lane 0. There the last tile gets the fold of all.
  Values grandTotal(const Values &Total);

private:
  Int node(Int Level) { return Tile >> (Level * RadixBits); }
  Int digit(Int Level) { return (node(Level) % (1 << RadixBits)).narrow(); }
  /// On how many levels, from the bottom, this tile is the last of its group.
  Int completedLevels();
  Int levels();

  llvm::Value *slot(Int Level, Int Node);
  void publish(Int Level, const Values &Total);
  Values await(llvm::Value *Slot);
  /// In lane 0. There must be some.
  Values olderSiblings(Int Level);

  Machine &M;
  Folds &Fold;
  const unsigned RadixBits, NodeBytes, SlotOffset;
  const Int Tile;
};

} // namespace axlec
