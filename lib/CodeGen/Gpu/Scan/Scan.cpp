// Scans of a vector, with the maps and reductions around them, in one launch and a fixed order.
// A thread sweeps its run twice: for the run's total, and once the prefix is known, for all else.
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "Compact.h"
#include "ParkedTile.h"
#include "TileTree.h"

using namespace llvm;

namespace axlec {
namespace {

struct ScanSettings {
  TreeShape Tree;
  HostInt PrefetchBytes;
  StringRef Sabotage;
};

class ScanSkeleton {
public:
  ScanSkeleton(StageCode &Code, unsigned Items, const ScanSettings &Settings,
               const NodeIds &Reductions)
      : Settings(Settings), Code(Code), M(Code.M), Items(Items),
        Effects(effectsInThreadOrder(Code.S)), Reductions(Reductions),
        OnlyCounts(scansCountFor(Code.S, Reductions)),
        Tile(takeTile(M, M.word(format::BlocksWord) > 1)), First(Tile.wide() * (M.Threads * Items)),
        Valid(clampedCount(Code.count() - First, M.Threads * Items)),
        BusyThreads(ceilDiv(Valid, Items)), Parked(copyIn()),
        Scans(Code, nodesOf(Code.S, NodeKind::Scan), Shared),
        Totals(Code, OnlyCounts ? NodeIds() : Reductions, Shared) {
    Scans.SwapsOperands = Settings.Sabotage == "swap-scan-operands";
  }

  Values emit() {
    const NodeIds Before = inputsOf(Code.S, Scans.Nodes);
    const NodeIds All =
        inputsOf(Code.S, to_vector(concat<const NodeId>(Scans.Nodes, Totals.Nodes, Effects)));
    Code.hoist(All, Shared);
    if (Effects.empty() &&
        all_of(Totals.Nodes, [&](NodeId Id) { return Code.S.Nodes[Id].Depth == 1; }))
      return onlyCompact(All);

    const Values RunTotal =
        sweep(Before, Scans.blank(), [&](Int Item, Frames &Vector, const Values &Sum) {
          return Scans.append(Item > 0, Sum, Scans.overFrames(Vector));
        });
    const Values Prefix = prefixOfThread(RunTotal);
    compactInLaneOrder(Code, Parked, Items, Shared, countsIn(Prefix));
    WaitingCompacts Waiting(Code, Parked, Items);
    const size_t Folded = Prefix.size() + Totals.Nodes.size();
    const Values Last =
        sweep(All, joined(joined(Prefix, Totals.blank()), Waiting.unmarked()),
              [&](Int Item, Frames &Vector, ArrayRef<Value *> Carried) {
                const Values Next = finishVector(Item, Vector, Values(Carried.take_front(Folded)));
                return joined(Next, Waiting.mark(Carried.drop_front(Folded), Vector, Item));
              });
    Parked.copyOut();
    Waiting.finish(ArrayRef(Last).drop_front(Folded), Shared, countsIn(Prefix));
    return OnlyCounts
               ? counts(Prefix, RunTotal)
               : foldTotals(Values(ArrayRef(Last).slice(Prefix.size(), Totals.Nodes.size())));
  }

private:
  std::function<Int(NodeId)> countsIn(const Values &Prefix) {
    return [&](NodeId Scan) {
      const Int Before = M.wrap(Prefix[find(Scans.Nodes, Scan) - Scans.Nodes.begin()]);
      return select((Tile | M.thread()) != 0, Before, M.i64(0));
    };
  }

  /// If nothing else needs the prefix, the reductions join the first sweep and there is no second.
  Values onlyCompact(ArrayRef<NodeId> Inputs) {
    Folds Both(Code, to_vector<8>(concat<const NodeId>(Scans.Nodes, Totals.Nodes)), Shared);
    const Values OfRun =
        sweep(Inputs, Both.blank(), [&](Int Item, Frames &Vector, const Values &Sum) {
          return Both.append(Item > 0, Sum, Both.overFrames(Vector));
        });
    const Values RunTotal(OfRun.begin(), OfRun.begin() + Scans.Nodes.size());
    const Values Prefix = prefixOfThread(RunTotal);
    compactInLaneOrder(Code, Parked, Items, Shared, countsIn(Prefix));
    return OnlyCounts ? counts(Prefix, RunTotal)
                      : foldTotals(Values(drop_begin(OfRun, Scans.Nodes.size())));
  }

