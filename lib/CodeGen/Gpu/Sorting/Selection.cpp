// A few neighbouring elements of a long line's order, without sorting it. Each *end* of that window
// lies in a known range of keys, which a pass cuts into bins and narrows to one. Past the last
// digit of the key it goes on with the position, so that equal keys are no worse. Once few enough
// elements lie from one range to the other, they are collected, and one block sorts them.
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "Network.h"

using namespace llvm;

namespace axlec {
namespace {

/// Words of an end's state. A key and a place give the least element in its range.
enum Field : uint8_t {
  KeyField,
  PlaceField,
  LastKeyField,
  LastPlaceField,
  RankField,
  OpenField,
  Fields
};

constexpr unsigned PlaceBits = 32;

struct SelectionPlan {
  unsigned DigitBits, KeyPasses, Words, Copies, Capacity;
  HostInt Narrowings, Parts, PartLength;

  unsigned bins() const { return 1 << DigitBits; }
  // A line's scratch: two ends, the number of arrivals and of candidates, two sets of bins, and the
  // candidates.
  static constexpr unsigned ArrivalsAt = 2 * 8 * Fields, TakenAt = ArrivalsAt + 8,
                            BinsAt = TakenAt + 8;
  unsigned candidatesAt() const { return BinsAt + 2 * 4 * bins(); }
  unsigned lineBytes() const { return candidatesAt() + 4 * Words * Capacity; }
};

class SelectionSkeleton {
public:
  SelectionSkeleton(StageCode &Code, const Variant &Shape, const SelectionPlan &Plan)
      : Code(Code), M(Code.M), Plan(Plan), Sort(Code, Plan.Copies), Bins(Plan.bins()),
        Net(M, Shape.Items, Plan.Words, nullptr), Pass(M.word(format::PassWord).narrow()),
        Line(Code.divide(M.block(), Plan.Parts)), Part(M.block() - Line * M.fromHost(Plan.Parts)),
        Own(M.offset(M.pointerWord(format::ScratchWord), Line * Plan.lineBytes())),
        Window(Sort.wanted()) {}

  void emit() {
    const Int Narrowings = M.fromHost(Plan.Narrowings).narrow();
    M.when((Pass == 0) & (Part == 0), [&] { start(); });
    M.when(Pass > 0, [&] {
      const Range Ends[] = {rangeOf(0), rangeOf(1)};
      M.when((Pass <= Narrowings) & (Ends[0].IsOpen | Ends[1].IsOpen), [&] { narrow(Ends); });
      M.when(Pass > Narrowings, [&] { collect(Ends); });
    });
  }

private:
  struct Range {
    Int Key, Place, LastKey, LastPlace, Rank, IsOpen;
  };

  Value *fieldOf(unsigned End, Field Which) { return M.offset(Own, 8 * (End * Fields + Which)); }
  Value *binOf(Int Index) { return M.offset(Own, Index * 4 + Plan.BinsAt); }
  Int below(Int A, Int B) { return M.wrap(M.CreateICmpULT(A, B)); }

  Range rangeOf(unsigned End) {
    auto Load = [&](Field Which, unsigned Bits) {
      return M.wrap(M.CreateLoad(M.getIntNTy(Bits), fieldOf(End, Which)));
    };
    const unsigned Bits = std::max(Sort.KeyBits, 32U);
    return {Load(KeyField, Bits),     Load(PlaceField, 32), Load(LastKeyField, Bits),
            Load(LastPlaceField, 32), Load(RankField, 32),  Load(OpenField, 32) != 0};
  }

  void store(unsigned End, const Range &New) {
    for (auto [Which, Bits] : enumerate(
             std::array{New.Key, New.Place, New.LastKey, New.LastPlace, New.Rank, New.IsOpen}))
      M.CreateStore(Bits.wide(), fieldOf(End, Field(Which)));
  }

  /// Whether an end must be narrowed further, with so many elements beyond it in its range.
  Int isTooWide(Int Beyond) { return Beyond.wide() * 2 + Window > Plan.Capacity; }

  void forEachBin(function_ref<void(Int)> Visit) {
    M.forEach(M.thread(), M.i32(2 * Bins), M.i32(M.Threads), Visit);
  }

