// One tile for each block and no loop: the hardware's block scheduler balances the load better than
// a grid-stride loop does.
#include "Skeletons.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace axlec {

/// A stencil's warps take parts that lie above each other, so that they share their rows in L1. It
/// takes about `Across` of them to cover a row.
static Int partInBand(Machine &M, Int Tile, Int Across) {
  const Int Band = Tile.narrow() / Across;
  return (Band.wide() * M.warps() + M.warp()) * Across + (Tile.narrow() - Band * Across);
}

/// A stencil's repeated loads leave it few bytes in flight, so it asks the cache for what a later
/// block reads of each of its arrays.
static void prefetchAhead(StageCode &Code, unsigned Items, Int Across, HostInt AheadBytes) {
  Machine &M = Code.M;
  SmallMapVector<uint32_t, NodeId, 4> OfBuffer;
  unsigned Bytes = 0;
  for (auto [Id, N] : enumerate(Code.S.Nodes))
    if (N.Kind == NodeKind::Load && N.Varies == Scope::Element &&
        OfBuffer.try_emplace(Code.operandOf(Id).Buffer, Id).second)
      Bytes += Code.operandOf(Id).ElementBytes;
  // Half as far as a scan, whose tiles are larger and wait longer.
  const Int Later =
      M.block() + M.fromHost(AheadBytes / (std::max(2 * Bytes, 1u) * M.Threads * Items));
  const Int Ahead = (partInBand(M, Later, Across) * WarpSize + M.lane()) * Items;
  M.when(Ahead < Code.count(), [&] {
    const Frame At{nullptr, Code.unravel(Ahead, Code.S.Extents.size())};
    for (NodeId Id : make_second_range(OfBuffer))
      M.prefetch(Code.addressOf(Id, At));
  });
}

void emitMapPart(StageCode &Code, const Variant &Shape, Int Index, const Frame *Uniform) {
  Machine &M = Code.M;
  const unsigned Width = Shape.Width, Part = WarpSize * Shape.Items;
  const NodeIds Effects = effectsOf(Code.S, true), Inputs = inputsOf(Code.S, Effects);
  const unsigned Step = WarpSize * Width;
  const size_t Rank = Code.S.Extents.size();
  const Int WarpStart = Index * Part;
  const Int First = WarpStart + M.lane() * Width, Count = Code.count();
  const Int IsWhole = WarpStart + Part <= Count;

  auto MapPart = [&](function_ref<Frame(unsigned, const Frame &)> FrameAt) {
    Frame Shared{Uniform};
    Frames All;
    for (unsigned Start = 0; Start < Part; Start += Step)
      append_range(All, Code.fetch(Inputs, FrameAt(Start, Shared), Width));
    Code.hoist(Inputs, Shared); // after the loads, so that it waits with them
    Code.commitVectors(Effects, All, Width);
  };
  M.when(IsWhole, [&] {
    // Within one row a thread finds its position once, and the rest by adding.
    SmallVector<Int, 3> Position = Code.unravel(WarpStart, Rank);
    const Int IsInRow = Rank == 1 ? M.truth(true)
                        : Part > Step
                            ? Position.back() + Part <= M.fromHost(max(Code.Space.length(), 1))
                            : M.truth(false);
    Position.back() = Position.back() + M.lane() * Width;
    M.when(IsInRow, [&] {
      MapPart([&](unsigned Start, const Frame &Shared) {
        return Frame{.Shared = &Shared, .Position = Position, .Ahead = Start};
      });
    });
    M.when(!IsInRow, [&] {
      MapPart(
          [&](unsigned Start, const Frame &Shared) { return Code.frameAt(First + Start, Shared); });
    });
  });

  // A warp at the ragged end takes its elements one by one, which needs few registers.
  M.when(!IsWhole, [&] {
    auto IndexOf = [&](const Values &Item) {
      return First + M.wrap(Item[0]) / Width * Step + M.wrap(Item[0]) % Width;
    };
    M.repeat(
        {M.i32(0)},
        [&](const Values &Item) {
          return (M.wrap(Item[0]) < Shape.Items) & (IndexOf(Item) < Count);
        },
        [&](const Values &Item) {
          const Frame Shared{Uniform};
          Frame F = Code.frameAt(IndexOf(Item), Shared);
          Code.commit(Effects, F);
          return Values{M.wrap(Item[0]) + 1};
        });
  });
}

void offerScalar(Offers &Offered) {
  Offered.add("strided", 1, 1).Emit = [](StageCode &Code, const Variant &) {
    Frame Only;
    Code.commit(selectNodes(Code.S, [](const Node &N) { return N.is(node::Effect); }), Only);
  };
}

static void coverInOrder(Variant &V) {
  V.Blocks = ceilDiv(V.Space.count(), V.Threads * V.Items);
  V.Emit = [](StageCode &Code, const Variant &Shape) {
    Machine &M = Code.M;
    const Int Tile = Code.S.RunsBackward ? M.word(format::BlocksWord) - 1 - M.block() : M.block();
    emitMapPart(Code, Shape, Tile * M.warps() + M.warp(), nullptr);
  };
}

