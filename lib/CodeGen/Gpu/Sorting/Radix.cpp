// A stable sort by digits, lowest first. One pass counts all digits. Then each digit that varies
// takes one read and one write: a block ranks its tile, learns from the tiles before it where each
// bin goes on, and writes the bins' runs.
#include "Buffers.h"
#include "CodeGen/Gpu/Parts/TreeNodes.h"
#include "CodeGen/Gpu/Skeletons/Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

enum Pass : uint8_t { ClearingPass, CountingPass, FirstDigitPass };

/// A tile's word for a bin has its count, or if this bit is set where its run ends. Above it is the
/// pass that wrote it.
constexpr unsigned EndBit = 56;

struct RadixPlan {
  SortBuffers Buffers;
  unsigned PlaceBytes, Words, DigitBits, Digits, Copies, Reach, TilesAhead;
  HostInt Tiles, CountedTogether; // of a line

  unsigned bins() const { return 1 << DigitBits; }
  /// A line's: a bit for each digit that varies, and the counts of all bins.
  unsigned headBytes() const { return 8 + 8 * Digits * bins(); }
  HostInt lineBytes() const { return headBytes() + Tiles * (8 * bins()); }
};

class RadixSkeleton {
public:
  RadixSkeleton(StageCode &Code, const Variant &Shape, const RadixPlan &Plan)
      : Code(Code), M(Code.M), Plan(Plan), Sort(Code, Plan.Copies), Items(Shape.Items),
        Size(M.Threads * Items), Bins(Plan.bins()), Pass(M.word(format::PassWord).narrow()),
        Room(M, std::max(Size, Plan.Digits * Bins / Plan.Words + 1), Plan.Words,
             /*IsPadded=*/false),
        Number(tileInOrder()), Line(Code.divide(Number, Plan.Tiles)),
        Tile(Number - Line * M.fromHost(Plan.Tiles)),
        Head(M.offset(M.pointerWord(format::ScratchWord), Line * M.fromHost(Plan.lineBytes()))) {}

  void emit() {
    M.when(Pass == ClearingPass, [&] { clear(); });
    M.when(Pass == CountingPass, [&] { count(); });
    M.when(Pass >= FirstDigitPass, [&] {
      // The first pass must not write over its input, and the last needs to be one.
      Int Sorted = max(M.wrap(M.CreateLoad(M.getInt32Ty(), Head)), 0);
      Sorted = Sorted | select((Sorted == 0), M.i32(1), M.i32(0));
      Sorted = select(sortsInPlace(Code) & (M.countBits(Sorted) % 2 != 0), Sorted | (Sorted + 1),
                      Sorted);
      const Int Digit = Pass - FirstDigitPass;
      M.when((Sorted >> Digit) % 2 != 0, [&] {
        sortBy(min(Digit, Plan.Digits - 1), (Sorted & ((M.i32(1) << Digit) - 1)) == 0,
               M.countBits(Sorted >> Digit) - 1);
      });
    });
  }

private:
  /// A block must not wait for one that has yet to start.
  Int tileInOrder() { return takeTile(M, Pass >= FirstDigitPass).wide(); }

  Value *statusOf(Int Which) {
    return M.offset(Head, (Which * Bins + M.thread()) * 8 + Plan.headBytes());
  }
  Int digitOf(Value *Element, Int Digit) {
    const Int Key = Sort.keyOf(Element);
    return (Key >> Digit * Plan.DigitBits).narrow() % Bins;
  }
  void forEachBin(function_ref<void(Int)> Visit) {
    M.forEach(M.thread(), M.i32(Plan.Digits * Bins), M.i32(M.Threads), Visit);
  }

  void clear() {
    M.when(M.thread() < Bins, [&] { M.CreateStore(M.i64(0), statusOf(Tile)); });
    M.when(Tile == 0, [&] {
      M.when(M.thread() == 0, [&] { M.CreateStore(M.i64(0), Head); });
      forEachBin([&](Int Bin) { M.CreateStore(M.i64(0), M.offset(Head, Bin * 8 + 8)); });
    });
  }