  void start() {
    forEachBin([&](Int Bin) { M.CreateStore(M.i32(0), binOf(Bin)); });
    M.when(M.thread() == 0, [&] {
      const Int First = Sort.firstWanted(), Last = First + Window - 1;
      const Int Zero = M.i64(0), All = M.i64(maskTrailingOnes<uint64_t>(Sort.KeyBits));
      store(0, {Zero, Zero, All, M.i64(-1), First, isTooWide(First)});
      store(1, {Zero, Zero, All, M.i64(-1), Last, isTooWide(Code.length() - 1 - Last)});
      for (unsigned At : {Plan.ArrivalsAt, Plan.TakenAt})
        M.CreateStore(Zero, M.offset(Own, At));
    });
  }

  void forEachKey(function_ref<void(Int Key, Int Place)> Visit) {
    const Int Start = Part * M.fromHost(Plan.PartLength);
    const Int Length = min(Code.length() - Start, M.fromHost(Plan.PartLength)).narrow();
    Sort.forEachElement({Line, Start}, Length, [&](Int Slot, Value *Element) {
      Visit(Sort.keyOf(Element), Start.narrow() + Slot);
    });
  }

  void narrow(ArrayRef<Range> Ends) {
    const Int ByKey = Pass <= Plan.KeyPasses;
    const Int Shift =
        max(select(ByKey, M.i32(Sort.KeyBits), M.i32(PlaceBits + Plan.KeyPasses * Plan.DigitBits)) -
                Pass * Plan.DigitBits,
            0);
    // While the two are in one range, the second uses the first's bins.
    const Int AreOne =
        Ends[0].IsOpen & (Ends[0].Key == Ends[1].Key) & (Ends[0].Place == Ends[1].Place);
    const Int Counts[] = {Ends[0].IsOpen, Ends[1].IsOpen & !AreOne};
    forEachBin([&](Int Bin) { M.CreateStore(M.i32(0), Net.word(Bin)); });
    M.barrier();
    auto Count = [&](bool Keys) {
      forEachKey([&](Int Key, Int Place) {
        for (auto [Index, End] : enumerate(Ends)) {
          const Int Past = Keys ? Key - End.Key : Place - End.Place;
          Int IsInside = !below(Keys ? End.LastKey - End.Key : End.LastPlace - End.Place, Past);
          IsInside = Keys ? IsInside : IsInside & (Key == End.Key);
          M.when(Counts[Index] & IsInside, [&] {
            M.addAtomically(M.i32(1), Net.word((Past >> Shift).narrow() + Index * Bins));
          });
        }
      });
    };
    M.when(ByKey, [&] { Count(true); });
    M.when(!ByKey, [&] { Count(false); });
    M.barrier();
    forEachBin([&](Int Bin) {
      const Int Count = M.wrap(M.CreateLoad(M.getInt32Ty(), Net.word(Bin)));
      M.when(Count != 0, [&] { M.addAtomically(Count, binOf(Bin)); });
    });
    M.when(isLastPart(), [&] {
      for (auto [Index, End] : enumerate(Ends))
        M.when(End.IsOpen, [&] {
          pickBin(Index, End, select(Counts[Index], M.i32(Index * Bins), M.i32(0)), ByKey, Shift);
        });
      M.barrier();
      forEachBin([&](Int Bin) { M.CreateStore(M.i32(0), binOf(Bin)); });
    });
  }

  Int isLastPart() {
    M.barrier();
    return M.arrivesLast(M.offset(Own, Plan.ArrivalsAt), M.fromHost(Plan.Parts).narrow());
  }

  void pickBin(unsigned Index, const Range &End, Int FirstBin, Int ByKey, Int Shift) {
    const unsigned Run = Bins / M.Threads;
    SmallVector<Int> Counts;
    Int Sum = M.i32(0);
    for (unsigned Bin : seq(Run))
      Sum = Sum + Counts.emplace_back(M.wrap(
                      M.CreateLoad(M.getInt32Ty(), binOf(FirstBin + M.thread() * Run + Bin))));
    Int Rank = End.Rank - sumBefore(M, Sum);
    M.when(below(Rank, Sum), [&] {
      Int Bin = M.thread() * Run, Count = Counts.front();
      for (const Int &Next : drop_begin(Counts)) {
        const Int IsPast =
            !below(Rank, Count) & (Bin == M.thread() * Run + (&Next - Counts.data() - 1));
        Rank = select(IsPast, Rank - Count, Rank);
        Count = select(IsPast, Next, Count);
        Bin = Bin + IsPast;
      }
      const Int First = Bin.wide() << Shift, Last = First + (M.i64(1) << Shift) - 1;
      Range New = End;
      New.Key = select(ByKey, First + End.Key, End.Key);
      New.LastKey = select(ByKey, Last + End.Key, End.LastKey);
      New.Place = select(ByKey, End.Place, First + End.Place);
      New.LastPlace = select(ByKey, End.LastPlace, Last + End.Place);
      New.Rank = Rank;
      New.IsOpen = isTooWide(Index == 0 ? Rank : Count - 1 - Rank);
      store(Index, New);
    });
  }