static void coverInBands(Variant &V, HostInt AheadBytes) {
  constexpr unsigned LeastRows = 32;
  const unsigned Part = WarpSize * V.Items;
  const HostInt Count = V.Space.count(), Row = V.Space.length();
  const HostInt Across = select(Row * LeastRows > Count, 1, max((Row + Part / 2) / Part, 1));
  V.Blocks = roundUp(ceilDiv(Count, V.Threads * V.Items), Across);
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    Machine &M = Code.M;
    const Int InRow = M.fromHost(Across).narrow();
    prefetchAhead(Code, Shape.Items, InRow, AheadBytes);
    emitMapPart(Code, Shape, partInBand(M, M.block(), InRow), nullptr);
  };
}

/// A brief stage waits for its instructions, and not for memory. So a warp keeps to one row, where
/// a thread finds its addresses once, and the rest are constants away.
static void coverRowByRow(Variant &V, const Stage &S) {
  const unsigned Part = WarpSize * V.Items;
  // Parts start where a row of the result's array has a whole warp's elements, as a slice's does
  // not.
  const auto Result = find_if(S.Operands, [](const Operand &O) { return O.IsWritten; });
  const HostInt Length = V.Space.length();
  const HostInt Early =
      Result == S.Operands.end() ? Length.like(0) : V.Space.size(Result->Offset) % WarpSize;
  const HostInt Parts = ceilDiv(Length + Early, Part);
  const HostInt Warps = V.Space.count() / max(Length, 1) * Parts;
  // If so, a warp must not load the elements that another stores.
  const bool ReadsResult = any_of(S.Operands, [&](const Operand &Read) {
    return !Read.IsWritten && any_of(S.Operands, [&](const Operand &O) {
      return O.IsWritten && O.Buffer == Read.Buffer;
    });
  });
  V.Applies = Length >= Part && Length <= INT32_MAX / 2;
  V.Blocks = ceilDiv(Warps * WarpSize, V.Threads);
  V.Emit = [=](StageCode &Code, const Variant &) {
    Machine &M = Code.M;
    const NodeIds Effects = effectsOf(Code.S, true), Inputs = inputsOf(Code.S, Effects);
    const Int Warp = M.block() * M.warps() + M.warp(), Row = Code.divide(Warp, Parts);
    M.when(Warp < M.fromHost(Warps), [&] {
      // The parts at a row's ends move inwards to fit, and store only what is their own.
      const Int Own = (Warp - Row * M.fromHost(Parts)).narrow() * Part - M.fromHost(Early).narrow();
      const Int First = min(max(Own, 0), M.fromHost(Length - Part).narrow()) + M.lane();
      SmallVector<Int, 3> Position = Code.unravel(Row, Code.S.Extents.size() - 1);
      Position.push_back(First.wide());
      auto IsOwn = [&](unsigned Ahead) {
        return M.wrap(M.CreateICmpULT(First - Own + Ahead, M.i32(Part)));
      };
      Frames All;
      for (unsigned Ahead = 0; Ahead < Part; Ahead += WarpSize)
        append_range(All, Code.fetch(Inputs, {.Position = Position, .Ahead = Ahead}, 1,
                                     ReadsResult ? std::optional(IsOwn(Ahead)) : std::nullopt));
      M.pinLoads();
      for (Frame &F : All)
        M.when(IsOwn(F.Ahead), [&] { Code.commit(Effects, F); });
    });
  };
}

void offerMap(Offers &Offered) {
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  const bool IsStencil = Offered.isStencil();
  auto Cover = [&](Variant &V) -> Variant & {
    IsStencil ? coverInBands(V, Offered.prefetchBytes()) : coverInOrder(V);
    return V;
  };

  constexpr unsigned MostLoads = 40;
  const unsigned Most = std::min<unsigned>(8, MostLoads / std::max<size_t>(S.Operands.size(), 1));
  Cover(Offered.add("strided", Tuned.MapThreads,
                    S.Bins.empty() ? Offered.itemsFor(Tuned.MapStridedBytes, 1, Most)
                                   : itemsOfAddingMap(S)));
  // A gathered vector waits for its index first, so more of them must be in flight.
  const bool Gathers =
      any_of(S.Operands, [](const Operand &O) { return O.IsGathered && O.IsVector; });
  // Finding a position along many axes takes registers too.
  const bool IsLight = Offered.Cost <= Tuned.MostLightMapCost && S.Extents.size() <= 3;
  if (const unsigned Width = Offered.vectorWidth(); Width > 1)
    Cover(Offered.add(
              "vector", IsLight ? Tuned.LightMapThreads : Tuned.MapThreads,
              Offered.itemsFor(Gathers ? Tuned.MapGatheredBytes : Tuned.MapVectorBytes, Width, 16),
              Width))
        .requireVectors(Offered.Usual);

  if (!IsStencil)
    return;
  Variant &Brief = Offered.add("brief", Tuned.MapThreads, Offered.copies(Tuned.BriefItems, Most));
  coverRowByRow(Brief, S);

  Brief.requireVectors(VectorPlan::plain(S));
  Brief.IsPreferred = Offered.isBrief() && !Offered.favours("vector");
}

} // namespace axlec
