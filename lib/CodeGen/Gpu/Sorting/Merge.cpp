// A stable sort by comparisons. A first pass sorts tiles, each next one merges pairs of runs, and
// the last uses the result. Blocks and threads find their shares of a merge by binary search.
//
// If the comparison is no order, the shares may not fit together, and elements would be lost. A
// block that sees this marks the line as *spoilt*, and what that pass read is then the line's
// result.
#include "Buffers.h"
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "Network.h"

using namespace llvm;

namespace axlec {
namespace {

class MergeSkeleton {
public:
  MergeSkeleton(StageCode &Code, const Variant &Shape, const SortBuffers &Buffers, HostInt Tiles,
                unsigned Copies)
      : Code(Code), M(Code.M), Buffers(Buffers), Sort(Code, Copies),
        Net(M, Shape.Items, Sort.words(), &Sort), Items(Shape.Items), Size(Net.size()),
        Pass(M.word(format::PassWord)), Merges(M.fromHost(Shape.Passes - 2)),
        Line(Code.divide(M.block(), Tiles)), Start((M.block() - Line * M.fromHost(Tiles)) * Size),
        Length(clampedCount(Code.length() - Start, Size)),
        Spoilt(M.offset(M.pointerWord(format::ScratchWord), Line * 8)) {}

  void emit() {
    M.when(Pass == 0, [&] { sortTile(); });
    M.when(Pass > 0, [&] {
      const Int By = M.loadRelaxed(Spoilt);
      M.when((Pass <= Merges) & (By >= Pass), [&] { merge(); });
      M.when(Pass > Merges, [&] {
        const SortBuffers::Line From = writtenBy(min(By - 1, Merges));
        forEachSlot([&](Int Slot) {
          Sort.emitIfWanted({Line, Start + Slot}, {Sort.fromWords(From.load(Start + Slot)), Slot});
        });
      });
    });
  }

private:
  SortBuffers::Line writtenBy(Int Writer) {
    Value *Scratch = M.offset(M.pointerWord(format::ScratchWord), Code.count() * 8);
    return Buffers.line(Sort, Scratch, Line, Writer % 2 != 0);
  }

  void forEachSlot(function_ref<void(Int)> Visit) {
    M.forEach(M.thread(), Length, M.i32(M.Threads), Visit);
  }

  void sortTile() {
    M.when((Start == 0) & (M.thread() == 0), [&] { M.CreateStore(M.i64(INT64_MAX), Spoilt); });
    Sort.forEachElement({Line, Start}, Length,
                        [&](Int Slot, Value *Element) { Net.put(Slot, toWords(M, {Element})); });
    Net.sort(M.i32(Size), Length);
    const SortBuffers::Line To = writtenBy(Pass);
    forEachSlot([&](Int Slot) { To.store(Start + Slot, Net.take(Slot, M.i32(Size)).first); });
  }

  using Loader = function_ref<Values(Int)>;

  /// Whether the first `Taken` of a merge include element `Index` of the left run.
  Int includes(Loader Load, Int Left, Int Taken, Int Index) {
    return !Sort.isLess(Sort.fromWords(Load(Left + Taken - 1 - Index)),
                        Sort.fromWords(Load(Index)));
  }

  /// How many of them are the left run's. By a warp, each lane tries a place.
  Int share(Loader Load, Int Left, Int Right, Int Taken, bool ByWarp) {
    const Values Found = M.repeat(
        {max(Taken - Right, 0), min(Taken, Left)},
        [&](const Values &Range) { return M.wrap(Range[0]) < M.wrap(Range[1]); },
        [&](const Values &Range) {
          const Int Low = M.wrap(Range[0]), High = M.wrap(Range[1]);
          const unsigned Tries = ByWarp ? WarpSize : 1;
          auto Try = [&](Int Which) { return Low + (High - Low) * (Which + 1) / (Tries + 1); };
          const Int Holds = includes(Load, Left, Taken, Try(ByWarp ? M.lane() : M.i32(0)));
          const Int Held = ByWarp ? M.countBits(M.ballot(Holds)) : M.i32(0) + Holds;
          return Values{select(Held > 0, Try(Held - 1) + 1, Low),
                        select(Held < Tries, Try(Held), High)};
        });
    return M.wrap(Found[0]);
  }