  void count() {
    const Int Together = M.fromHost(Plan.CountedTogether), Start = Tile * Size;
    M.when((Tile & (Together - 1)) == 0, [&] {
      const Int Length = min(Code.length() - Start, Together * Size).narrow();
      forEachBin([&](Int Bin) { Room.store(Bin, {M.i32(0)}); });
      M.barrier();
      Sort.forEachElement({Line, Start}, Length, [&](Int, Value *Element) {
        for (unsigned Digit : seq(Plan.Digits))
          M.addAtomically(M.i32(1),
                          Room.addressOf(digitOf(Element, M.i32(Digit)) + Digit * Bins, 0));
      });
      Value *Sample = Sort.elementsAt(SortCode::Spot{Line, M.i64(0)}).front();
      M.barrier();
      forEachBin([&](Int Bin) {
        const Int Count = Room.loadWord(Bin), Digit = Bin / Bins;
        M.when(Count != 0, [&] { M.addAtomically(Count.wide(), M.offset(Head, Bin * 8 + 8)); });
        const Int Differing = M.ballot((Count != 0) & (Bin % Bins != digitOf(Sample, Digit)));
        M.when((Differing != 0) & (M.lane() == 0),
               [&] { M.setAtomically(M.i32(1) << Digit, Head); });
      });
    });
  }

  /// A warp has a run of the tile, of which its lanes take turns.
  Int slotOf(unsigned Item) { return M.warp() * (Items * WarpSize) + M.lane() + Item * WarpSize; }

  std::vector<Values> loadTile(Int IsFirst, const SortBuffers::Line &From, Int Length) {
    const Int Start = Tile * Size;
    auto Each = [&](function_ref<Values(unsigned)> Load) {
      Values Flat;
      for (unsigned Item : seq(Items))
        append_range(Flat, Load(Item));
      return Flat;
    };
    auto Directly = [&] {
      const Int Own = Start + slotOf(0), Ahead = Start + Plan.TilesAhead * Size;
      Values Flat = Each([&](unsigned Item) { return From.load(Own + Item * WarpSize); });
      M.when(Ahead + Size <= Code.length(), [&] { From.prefetch(Ahead, Size); });
      return Flat;
    };
    auto ThroughRoom = [&] {
      M.when(IsFirst, [&] {
        Sort.forEachElement({Line, Start}, Length, [&](Int Slot, Value *Element) {
          Values Words = toWords(M, {Element, Start + Slot});
          Words.truncate(Plan.Words);
          Room.store(Slot, Words);
        });
      });
      M.forEach(M.thread(), select(IsFirst, M.i32(0), Length), M.i32(M.Threads),
                [&](Int Slot) { Room.store(Slot, From.load(Start + Slot)); });
      M.barrier();
      return Each([&](unsigned Item) { return Room.load(slotOf(Item)); });
    };
    const Values Flat = M.choose(IsFirst | (Length < Size), ThroughRoom, Directly);
    std::vector<Values> All;
    for (ArrayRef<Value *> Rest = Flat; !Rest.empty();)
      All.push_back(take(Rest, Plan.Words));
    return All;
  }

  Value *counterOf(Value *Counters, Int Warp, Int Bin) {
    return M.offset(Counters, (Warp * Bins + Bin) * 2);
  }
  Int loadCounter(Value *Address) {
    return M.wrap(M.CreateZExt(M.CreateLoad(M.getInt16Ty(), Address), M.getInt32Ty()));
  }
  void storeCounter(Int Count, Value *Address) {
    M.CreateStore(M.CreateTrunc(Count, M.getInt16Ty()), Address);
  }

  /// The lanes that have the same bin. Each lane finds those whose half of the digit is the low
  /// bits of its own number, which takes one instruction for each bit, and then asks for its two
  /// halves.
  Int peersOf(Int Bin) {
    constexpr unsigned HalfBits = 4;
    Int Peers = M.i32(-1);
    for (unsigned First = 0; First < Plan.DigitBits; First += HalfBits) {
      Int Matching = M.i32(-1);
      for (unsigned Bit : seq(std::min(HalfBits, Plan.DigitBits - First)))
        Matching = Matching &
                   (M.ballot((Bin & 1 << (First + Bit)) == 0) ^ (M.i32(0) - (M.lane() >> Bit) % 2));
      Peers = Peers & M.wrap(M.shuffleFrom({Matching}, (Bin >> First) % WarpSize)[0]);
    }
    return Peers;
  }

  /// How many of the warp's items come before this one in its bin.
  Int rankInWarp(Value *Counters, Int Bin) {
    const Int Peers = peersOf(Bin);
    Value *Counter = counterOf(Counters, M.warp(), Bin);
    const Int Rank = loadCounter(Counter) + M.countBits(Peers & ((M.i32(1) << M.lane()) - 1));
    M.syncWarp();
    M.when((Peers >> M.lane()) == 1, [&] { storeCounter(Rank + 1, Counter); });
    M.syncWarp();
    return Rank;
  }

