#include "TileTree.h"
#include "axle/Format/Geometry.h"

using namespace llvm;

namespace axlec {

TileTree::TileTree(Machine &M, Folds &Fold, const format::Stage &Layout, unsigned SlotOffset,
                   Int Tile)
    : M(M), Fold(Fold), RadixBits(Layout.TreeRadixBits), NodeBytes(Layout.AccumulatorBytes),
      SlotOffset(SlotOffset), Tile(Tile.wide()) {}

Int TileTree::completedLevels() {
  return M.wrap(M.CreateBinaryIntrinsic(Intrinsic::cttz, !Tile.narrow(), M.getFalse())) / RadixBits;
}

Int TileTree::levels() {
  return ceilDiv(M.i32(32) -
                     M.wrap(M.CreateBinaryIntrinsic(Intrinsic::ctlz, Tile.narrow(), M.getFalse())),
                 RadixBits);
}

Value *TileTree::slot(Int Level, Int Node) {
  // A level has one node for each complete group of the level below.
  const Values Index = M.loop(M.i32(0), Level, M.i32(1), {Node}, [&](Int Below, const Values &Sum) {
    return Values{M.wrap(Sum[0]) + (M.word(format::BlocksWord) >> (Below * RadixBits))};
  });
  return M.offset(M.pointerWord(format::ArenaWord),
                  M.wrap(Index[0]) * NodeBytes + (format::ArenaCounterBytes + SlotOffset));
}

void TileTree::publish(Int Level, const Values &Total) {
  M.when(M.lane() == 0, [&] {
    Value *Slot = slot(Level, node(Level));
    for (auto [Index, Word] : enumerate(toWords(M, Total)))
      M.storeRelaxed(M.word(format::EpochWord) << 32 | M.wrap(M.CreateFreeze(Word)),
                     M.offset(Slot, 8 * Index));
  });
}

Values TileTree::await(Value *Slot) {
  Values Words;
  M.repeat(
      {},
      [&](const Values &) {
        Int IsStale = M.truth(false);
        for (unsigned Index = 0; Index < Fold.bytes() / 4; ++Index) {
          const Int Tagged = M.loadRelaxed(M.offset(Slot, 8 * Index));
          IsStale = IsStale | ((Tagged >> 32).narrow() != M.word(format::EpochWord).narrow());
          Words.push_back(Tagged.narrow());
        }
        return IsStale;
      },
      [&](const Values &) {
        M.pause();
        return Values{};
      });
  return fromWords(M, Words, Fold.blank());
}

Values TileTree::olderSiblings(Int Level) {
  const Int Count = digit(Level);
  Value *Slot = slot(Level, node(Level) - Count + M.lane());
  const Values Own = M.update(M.lane() < Count, Fold.blank(), [&] { return await(Slot); });
  return Fold.overWarp(Own, Count, 1 << RadixBits);
}

Values TileTree::prefix(const Values &Total) {
  Value *ByLevel = M.allocateShared(divideCeil(32, RadixBits) * Fold.bytes());
  const Int IsFirstWarp = M.warp() == 0, Completed = completedLevels(), Levels = levels();
  M.when(IsFirstWarp, [&] { publish(M.i32(0), Total); });

  // Warp 0 climbs the levels on which it has a total to publish. The others share the rest.
  const Int Climbed = max(Completed, 1);
  M.loop(select(IsFirstWarp, M.i32(0), Climbed + M.warp() - 1),
         select(IsFirstWarp, Climbed, Levels), select(IsFirstWarp, M.i32(1), M.i32(M.warps() - 1)),
         Total, [&](Int Level, const Values &Below) {
           return M.update(digit(Level) > 0, Below, [&] {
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
    return M.update(digit(Level) > 0, Above,
                    [&] { return Fold.append(Step > 0, Above, Fold.load(ByLevel, Level)); });
  });
}

Values TileTree::grandTotal(const Values &Total) {
  const Int Completed = completedLevels();
  publish(M.i32(0), Total);
  const Int IsLast = Tile == M.word(format::BlocksWord) - 1;
  return M.loop(M.i32(0), select(IsLast, levels(), Completed), M.i32(1), Total,
                [&](Int Level, const Values &Below) {
                  return M.update(digit(Level) > 0, Below, [&] {
                    const Values Group = Fold.append(M.lane() == 0, olderSiblings(Level), Below);
                    M.when(Level < Completed, [&] { publish(Level + 1, Group); });
                    return Group;
                  });
                });
}

} // namespace axlec