  void merge() {
    Value *Ends = M.allocateShared(16);
    const Slots Shares(M, M.Threads + 1, 1, /*IsPadded=*/false);
    const SortBuffers::Line From = writtenBy(Pass - 1), To = writtenBy(Pass);
    const Int Run = M.i64(Size) << (Pass - 1), First = Start & (M.i64(0) - Run * 2),
              Before = Start - First;
    const Int Left = min(Code.length() - First, Run),
              Right = min(Code.length() - First - Left, Run);
    M.when(M.warp() < 2, [&] {
      const Int End = share([&](Int Place) { return From.load(First + Place); }, Left, Right,
                            Before + M.warp() * Length, /*ByWarp=*/true);
      M.when(M.lane() == 0, [&] { M.CreateStore(End, M.offset(Ends, M.warp() * 8)); });
    });
    M.barrier();
    const Int Begin = M.wrap(M.CreateLoad(M.getInt64Ty(), Ends));
    const Int Count = M.wrap(M.CreateLoad(M.getInt64Ty(), M.offset(Ends, 8))) - Begin;
    const Int Fits = (Count >= 0) & (Count <= Length);
    M.when(!Fits, [&] { M.storeRelaxed(Pass, Spoilt); });
    M.when(Fits, [&] {
      std::vector<Values> Loaded;
      for (unsigned Item : seq(Items)) {
        const Int Slot = min(M.thread() + Item * M.Threads, Length - 1).wide();
        Loaded.push_back(
            From.load(First + Slot + select(Slot < Count, Begin, Left + Before - Begin - Count)));
      }
      for (auto [Item, Words] : enumerate(Loaded))
        Net.put(M.thread() + Item * M.Threads, Words);
      M.barrier();
      mergeTile(Shares, Count.narrow());
      M.barrier();
      forEachSlot([&](Int Slot) { To.store(Start + Slot, Net.take(Slot, M.i32(Size)).first); });
    });
  }

  void mergeTile(const Slots &Shares, Int Left) {
    auto Load = [&](Int Slot) { return Net.at(Slot); };
    const Int Before = min(M.thread() * Items, Length), After = min(Before + Items, Length);
    const Int Begin = share(Load, Left, Length - Left, Before, /*ByWarp=*/false);
    Shares.store(M.thread(), {Begin});
    M.when(M.thread() == 0, [&] { Shares.store(M.i32(M.Threads), {Left}); });
    M.barrier();
    const Int End = Shares.loadWord(M.thread() + 1), RightEnd = Left + After - End;
    const Int Fits = (Begin <= End) & (End - Begin <= After - Before);
    M.when(!Fits, [&] { M.storeRelaxed(Pass, Spoilt); });
    M.loop(Before, After, M.i32(1), {Begin}, [&](Int Slot, const Values &State) {
      const Int Own = M.wrap(State[0]), Other = Left + Slot - Own;
      const Int TakesLeft =
          M.wrap(M.update(Fits & (Own < End) & (Other < RightEnd), {Own < End}, [&] {
            return Values{!Sort.isLess(Sort.fromWords(Load(Other)), Sort.fromWords(Load(Own)))};
          })[0]);
      Net.order(Slot, select(Fits, select(TakesLeft, Own, Other), Slot));
      return Values{Own + TakesLeft};
    });
  }

  StageCode &Code;
  Machine &M;
  const SortBuffers &Buffers;
  SortCode Sort;
  Network Net;
  const unsigned Items, Size;
  const Int Pass, Merges, Line, Start, Length;
  Value *Spoilt; // the pass that did it
};

} // namespace

void offerMerge(Offers &Offered) {
  constexpr unsigned Threads = 256, Items = 8;
  const SortFacts Facts(Offered.S);
  if (!Facts.compares())
    return;
  Variant &V = Offered.add("merge", Threads, Items);
  const SortBuffers Buffers(Offered, Facts.Bytes, /*EndsWithFirst=*/false);
  const HostInt Lines = V.Space.count(), Tiles = ceilDiv(V.Space.length(), V.Threads * Items);
  V.Blocks = Lines * Tiles;
  V.Passes = bitWidth(max(Tiles, 1) - 1) + 2;
  V.ScratchBytes = Lines * 8 + Buffers.scratchBytes();
  V.Emit = [=, Copies = Offered.copies(Items, Items, 512)](StageCode &Code, const Variant &Shape) {
    MergeSkeleton(Code, Shape, Buffers, Tiles, Copies).emit();
  };
}

} // namespace axlec