  void publish(Int Number, bool IsEnd) {
    M.storeRelaxed((Pass * 2 + IsEnd).wide() << EndBit | Number, statusOf(Tile));
  }

  /// Where the run of this thread's bin starts. It asks several tiles at once, since they start
  /// faster than one answer comes.
  Int lookBack() {
    const Values Found = M.repeat(
        {M.i64(0), Tile - 1, M.truth(true)}, [&](const Values &State) { return M.wrap(State[2]); },
        [&](const Values &State) {
          Int Sum = M.wrap(State[0]), Next = M.wrap(State[1]), IsOpen = M.truth(true),
              GoesOn = IsOpen;
          SmallVector<Int> Answers;
          for (unsigned Back : seq(Plan.Reach))
            Answers.push_back(M.loadRelaxed(statusOf(max(Next - Back, 0))));
          for (const Int &Answer : Answers) {
            const Int Mark = (Answer >> EndBit).narrow(), Counts = GoesOn & (Mark / 2 == Pass);
            Sum = Sum + select(Counts, Answer % (int64_t{1} << EndBit), M.i64(0));
            Next = Next - Counts;
            IsOpen = IsOpen & !(Counts & (Mark % 2 != 0));
            GoesOn = Counts & IsOpen;
          }
          M.when(Next == M.wrap(State[1]), [&] { M.pause(); });
          return Values{Sum, Next, IsOpen};
        });
    return M.wrap(Found[0]);
  }

  /// With `Later` passes to come. The last reads the first buffer.
  void sortBy(Int Digit, Int IsFirst, Int Later) {
    Value *Counters = M.allocateShared(2 * M.warps() * Bins), *Starts = M.allocateShared(8 * Bins);
    Value *Scratch = M.offset(M.pointerWord(format::ScratchWord),
                              M.fromHost(Plan.lineBytes() * Code.Space.count()));
    const Int Length = clampedCount(Code.length() - Tile * Size, Size), HasBin = M.thread() < Bins;
    const std::vector<Values> Own =
        loadTile(IsFirst, Plan.Buffers.line(Sort, Scratch, Line, Later % 2 != 0), Length);
    for (unsigned First = 0; First < Bins; First += 2 * WarpSize)
      M.CreateStore(M.i32(0), counterOf(Counters, M.warp(), M.lane() * 2 + First));
    M.syncWarp();

    // What lies past the end goes to the end of the last bin.
    auto BinOf = [&](unsigned Item) {
      return select(Length - slotOf(0) > Item * WarpSize, digitOf(Sort.fromWords(Own[Item]), Digit),
                    M.i32(Bins - 1));
    };
    SmallVector<Int> Ranks;
    for (unsigned Item : seq(Items))
      Ranks.push_back(rankInWarp(Counters, BinOf(Item)));
    M.barrier();

    const Int Count = M.wrap(M.update(HasBin, {M.i32(0)}, [&] {
      Int Sum = select(M.thread() == Bins - 1, Length - Size, M.i32(0));
      for (unsigned Warp : seq(M.warps()))
        Sum = Sum + loadCounter(counterOf(Counters, M.i32(Warp), M.thread()));
      M.when(Tile > 0, [&] { publish(Sum, false); });
      return Values{Sum};
    })[0]);
    const Int InTile = sumBefore(M, Count);
    M.when(HasBin, [&] {
      Int Next = InTile;
      for (unsigned Warp : seq(M.warps())) {
        Value *Counter = counterOf(Counters, M.i32(Warp), M.thread());
        storeCounter(std::exchange(Next, Next + loadCounter(Counter)), Counter);
      }
    });
    M.barrier();
    for (unsigned Item : seq(Items))
      Room.store(loadCounter(counterOf(Counters, M.warp(), BinOf(Item))) + Ranks[Item], Own[Item]);

    const Int OfLine = M.wrap(M.update(Tile == 0, {M.i64(0)}, [&] {
      Value *Total = M.offset(Head, (Digit * Bins + M.thread() % Bins) * 8 + 8);
      return Values{sumBefore(M, M.wrap(M.CreateLoad(M.getInt64Ty(), Total)))};
    })[0]);
    M.when(HasBin, [&] {
      const Int Start = M.wrap(M.update(Tile > 0, {OfLine}, [&] { return Values{lookBack()}; })[0]);
      publish(Start + Count, true);
      M.CreateStore(Start - InTile, M.offset(Starts, M.thread() * 8));
    });
    M.barrier();
    writeRuns(Digit, Starts, Length, Later, Plan.Buffers.line(Sort, Scratch, Line, Later % 2 == 0));
  }

