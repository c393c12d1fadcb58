#include "Network.h"

using namespace llvm;

namespace axlec {

Network::Network(Machine &M, unsigned Items, unsigned Words, SortCode *Sort)
    : M(M), Items(Items), Sort(Sort), Room(M, size(), Words),
      Spare(ItemOrder::keepsPlaces(Sort) ? Slots(M, size(), 1) : Room) {}

unsigned Network::sharedBytes(unsigned Size, const SortFacts &Facts) {
  return Slots::bytesOf(Size, Facts.words() + ItemOrder::keepsPlaces(&Facts));
}

SortItems Network::itemsOf(Int Partner, const SortItems &Own) {
  auto ThroughMemory = [&] {
    SortItems Theirs(Items);
    for (size_t Word : seq(Own.front().size())) {
      M.barrier();
      for (auto [Index, Each] : enumerate(Own))
        M.CreateStore(Each[Word],
                      M.offset(Spare.addressOf(M.i32(0), 0), (M.thread() + Index * M.Threads) * 4));
      M.barrier();
      for (auto [Index, Each] : enumerate(Theirs))
        Each.push_back(M.CreateLoad(M.getInt32Ty(), M.offset(Spare.addressOf(M.i32(0), 0),
                                                             (Partner + Index * M.Threads) * 4)));
    }
    return ItemOrder::flatten(Theirs);
  };
  return ItemOrder::unflatten(
      M.choose((Partner ^ M.thread()) >= WarpSize, ThroughMemory,
               [&] { return M.shuffleFrom(ItemOrder::flatten(Own), Partner % WarpSize); }),
      Items);
}

Values Network::exchange(ItemOrder &Order, const Values &Flat, Int Bits, Int IsUpper,
                         bool Mirrors) {
  SortItems Own = ItemOrder::unflatten(Flat, Items), Theirs = itemsOf(M.thread() ^ Bits, Own);
  if (Mirrors)
    std::ranges::reverse(Theirs);
  for (auto [Mine, Other] : zip_equal(Own, Theirs))
    Mine = Order.firstOf(Mine, Other, IsUpper);
  return ItemOrder::flatten(Own);
}

void Network::sort(Int Span, Int Length, std::optional<Int> Leading) {
  M.barrier();
  const Int First = M.thread() * Items;
  ItemOrder Order(M, Sort, Length);
  SortItems Own;
  for (unsigned Index : seq(Items))
    Own.push_back(Order.itemOf(Room.load(First + Index), (First & (Span - 1)) + Index));
  Order.sort(Own);

  // Of two runs that are longer than what is wanted, only the fronts are merged.
  const Int Front = Leading ? M.bitCeil(max(ceilDiv(*Leading, Items), 1)) : M.i32(M.Threads);
  // The last value is a number of threads, whose runs are merged or lie so far apart.
  auto Threads = [&](const Values &State) { return M.wrap(State.back()); };
  auto Step = [&](const Values &State, Int Bits, bool Mirrors) {
    return exchange(Order, Values(drop_end(State)), Bits, (M.thread() & Threads(State)) != 0,
                    Mirrors);
  };
  auto MergeRuns = [&](const Values &State) {
    const Int Reach = min(Threads(State), Front);
    const Values Merged = M.repeat(
        joined(Step(State, Threads(State) | (Reach - 1), true), {Reach / 2}),
        [&](const Values &S) { return Threads(S) > 0; },
        [&](const Values &S) { return joined(Step(S, Threads(S), false), {Threads(S) / 2}); });
    Own = ItemOrder::unflatten(ArrayRef(Merged).drop_back(), Items);
    Order.merge(Own);
    return joined(ItemOrder::flatten(Own), {Threads(State) * 2});
  };
  const Values Last = M.repeat(
      joined(ItemOrder::flatten(Own), {M.i32(1)}),
      [&](const Values &State) { return Threads(State) * Items < Span; }, MergeRuns);
  Own = ItemOrder::unflatten(ArrayRef(Last).drop_back(), Items);

  M.barrier();
  for (auto [Index, Each] : enumerate(Own))
    Spare.store(First + Index, Order.keepsPlaces() ? Values{Order.placeOf(Each)} : Each);
  M.barrier();
}

std::pair<Values, Int> Network::take(Int Slot, Int Span) const {
  if (!ItemOrder::keepsPlaces(Sort))
    return {Room.load(Slot), M.i32(0)};
  const Int Place = Spare.loadWord(Slot);
  return {Room.load((Slot & (M.i32(0) - Span)) + Place), Place};
}

} // namespace axlec
