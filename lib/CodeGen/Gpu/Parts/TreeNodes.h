// Where the tiles of a scan leave totals for later ones, in a fixed order and without a chain.
//
// Tiles are the leaves of a tree of radix 32. Each publishes its total; the last of each 32 also
// publishes its group's, and so on up. A tile's prefix is the fold of its older siblings on each
// level, one digit of its index at a time. A tile waits only for older ones, and those have
// started, since tiles are numbered by ticket.
//
// Every 64-bit word of a published total carries the launch's epoch, so no fence is needed, and no
// clearing between launches.
#pragma once

#include "Arena.h"
#include "Folds.h"

namespace axlec {

/// This block's number in the order in which blocks started, or else its logical index. May hold a
/// barrier.
Int takeTile(Machine &M, Int InStartingOrder);

/// One tile's view of a tree.
class TreeNodes {
public:
  /// The slots start `FirstSlot` bytes into the arena's nodes, and lie `Spacing` bytes apart.
  TreeNodes(Machine &M, const Folds &Fold, unsigned RadixBits, Int Tile, Int Tiles, Int FirstSlot,
            Int Spacing);

  const unsigned RadixBits;
  const Int Tile, Tiles;

  /// How many older siblings the tile's ancestor on this level has.
  Int digit(Int Level) const { return (node(Level) % (1 << RadixBits)).narrow(); }
  /// On how many levels, from the bottom, this tile is the last of its group.
  Int completedLevels() const;
  /// From here up every digit is 0.
  Int levels() const;

  void publish(Int Level, const Values &Total);
  /// Waits for an older sibling's total. The oldest is number 0.
  Values await(Int Level, Int Sibling);

private:
  Int node(Int Level) const { return Tile >> (Level * RadixBits); }
  llvm::Value *slot(Int Level, Int Node);

  Machine &M;
  const Folds &Fold;
  const Int FirstSlot, Spacing;
};

} // namespace axlec