  /// The last thread knows the counts of the masks, so they need no tree of their own.
  Values counts(const Values &Prefix, const Values &RunTotal) {
    const Values Through = M.update(M.thread() < BusyThreads, RunTotal, [&] {
      return Scans.append((Tile | M.thread()) != 0, Prefix, RunTotal);
    });
    const Values Known(map_range(Reductions, [&](NodeId Id) {
      return Through[find(Scans.Nodes, *scanOfSameCount(Code.S, Id)) - Scans.Nodes.begin()];
    }));
    const Int IsLastTile = Tile == M.word(format::BlocksWord) - 1;
    return joined(Known, {IsLastTile & (M.thread() == BusyThreads - 1)});
  }

  ParkedTile copyIn() {
    ParkedTile Fresh(Code, Items, First, Valid);
    Fresh.copyIn(Settings.PrefetchBytes);
    return Fresh;
  }

  /// Goes through this thread's run in order: by vectors if it is whole, else element by element.
  Values sweep(ArrayRef<NodeId> Inputs, const Values &Initial,
               function_ref<Values(Int, Frames &, const Values &)> Visit) {
    auto Step = [&](unsigned Width) {
      return [&, Width](Int Item, const Values &Carried) {
        Frames Vector = Parked.read(Inputs, Shared, Item, Width);
        return Visit(Item, Vector, Carried);
      };
    };
    constexpr unsigned MostUnrolledCost = 512;
    const unsigned Cost = elementCost(Code.S);
    const unsigned Width = std::min(
        Items, Cost * ParkedTile::VectorWidth <= MostUnrolledCost ? ParkedTile::VectorWidth : 1);
    const Int Own = min(Valid - M.thread() * Items, Items);
    return M.choose(
        Width > 1 ? Parked.readsVectors() : M.truth(false),
        [&] {
          if (!Code.Dense || Cost * Items > MostUnrolledCost)
            return M.loop(M.i32(0), M.i32(Items), M.i32(Width), Initial, Step(Width));
          Values Carried = Initial;
          for (unsigned Item = 0; Item < Items; Item += Width)
            Carried = Step(Width)(M.i32(Item), Carried);
          return Carried;
        },
        [&] { return M.loop(M.i32(0), Own, M.i32(1), Initial, Step(1)); });
  }

  /// The fold of all elements before this thread's run, if it has one and there are any.
  Values prefixOfThread(const Values &RunTotal) {
    const Int BusyLanes = min(BusyThreads - M.warp() * WarpSize, WarpSize);
    const Int BusyWarps = ceilDiv(BusyThreads, WarpSize), IsBusy = M.thread() < BusyThreads;
    const Values InWarp = Scans.scanWarp(RunTotal, BusyLanes);
    const Values BeforeLane = M.shuffleUp(InWarp, M.i32(1));
    Value *WarpTotals = M.allocateShared(M.warps() * Scans.bytes());
    M.when(M.lane() == max(BusyLanes - 1, 0), [&] { Scans.store(InWarp, WarpTotals, M.warp()); });
    if (Settings.Sabotage != "drop-barrier")
      M.barrier();

    const Values InTile =
        Scans.scanWarp(Scans.load(WarpTotals, M.lane() % M.warps()), BusyWarps, M.warps());
    const Values BeforeWarp = M.shuffleFrom(InTile, max(M.warp() - 1, 0));
    Values Prefix = M.update(M.word(format::BlocksWord) > 1, Scans.blank(), [&] {
      return TileTree(M, Scans, Settings.Tree, 0, Tile)
          .prefix(M.shuffleFrom(InTile, BusyWarps - 1));
    });
    Prefix = M.update(IsBusy & (M.warp() > 0), Prefix,
                      [&] { return Scans.append(Tile != 0, Prefix, BeforeWarp); });
    return M.update(IsBusy & (M.lane() > 0), Prefix,
                    [&] { return Scans.append((Tile | M.warp()) != 0, Prefix, BeforeLane); });
  }

