#include "Network.h"

using namespace llvm;

namespace axlec {

/// A key's item has its place in these lowest bits. A compared one has a word for it, at its end.
static constexpr unsigned PlaceBits = 16;

static Values flatten(ArrayRef<Values> All) {
  Values Flat;
  for (const Values &Each : All)
    append_range(Flat, Each);
  return Flat;
}

Network::Network(Machine &M, unsigned Items, unsigned Words, SortCode *Sort)
    : M(M), Items(Items), Sort(Sort && Sort->Orders != ordering::bits ? Sort : nullptr),
      Room(M, size(), Words), Spare(this->Sort ? Slots(M, size(), 1) : Room) {}

unsigned Network::sharedBytes(unsigned Size, const SortFacts &Facts) {
  return Slots::bytesOf(Size, Facts.words() + (Facts.Orders != ordering::bits));
}

Network::Item Network::itemAt(Int Slot, Int Place, Int Length) {
  Item Words = Room.load(Slot);
  if (Sort && Sort->compares())
    return joined(Words, {Place});
  if (Sort) {
    // A key that fills its words leaves a whole one for the place.
    const Int Key = Sort->keyOf(Sort->fromWords(Words));
    Words = Sort->KeyBits <= PlaceBits ? Values{Key << PlaceBits | Place}
                                       : joined({Place}, toWords(M, {Key}));
  }
  return either(Place < Length, Words, Item(Words.size(), M.getInt32(~0U)));
}

Int Network::isBefore(const Item &A, const Item &B, Int Length) {
  if (!Sort || !Sort->compares())
    return M.wrap(M.CreateICmpULT(asInteger(M, A), asInteger(M, B)));
  // The one that came later is first only if it is less. Padding came last, and is not compared.
  const Int IsEarlier = M.wrap(A.back()) < M.wrap(B.back());
  const Item Early = either(IsEarlier, A, B), Late = either(IsEarlier, B, A);
  return IsEarlier ^ M.wrap(M.update(M.wrap(Late.back()) < Length, {M.truth(false)}, [&] {
    return Values{Sort->isLess(Sort->fromWords(Late), Sort->fromWords(Early))};
  })[0]);
}

Network::Item Network::either(Int Condition, const Item &Then, const Item &Else) {
  Item Chosen;
  for (auto [A, B] : zip_equal(Then, Else))
    Chosen.push_back(M.CreateSelect(Condition, A, B));
  return Chosen;
}

void Network::orderPairs(std::vector<Item> &Own, unsigned Bits, Int Length) {
  for (unsigned Low : seq(Items))
    if (const unsigned High = Low ^ Bits; Low < High) {
      const Int Swaps = isBefore(Own[High], Own[Low], Length);
      const Item Least = either(Swaps, Own[High], Own[Low]);
      Own[High] = either(Swaps, std::exchange(Own[Low], Least), Own[High]);
    }
}

std::vector<Network::Item> Network::unflatten(ArrayRef<Value *> Flat) const {
  std::vector<Item> All;
  for (const size_t Words = Flat.size() / Items; !Flat.empty();)
    All.push_back(axlec::take(Flat, Words));
  return All;
}

std::vector<Network::Item> Network::itemsOf(Int Partner, const std::vector<Item> &Own) {
  auto ThroughMemory = [&] {
    std::vector<Item> Theirs(Items);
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
    return flatten(Theirs);
  };
  return unflatten(M.choose((Partner ^ M.thread()) >= WarpSize, ThroughMemory,
                            [&] { return M.shuffleFrom(flatten(Own), Partner % WarpSize); }));
}

Values Network::exchange(const Values &Flat, Int Bits, Int IsUpper, bool Mirrors, Int Length) {
  std::vector<Item> Own = unflatten(Flat), Theirs = itemsOf(M.thread() ^ Bits, Own);
  if (Mirrors)
    std::ranges::reverse(Theirs);
  for (auto [Mine, Other] : zip_equal(Own, Theirs))
    if (Mine.size() == 1)
      Mine = {M.CreateSelect(IsUpper, M.CreateBinaryIntrinsic(Intrinsic::umax, Mine[0], Other[0]),
                             M.CreateBinaryIntrinsic(Intrinsic::umin, Mine[0], Other[0]))};
    else
      Mine = either(isBefore(Other, Mine, Length) ^ IsUpper, Other, Mine);
  return flatten(Own);
}

void Network::sort(Int Span, Int Length, std::optional<Int> Leading) {
  M.barrier();
  const Int First = M.thread() * Items;
  std::vector<Item> Own;
  for (unsigned Index : seq(Items))
    Own.push_back(itemAt(First + Index, (First & (Span - 1)) + Index, Length));
  auto Merge = [&](unsigned Size) {
    for (unsigned Gap = Size / 2; Gap > 0; Gap /= 2)
      orderPairs(Own, Gap, Length);
  };
  for (unsigned Size = 2; Size <= Items; Size *= 2) {
    orderPairs(Own, Size - 1, Length);
    Merge(Size / 2);
  }

  // Of two runs that are longer than what is wanted, only the fronts are merged.
  const Int Front = Leading ? M.bitCeil(max(ceilDiv(*Leading, Items), 1)) : M.i32(M.Threads);
  // The last value is a number of threads, whose runs are merged or lie so far apart.
  auto Threads = [&](const Values &State) { return M.wrap(State.back()); };
  auto Step = [&](const Values &State, Int Bits, bool Mirrors) {
    return exchange(Values(drop_end(State)), Bits, (M.thread() & Threads(State)) != 0, Mirrors,
                    Length);
  };
  auto MergeRuns = [&](const Values &State) {
    const Int Reach = min(Threads(State), Front);
    const Values Merged = M.repeat(
        joined(Step(State, Threads(State) | (Reach - 1), true), {Reach / 2}),
        [&](const Values &S) { return Threads(S) > 0; },
        [&](const Values &S) { return joined(Step(S, Threads(S), false), {Threads(S) / 2}); });
    Own = unflatten(ArrayRef(Merged).drop_back());
    Merge(Items);
    return joined(flatten(Own), {Threads(State) * 2});
  };
  const Values Last = M.repeat(
      joined(flatten(Own), {M.i32(1)}),
      [&](const Values &State) { return Threads(State) * Items < Span; }, MergeRuns);
  Own = unflatten(ArrayRef(Last).drop_back());

  M.barrier();
  for (auto [Index, Each] : enumerate(Own))
    Spare.store(First + Index, !Sort              ? Each
                               : Sort->compares() ? Values{Each.back()}
                                                  : Values{M.wrap(Each[0]) % (1 << PlaceBits)});
  M.barrier();
}

std::pair<Values, Int> Network::take(Int Slot, Int Span) const {
  if (!Sort)
    return {Room.load(Slot), M.i32(0)};
  const Int Place = Spare.loadWord(Slot);
  return {Room.load((Slot & (M.i32(0) - Span)) + Place), Place};
}

} // namespace axlec
