// One tile for each block and no loop: the hardware's block scheduler balances the load better than
// a grid-stride loop does.
#include "Format/Geometry.h"
#include "Skeletons.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace axlec {

void emitScalar(const KernelRequest &Request) {
  const Stage &S = Request.Code.S;
  Frame Only;
  Request.Code.commit(selectNodes(S, [](const Node &N) { return N.is(node::Effect); }), Only);
}

void emitMap(const KernelRequest &Request) {
  Machine &M = Request.Code.M;
  const bool IsBackward = Request.Code.S.RunsBackward && !Request.Layout.IsStencil;
  emitMapTile(Request, IsBackward ? M.word(format::BlocksWord) - 1 - M.block() : M.block(),
              nullptr);
}

/// A stencil's warps take parts that lie above each other, so that they share their rows in L1.
static Int partOfWarp(const KernelRequest &Request, Int Tile) {
  Machine &M = Request.Code.M;
  if (!Request.Layout.IsStencil)
    return Tile * M.warps() + M.warp();
  const Int Across = M.word(format::BandWord).narrow(), Band = Tile.narrow() / Across;
  return (Band.wide() * M.warps() + M.warp()) * Across + (Tile.narrow() - Band * Across);
}

/// A stencil's repeated loads leave it few bytes in flight, so it asks the cache for each of its
/// arrays some way ahead of `Index`.
static void prefetchAhead(StageCode &Code, Int Index) {
  Machine &M = Code.M;
  SmallMapVector<uint32_t, NodeId, 4> OfBuffer;
  unsigned Bytes = 0;
  for (auto [Id, N] : enumerate(Code.S.Nodes))
    if (N.Kind == NodeKind::Load && N.Varies == Scope::Element &&
        OfBuffer.try_emplace(Code.operandOf(Id).Buffer, Id).second)
      Bytes += Code.operandOf(Id).ElementBytes;
  // Half as far as a scan, whose tiles are larger and wait longer.
  const Int Ahead = Index + M.word(format::PrefetchWord).narrow() / std::max(2 * Bytes, 1u);
  M.when(Ahead < M.word(format::CountWord), [&] {
    const Frame At{nullptr, Code.unravel(Ahead, Code.S.Layout.Extents.size())};
    for (NodeId Id : make_second_range(OfBuffer))
      M.prefetch(Code.addressOf(Id, At));
  });
}

void emitMapTile(const KernelRequest &Request, Int Index, const Frame *Uniform) {
  StageCode &Code = Request.Code;
  Machine &M = Code.M;
  const unsigned Width = Request.Shape.VectorWidth, Part = WarpSize * Request.Shape.Items;
  const NodeIds Effects = effectsOf(Code.S, true), Inputs = inputsOf(Code.S, Effects);
  const unsigned Step = WarpSize * Width;
  const size_t Rank = Code.S.Layout.Extents.size();
  const Int WarpStart = partOfWarp(Request, Index) * Part;
  const Int First = WarpStart + M.lane() * Width, Count = M.word(format::CountWord);
  const Int IsWhole = WarpStart + Part <= Count;

  auto MapPart = [&](function_ref<Frame(unsigned, const Frame &)> FrameAt) {
    Frame Shared{Uniform};
    Frames All;
    for (unsigned Start = 0; Start < Part; Start += Step)
      append_range(All, Code.fetch(Inputs, FrameAt(Start, Shared), Width));
    Code.hoist(Inputs, Shared); // after the loads, so that it waits with them
    Code.commitVectors(Effects, All, Width);
  };
  if (Request.Layout.IsStencil)
    prefetchAhead(Code, WarpStart + M.lane() * Request.Shape.Items);
  M.when(IsWhole, [&] {
    // Within one row a thread finds its position once, and the rest by adding.
    SmallVector<Int, 3> Position = Code.unravel(WarpStart, Rank);
    const Int IsInRow = Rank == 1 ? M.truth(true)
                        : Part > Step
                            ? Position.back() + Part <= M.word(format::divisorWord(Rank - 1))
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
          return (M.wrap(Item[0]) < Request.Shape.Items) & (IndexOf(Item) < Count);
        },
        [&](const Values &Item) {
          const Frame Shared{Uniform};
          Frame F = Code.frameAt(IndexOf(Item), Shared);
          Code.commit(Effects, F);
          return Values{M.wrap(Item[0]) + 1};
        });
  });
}

} // namespace axlec