  /// Carries the scans' running values, and then the reductions' totals over this run.
  Values finishVector(Int Item, Frames &Vector, const Values &Carried) {
    Values Running(Carried.begin(), Carried.begin() + Scans.Nodes.size());
    for (auto [Lane, F] : enumerate(Vector)) {
      const Int HasPrefix = Lane > 0 ? M.truth(true) : (Item > 0) | ((Tile | M.thread()) != 0);
      Running = Scans.advance(HasPrefix, Running, F);
    }
    const Values Sum = Totals.append(Item > 0, Values(drop_begin(Carried, Running.size())),
                                     Totals.overFrames(Vector));
    Parked.write(Effects, Vector, Item);
    return joined(Running, Sum);
  }

  /// The reductions climb a tree of their own, so that only one tile in 32 waits for others.
  Values foldTotals(const Values &Own) {
    if (Own.empty())
      return {M.truth(false)};
    const Int Blocks = M.word(format::BlocksWord);
    const Values OfTile = Totals.overBlock(Own, BusyThreads);
    const Values OfAll = M.update((Blocks > 1) & (M.warp() == 0), OfTile, [&] {
      return TileTree(M, Totals, Settings.Tree, slotBytes(Scans.bytes()), Tile)
          .grandTotal(OfTile, Code.S.EndsByOverwriting);
    });
    return joined(OfAll, {(Tile == Blocks - 1) & (M.thread() == 0)});
  }

  const ScanSettings &Settings;
  StageCode &Code;
  Machine &M;
  const unsigned Items;
  const NodeIds Effects, Reductions;
  const bool OnlyCounts;
  const Int Tile, First, Valid, BusyThreads;
  ParkedTile Parked;
  Frame Shared;
  Folds Scans, Totals;
};

} // namespace

void offerScan(Offers &Offered) {
  const Stage &S = Offered.S;
  const ScanSettings Settings{
      {Offered.treeRadixBits(), slotBytes(Offered.accumulatorBytesOf(NodeKind::Scan)) +
                                    slotBytes(Offered.accumulatorBytesOf(NodeKind::Reduce))},
      Offered.prefetchBytes(),
      Offered.Options.Sabotage};
  const unsigned Bytes = std::max(Parking(S, /*Widens=*/true).BytesPerElement, 1u);
  auto Add = [&](StringRef Name, unsigned Width, unsigned Fewer) -> Variant & {
    const unsigned Items = bit_floor(std::clamp(Offered.Tuned.ScanRunBytes * Fewer / Bytes, 1u,
                                                Offered.Options.SmallTiles ? 8u : 64u));
    Variant &V = Offered.add(Name, Offered.Tuned.ScanThreads / Fewer, Items, Width);
    V.Blocks = max(ceilDiv(V.Space.count(), V.Threads * Items), S.HasEpilogue);
    V.ArenaBytes =
        arenaForTree(V.Blocks, Settings.Tree.RadixBits, V.Blocks.like(Settings.Tree.NodeBytes));
    V.Emit = [=](StageCode &Code, const Variant &) {
      const NodeIds Reductions = nodesOf(Code.S, NodeKind::Reduce);
      finishReductions(Code, Reductions,
                       [&] { return ScanSkeleton(Code, Items, Settings, Reductions).emit(); });
    };
    return V;
  };

  Add("strided", 1, 1);
  if (Offered.ReadBytes + Offered.WrittenBytes == 0 || S.Extents.size() > 1)
    return;
  // Copies move 16 bytes, whatever the element. A thread's fixed work is for its whole run, so wide
  // elements get fewer threads, and not shorter runs.
  Variant &Vector = Add("vector", 16, Bytes > 4 ? 2 : 1);
  Vector.requireVectors(VectorPlan::plain(S));
  Vector.Applies = Vector.Applies && Vector.Space.isAffineAsUsual();
  Vector.BlocksToFit = blocksOfParkedTiles(Offered);
}

unsigned blocksOfParkedTiles(const Offers &Offered) {
  return !addsToMemory(Offered.S) && Offered.Cost <= 16 && Offered.FoldedBytes <= 16 ? 4 : 0;
}

} // namespace axlec
