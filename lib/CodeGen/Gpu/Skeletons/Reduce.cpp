// Any number of reductions over all elements, in one launch. Each block leaves a partial result,
// and the last to finish folds them in index order, so the outcome does not depend on which one
// that is.
#include "CodeGen/Gpu/Parts/Arena.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

class ReduceSkeleton {
public:
  ReduceSkeleton(StageCode &Code, const Variant &Shape, HostInt TilesOfBlock,
                 const NodeIds &Reductions)
      : Code(Code), M(Code.M), Items(Shape.Items), Width(Shape.Width), TilesOfBlock(TilesOfBlock),
        Effects(effectsOf(Code.S, true)),
        Inputs(inputsOf(Code.S, to_vector(concat<const NodeId>(Reductions, Effects)))),
        Fold(Code, Reductions, Shared), Count(Code.count()), Blocks(M.word(format::BlocksWord)) {}

  Values emit() {
    Code.hoist(Inputs, Shared);
    const Values Partial = Code.S.KeepsOrder ? foldBlockInOrder() : foldBlockInAnyOrder();
    const Int IsFirstThread = M.thread() == 0;
    return M.update(Blocks > 1, joined(Partial, {IsFirstThread}), [&] {
      M.when(IsFirstThread,
             [&] { Fold.store(Partial, M.pointerWord(format::ScratchWord), M.block()); });
      const Int IsLast = M.arrivesLast(M.pointerWord(format::ArenaWord), Blocks);
      const Values Total = M.update(IsLast, Partial, [&] { return foldPartials(); });
      return joined(Total, {IsLast & IsFirstThread});
    });
  }

private:
  /// This thread's vectors, which start at `First` and lie `Step` elements apart.
  Values foldItems(Int First, unsigned Step) {
    Frames All;
    for (unsigned Vector = 0; Vector < Items / Width; ++Vector)
      append_range(All, Code.fetch(Inputs, Code.frameAt(First, Vector * Step, Shared), Width));
    for (size_t Start = 0; Start < Items; Start += Width)
      Code.evaluateTogether(Fold.Nodes, MutableArrayRef(All).slice(Start, Width));
    const Values Total = Fold.overFrames(All);
    Code.commitVectors(Effects, All, Width);
    return Total;
  }

  Values foldElement(Frame &F) {
    const Values Own = Fold.overFrames(F);
    Code.commit(Effects, F);
    return Own;
  }

  /// All blocks share it, from the last one on, element by element.
  Values foldRaggedEnd(Int Start, Int HasSum, const Values &Initial) {
    const Int First = Start + (Blocks - 1 - M.block()) * M.Threads + M.thread(),
              Step = Blocks * M.Threads;
    // More would cost the whole kernel registers.
    const unsigned Batch = elementCost(Code.S) <= (Code.S.Extents.size() == 1 ? 32 : 8) ? 4 : 1;
    return M.loop(First, Count, Step * Batch, Initial, [&](Int At, Values Sum) {
      // Past the end a thread loads its first element again, which needs no branch and is its own.
      auto IsInside = [&](unsigned Item) {
        return Item ? At + Step * Item < Count : M.truth(true);
      };
      Frames All;
      for (unsigned Item : seq(Batch))
        append_range(
            All, Code.fetch(Inputs,
                            Code.frameAt(select(IsInside(Item), At + Step * Item, At), Shared), 1));
      for (auto [Item, F] : enumerate(All))
        Sum = M.update(IsInside(Item), Sum, [&] {
          return Fold.append(Item ? M.truth(true) : HasSum | (At != First), Sum, foldElement(F));
        });
      return Sum;
    });
  }

  /// Blocks take tiles in turn, and each thread keeps its own total until the end.
  Values foldBlockInAnyOrder() {
    const unsigned Tile = M.Threads * Items;
    const Int WholeTiles = Count / Tile, Block = M.block(), HasWholeTile = Block < WholeTiles;
    Values Own = M.loop(Block, WholeTiles, Blocks, Fold.blank(), [&](Int Index, const Values &Sum) {
      return Fold.append(Index != Block, Sum,
                         foldItems(Index * Tile + M.thread() * Width, M.Threads * Width));
    });

    Own = foldRaggedEnd(WholeTiles * Tile, HasWholeTile, Own);
    return Fold.overBlock(
        Own, select(HasWholeTile, M.i32(M.Threads), clampedCount(Count % Tile, M.Threads)));
  }

