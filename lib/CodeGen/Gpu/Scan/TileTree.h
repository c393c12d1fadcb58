// How a tile of a vector's scan climbs the tree: a warp for each level, and a lane for each
// sibling.
#pragma once

#include "CodeGen/Gpu/Parts/TreeNodes.h"

namespace axlec {

struct TreeShape {
  unsigned RadixBits, NodeBytes;
};

class TileTree {
public:
  /// The tree's slots lie `SlotOffset` bytes into each of the arena's nodes.
  TileTree(Machine &M, Folds &Fold, TreeShape Tree, unsigned SlotOffset, Int Tile);

  /// The fold of all older tiles, for every thread of the block; unspecified in tile 0. `Total` is
  /// the tile's own, in thread 0. Holds a barrier.
  Values prefix(const Values &Total);

  /// For one warp, with the tile's total in lane 0. There the last tile gets the fold of all.
  /// With `OrdersMemory`, all that the blocks did before their last barrier comes before that.
  Values grandTotal(const Values &Total, bool OrdersMemory);

private:
  void publish(Int Level, const Values &Total);
  /// In lane 0. There must be some.
  Values olderSiblings(Int Level);

  Machine &M;
  Folds &Fold;
  TreeNodes Nodes;
};

} // namespace axlec
