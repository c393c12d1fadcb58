#include "TileTree.h"

using namespace llvm;

namespace axlec {

TileTree::TileTree(Machine &M, Folds &Fold, TreeShape Tree, unsigned SlotOffset, Int Tile)
    : M(M), Fold(Fold), Nodes(M, Fold, Tree.RadixBits, Tile, M.word(format::BlocksWord),
                              M.i32(SlotOffset), M.i32(Tree.NodeBytes)) {}

void TileTree::publish(Int Level, const Values &Total) {
  M.when(M.lane() == 0, [&] { Nodes.publish(Level, Total); });
}

Values TileTree::olderSiblings(Int Level) {
  const Int Count = Nodes.digit(Level);
  const Values Own =
      M.update(M.lane() < Count, Fold.blank(), [&] { return Nodes.await(Level, M.lane()); });
  return Fold.overWarp(Own, Count, 1 << Nodes.RadixBits);
}

Values TileTree::prefix(const Values &Total) {
  Value *ByLevel = M.allocateShared(divideCeil(32, Nodes.RadixBits) * Fold.bytes());
  const Int IsFirstWarp = M.warp() == 0, Completed = Nodes.completedLevels(),
            Levels = Nodes.levels();
  M.when(IsFirstWarp, [&] { publish(M.i32(0), Total); });

  // Warp 0 climbs the levels on which it has a total to publish. The others share the rest.
  const Int Climbed = max(Completed, 1);
  M.loop(select(IsFirstWarp, M.i32(0), Climbed + M.warp() - 1),
         select(IsFirstWarp, Climbed, Levels), select(IsFirstWarp, M.i32(1), M.i32(M.warps() - 1)),
         Total, [&](Int Level, const Values &Below) {
           return M.update(Nodes.digit(Level) > 0, Below, [&] {
             const Values Older = olderSiblings(Level);
             const Int Leads = M.lane() == 0;
             M.when(Leads, [&] { Fold.store(Older, ByLevel, Level); });
             return M.update(Leads & (Level < Completed), Below, [&] {
               const Values Group = Fold.combine(Older, Below);
               publish(Level + 1, Group);
               return Group;
             });
           });
         });
  M.barrier();

  return M.loop(M.i32(0), Levels, M.i32(1), Fold.blank(), [&](Int Step, const Values &Above) {
    const Int Level = Levels - 1 - Step;
    return M.update(Nodes.digit(Level) > 0, Above,
                    [&] { return Fold.append(Step > 0, Above, Fold.load(ByLevel, Level)); });
  });
}

Values TileTree::grandTotal(const Values &Total, bool OrdersMemory) {
  const Int Completed = Nodes.completedLevels();
  if (OrdersMemory)
    M.fence();
  publish(M.i32(0), Total);
  const Int IsLast = Nodes.Tile == Nodes.Tiles - 1;
  return M.loop(M.i32(0), select(IsLast, Nodes.levels(), Completed), M.i32(1), Total,
                [&](Int Level, const Values &Below) {
                  return M.update(Nodes.digit(Level) > 0, Below, [&] {
                    const Values Group = Fold.append(M.lane() == 0, olderSiblings(Level), Below);
                    if (OrdersMemory) {
                      M.fence(); // each lane has seen one sibling's total
                      M.syncWarp();
                      M.fence();
                    }
                    M.when(Level < Completed, [&] { publish(Level + 1, Group); });
                    return Group;
                  });
                });
}

} // namespace axlec
