// Sorts the lines that a block holds, by a bitonic network: in registers, by shuffles, and between
// warps through shared memory.
#pragma once

#include "Items.h"

namespace axlec {

class Network {
public:
  /// Without a sort, the elements are unsigned integers of so many words, lowest first.
  Network(Machine &M, unsigned Items, unsigned Words, SortCode *Sort);
  static unsigned sharedBytes(unsigned Size, const SortFacts &Facts);

  unsigned size() const { return M.Threads * Items; }
  void put(Int Slot, const Values &Element) const { Room.store(Slot, Element); }
  Values at(Int Slot) const { return Room.load(Slot); }
  /// Makes `take` give the element at `From` for this slot, as `sort` does.
  void order(Int Slot, Int From) const { Spare.store(Slot, {From}); }
  /// The room as plain words, while it holds no elements.
  llvm::Value *word(Int Index) const { return M.offset(Room.addressOf(M.i32(0), 0), Index * 4); }

  /// Each `Span` slots, which are a power of two from `Items` on, start with a line of `Length`.
  /// With `Leading`, only so many of each line come out in order.
  void sort(Int Span, Int Length, std::optional<Int> Leading = {});

  /// The element that belongs in a slot, and its old place in its line.
  std::pair<Values, Int> take(Int Slot, Int Span) const;

private:
  SortItems itemsOf(Int Partner, const SortItems &Own);
  Values exchange(ItemOrder &Order, const Values &Flat, Int Bits, Int IsUpper, bool Mirrors);

  Machine &M;
  const unsigned Items;
  SortCode *const Sort;
  const Slots Room;
  /// For exchanges, and then the places. The room serves if its elements are all in the items.
  const Slots Spare;
};

} // namespace axlec