  /// The place is the lowest word.
  Value *candidateAt(Int Slot, unsigned Word) {
    return M.offset(Own, (Slot * Plan.Words + Word) * 4 + Plan.candidatesAt());
  }

  void collect(ArrayRef<Range> Ends) {
    const Range &Low = Ends[0], &High = Ends[1];
    Value *Taken = M.offset(Own, Plan.TakenAt);
    forEachKey([&](Int Key, Int Place) {
      M.when(!below(High.LastKey - Low.Key, Key - Low.Key), [&] {
        M.when(((Key != Low.Key) | !below(Place, Low.Place)) &
                   ((Key != High.LastKey) | !below(High.LastPlace, Place)),
               [&] {
                 const Int Slot = M.takeTicket(Taken, M.i32(INT32_MAX));
                 for (auto [Word, Bits] : enumerate(toWords(M, {Place, Key})))
                   M.CreateStore(Bits, candidateAt(Slot, Word));
                 M.fence();
               });
      });
    });
    M.when(isLastPart(), [&] {
      const Int Count = M.loadRelaxed(Taken).narrow();
      auto ForEach = [&](Int End, function_ref<void(Int)> Visit) {
        M.forEach(M.thread(), End, M.i32(M.Threads), Visit);
      };
      ForEach(Count, [&](Int Slot) {
        Net.put(Slot, Values(map_range(seq(Plan.Words), [&](unsigned Word) {
                  return M.CreateLoad(M.getInt32Ty(), candidateAt(Slot, Word));
                })));
      });
      Net.sort(M.bitCeil(max(Count, Plan.Capacity / M.Threads)), Count);
      ForEach(Window.narrow(), [&](Int Slot) {
        const Values Words = Net.at(Low.Rank + Slot);
        Sort.emit({Line, Slot}, SortCode::Sorted{Sort.fromWords(ArrayRef(Words).drop_front()),
                                                 M.wrap(Words.front())});
      });
    });
  }

  StageCode &Code;
  Machine &M;
  const SelectionPlan &Plan;
  SortCode Sort;
  const unsigned Bins;
  Network Net;
  const Int Pass, Line, Part;
  Value *Own;
  const Int Window;
};

} // namespace

void offerSelection(Offers &Offered) {
  constexpr unsigned Threads = 512, BinsOfThread = 8, LeastItems = 32;
  const SortFacts Facts(Offered.S);
  if (!Offered.S.Window || Facts.KeyBits > 64 ||
      !is_contained({ordering::bits, ordering::positions}, Facts.Orders))
    return;
  Variant &V = Offered.add("selection", Threads, BinsOfThread);
  const unsigned DigitBits = Log2_32(V.Threads * BinsOfThread), Capacity = V.Threads * V.Items;
  const unsigned KeyPasses = divideCeil(Facts.KeyBits, DigitBits);
  const HostInt Lines = V.Space.count(), Length = V.Space.length();
  const HostInt Window = V.Space.size(*Offered.S.Window);
  const HostInt PartLength =
      roundUp(max(ceilDiv(Length, max(Offered.Tuned.SelectionBlocks / max(Lines, 1), 1)),
                  LeastItems * V.Threads),
              Capacity);
  const SelectionPlan Plan{DigitBits,
                           KeyPasses,
                           Facts.words() + 1,
                           Offered.copies(16, 16, 512),
                           Capacity,
                           Lines.like(KeyPasses + divideCeil(PlaceBits, DigitBits)),
                           ceilDiv(Length, PartLength),
                           PartLength};
  V.Applies =
      Window > 0 && Window <= Capacity / 2 && PartLength <= INT32_MAX / 2 && Length <= UINT32_MAX;
  V.Blocks = Lines * Plan.Parts;
  V.Passes = Plan.Narrowings + 2;
  V.ScratchBytes = Lines * Plan.lineBytes();
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    SelectionSkeleton(Code, Shape, Plan).emit();
  };
}

} // namespace axlec