  /// Each warp takes one stretch of the input, and each lane neighbouring elements of each step.
  Values foldBlockInOrder() {
    const unsigned Step = WarpSize * Items;
    const Int Stretch = M.fromHost(TilesOfBlock) * Step;
    const Int BlockStart = M.block() * M.warps() * Stretch, Start = BlockStart + M.warp() * Stretch;
    const Int End = max(min(Start + Stretch, Count), Start), Rest = End - (End - Start) % Step;
    auto Append = [&](Int At, const Values &Sum, const Values &Own, Int Valid) {
      const Values Next = Fold.overWarp(Own, Valid);
      return Fold.append((At != Start) & (M.lane() == 0), Sum, Next);
    };

    Values Own = M.loop(Start, Rest, M.i64(Step), Fold.blank(), [&](Int At, const Values &Sum) {
      return Append(At, Sum, foldItems(At + M.lane() * Items, Width), M.i32(WarpSize));
    });
    Own = M.loop(Rest, End, M.i64(WarpSize), Own, [&](Int At, const Values &Sum) {
      const Values Element = M.update(At + M.lane() < End, Fold.blank(), [&] {
        Frame F = Code.frameAt(At + M.lane(), Shared);
        return foldElement(F);
      });
      return Append(At, Sum, Element, clampedCount(End - At, WarpSize));
    });

    Int BusyWarps = M.i32(0);
    for (unsigned Warp = 0; Warp < M.warps(); ++Warp)
      BusyWarps = BusyWarps + (BlockStart + Stretch * Warp < Count);
    return Fold.overWarps(Own, BusyWarps);
  }

  /// Each thread takes a run of them, with a batch of loads in flight.
  Values foldPartials() {
    constexpr unsigned Batch = 4;
    const Int Count = Blocks.narrow(), Each = ceilDiv(Count, M.Threads * Batch) * Batch;
    const Int First = M.thread() * Each, End = min(First + Each, Count);
    const Values Own = Fold.overLoaded(First, End, 1, Batch, [&](Int At) {
      return Fold.load(M.pointerWord(format::ScratchWord), At);
    });
    return Fold.overBlock(Own, ceilDiv(Count, Each));
  }

  StageCode &Code;
  Machine &M;
  const unsigned Items, Width;
  const HostInt TilesOfBlock;
  const NodeIds Effects, Inputs;
  Frame Shared;
  Folds Fold;
  const Int Count, Blocks;
};

} // namespace

void offerReduce(Offers &Offered) {
  const Tuning &Tuned = Offered.Tuned;
  const unsigned Bytes = Offered.FoldedBytes, Most = std::max(1u, 512 / Bytes);
  auto Cover = [&](Variant &V) -> Variant & {
    constexpr unsigned MostPartialsOfThread = 16;
    const HostInt Tiles = max(ceilDiv(V.Space.count(), V.Threads * V.Items), 1);
    const HostInt Each = ceilDiv(
        Tiles, select(Offered.isBrief() && !Offered.Options.SmallTiles, Tuned.MostBriefPartials,
                      std::min(Tuned.MostPartials, V.Threads * MostPartialsOfThread)));
    V.Blocks = ceilDiv(Tiles, Each);
    V.ScratchBytes = select(Tiles > 1, V.Blocks * Bytes, 0);
    V.ArenaBytes = select(Tiles > 1, ArenaCounterBytes, 0);
    V.Emit = [=](StageCode &Code, const Variant &Shape) {
      const NodeIds Reductions = nodesOf(Code.S, NodeKind::Reduce);
      finishReductions(Code, Reductions,
                       [&] { return ReduceSkeleton(Code, Shape, Each, Reductions).emit(); });
    };
    return V;
  };

  const unsigned Threads = Bytes <= 32 ? Tuned.ReduceThreads : 128, Width = Offered.vectorWidth();
  Cover(Offered.add("strided", Threads, Offered.itemsFor(32, 1, std::min(Most, 8u))));
  if (Width == 1)
    return;
  const bool IsLight = Bytes <= 4 && Offered.Cost <= 4 && Offered.Widest == 4;
  const unsigned InFlight = Offered.Options.SmallTiles ? 32 : Tuned.ReduceVectorBytes;
  Cover(Offered.add("vector", IsLight ? Tuned.LightReduceThreads : Threads,
                    Offered.itemsFor(InFlight, Width, std::min(Most, 64u)), Width))
      .requireVectors(Offered.Usual);
}

} // namespace axlec