  void writeRuns(Int Digit, Value *Starts, Int Length, Int Later, const SortBuffers::Line &To) {
    auto Each = [&](unsigned Copies, function_ref<void(Int, const Values &)> Write) {
      M.forEach(M.thread(), Length, M.i32(Copies * M.Threads), [&](Int First) {
        SmallVector<std::pair<Int, Values>> Batch;
        for (unsigned Item : seq(Copies)) {
          const Int Slot = First + Item * M.Threads;
          const Values Words = Room.load(Slot);
          Value *Start = M.offset(Starts, digitOf(Sort.fromWords(Words), Digit) * 8);
          Batch.emplace_back(M.wrap(M.CreateLoad(M.getInt64Ty(), Start)) + Slot, Words);
        }
        for (auto [Item, Each] : enumerate(Batch))
          M.when(First + Item * M.Threads < Length, [&] { Write(Each.first, Each.second); });
      });
    };
    M.when(Later > 0,
           [&] { Each(Items, [&](Int Place, const Values &Words) { To.store(Place, Words); }); });
    M.when(Later == 0, [&] {
      Each(Plan.Copies, [&](Int Place, const Values &Words) {
        Value *Like = M.getIntN(8 * std::max(Plan.PlaceBytes, 4U), 0);
        Value *Origin = Plan.PlaceBytes
                            ? fromWords(M, ArrayRef(Words).drop_front(Sort.words()), {Like})[0]
                            : Like;
        Sort.emitIfWanted({Line, Place}, {Sort.fromWords(Words), M.wrap(Origin)});
      });
    });
  }

  StageCode &Code;
  Machine &M;
  const RadixPlan &Plan;
  SortCode Sort;
  const unsigned Items, Size, Bins;
  const Int Pass;
  const Slots Room;
  const Int Number, Line, Tile;
  Value *Head;
};

} // namespace

void offerRadix(Offers &Offered) {
  const SortFacts Facts(Offered.S);
  const Tuning &Tuned = Offered.Tuned;
  auto Add = [&](StringRef Name, unsigned PlaceBytes) -> Variant & {
    constexpr unsigned MostDigitBits = 8, CountingBlocks = 1024, MostCounted = 64;
    const unsigned Words = Facts.words() + PlaceBytes / 4;
    const unsigned Items = std::min(Tuned.RadixItems, Tuned.RadixWords / Words);
    Variant &V = Offered.add(Name, Tuned.RadixThreads, Items);
    const HostInt Lines = V.Space.count(), Tiles = ceilDiv(V.Space.length(), V.Threads * Items);
    const unsigned DigitBits = std::min(MostDigitBits, Log2_32(V.Threads));
    const RadixPlan Plan{{Offered, PlaceBytes ? 4 * Words : Facts.Bytes, /*EndsWithFirst=*/true},
                         PlaceBytes,
                         Words,
                         DigitBits,
                         divideCeil(Facts.KeyBits, DigitBits),
                         Offered.Cost * Items <= 512 ? Items
                                                     : Offered.copies(Items & -Items, 16, 512),
                         Tuned.RadixReach,
                         Tuned.RadixTilesAhead,
                         Tiles,
                         bitFloor(min(max(Lines * Tiles / CountingBlocks, 1), MostCounted))};
    V.Blocks = Lines * Tiles;
    V.Passes = V.Passes.like(FirstDigitPass + alignTo(Plan.Digits, 2));
    V.ArenaBytes = V.Passes.like(ArenaCounterBytes);
    V.ScratchBytes = Lines * Plan.lineBytes() + Plan.Buffers.scratchBytes();
    V.BlocksToFit = Tuned.RadixResidentThreads / Tuned.RadixThreads;
    V.Emit = [=](StageCode &Code, const Variant &Shape) {
      RadixSkeleton(Code, Shape, Plan).emit();
    };
    return V;
  };
  if (Facts.Orders == ordering::positions) {
    Add("wide_radix", 8);
    Variant &Narrow = Add("radix", 4);
    Narrow.Applies = Narrow.Space.length() <= UINT32_MAX;
  } else if (!Facts.compares()) {
    Add("radix", 0);
  }
}

} // namespace axlec
