#include "TreeNodes.h"

using namespace llvm;

namespace axlec {

Int takeTile(Machine &M, Int InStartingOrder) {
  Value *Ticket = M.allocateShared(4);
  return M.wrap(M.update(InStartingOrder, {M.block().narrow()}, [&] {
    M.when(M.thread() == 0, [&] {
      M.CreateStore(M.takeTicket(M.pointerWord(format::ArenaWord), M.word(format::BlocksWord)),
                    Ticket);
    });
    M.barrier();
    return Values{M.CreateLoad(M.getInt32Ty(), Ticket)};
  })[0]);
}

TreeNodes::TreeNodes(Machine &M, const Folds &Fold, unsigned RadixBits, Int Tile, Int Tiles,
                     Int FirstSlot, Int Spacing)
    : RadixBits(RadixBits), Tile(Tile.wide()), Tiles(Tiles.wide()), M(M), Fold(Fold),
      FirstSlot(FirstSlot.wide()), Spacing(Spacing) {}

Int TreeNodes::completedLevels() const {
  return M.wrap(M.CreateBinaryIntrinsic(Intrinsic::cttz, !Tile.narrow(), M.getFalse())) / RadixBits;
}

Int TreeNodes::levels() const {
  const Int Zeros = M.wrap(M.CreateBinaryIntrinsic(Intrinsic::ctlz, Tile.narrow(), M.getFalse()));
  return ceilDiv(M.i32(32) - Zeros, RadixBits);
}

Value *TreeNodes::slot(Int Level, Int Node) {
  // A level has one node for each complete group of the level below.
  const Values Index = M.loop(M.i32(0), Level, M.i32(1), {Node}, [&](Int Below, const Values &Sum) {
    return Values{M.wrap(Sum[0]) + (Tiles >> (Below * RadixBits))};
  });
  return M.offset(M.pointerWord(format::ArenaWord),
                  M.wrap(Index[0]) * Spacing + FirstSlot + ArenaCounterBytes);
}

void TreeNodes::publish(Int Level, const Values &Total) {
  Value *Slot = slot(Level, node(Level));
  for (auto [Index, Word] : enumerate(toWords(M, Total)))
    M.storeRelaxed(M.word(format::EpochWord) << 32 | M.wrap(M.CreateFreeze(Word)),
                   M.offset(Slot, 8 * Index));
}

Values TreeNodes::await(Int Level, Int Sibling) {
  Value *Slot = slot(Level, node(Level) - digit(Level) + Sibling);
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

} // namespace axlec
