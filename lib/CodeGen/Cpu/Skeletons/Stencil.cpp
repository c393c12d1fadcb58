// Stencils whose rows have work in common. A plain vector takes several rows at once, in which
// equal reads and equal values exist once. A block goes through the planes with so few rows that
// those around them stay in the cache.
#include "Skeletons.h"

#include "CodeGen/TileValues.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

struct StencilPlan {
  int64_t Rows;                                  // at once
  HostInt Length, Height, Planes, PlanesInBlock; // of a block
};

Place tileOf(const Stage &S, int64_t Rows) {
  Place Extents(S.Extents.size(), 1);
  Extents.end()[-2] = Rows;
  return Extents;
}

void emitStencil(BlockCode &Code, const StencilPlan &Plan) {
  KernelWriter &M = Code.M;
  const Stage &S = Code.S;
  const size_t Last = S.Extents.size() - 1, Down = Last - 1;
  const NodeIds Effects = effectsOf(S, true);
  const TileValues Tile(S, tileOf(S, Plan.Rows));
  const Course Along{Last, unsigned(Last), 1u << Last, widthFor(Code, false)};

  Int Index = Code.block();
  auto TakeRange = [&](HostInt Extent, HostInt Step) {
    const Int First = Code.peel(Index, ceilDiv(Extent, Step)) * M.fromHost(Step);
    const Int End = First + M.fromHost(Step);
    return std::pair(First, min(End, M.fromHost(Extent)));
  };
  const auto [FirstPlane, EndPlane] = TakeRange(Plan.Planes, Plan.PlanesInBlock);
  const auto [Top, Bottom] = TakeRange(Code.Space.extent(Down), Plan.Height);
  const auto [Begin, End] = TakeRange(Code.Space.length(), Plan.Length);

  auto TakeRows = [&](Lanes &First) {
    DenseMap<unsigned, Value *> Shared;
    for (int64_t Row : seq(Plan.Rows)) {
      Lanes At = First.movedTo(Down, First.Position[Down] + Row);
      for (NodeId Id : Tile.Early) {
        Value *&Known = Shared[Tile.numberOf(Row, Id)];
        if (Known)
          At.bind(Id, {Known});
        Known = At.evaluate(Id);
      }
      At.commit(Effects);
    }
  };
  M.forEach(FirstPlane, EndPlane, M.i64(1), [&](Int Plane) {
    M.forEach(Top, Bottom, M.i64(Plan.Rows), [&](Int Row) {
      Lanes Start(Code, Code.unravel(Plane, Down));
      Start.Position.append({Row, Begin});
      const Int Rows = min(Bottom - Row, Plan.Rows);
      Start.walk(
          Along, Begin, End, Effects, {},
          [&](Lanes &First, const Values &) {
            if (First.IsPlain)
              TakeRows(First);
            else
              M.forEach(M.i64(0), Rows, M.i64(1), [&](Int Each) {
                First.movedTo(Down, First.Position[Down] + Each).commit(Effects);
              });
            return Values{};
          },
          Rows == Plan.Rows);
    });
  });
}

} // namespace

void offerStencil(Offers &Offered) {
  constexpr int64_t Rows = 4;
  constexpr unsigned MostCost = 1024;
  const Stage &S = Offered.S;
  const size_t Rank = S.Extents.size();
  if (S.Neighbourhoods.empty() || Rank < 2 || !nodesOf(S, NodeKind::Scatter).empty())
    return;
  const unsigned Alone = TileValues(S, tileOf(S, 1)).cost(),
                 Together = TileValues(S, tileOf(S, Rows)).cost();
  if (Together > MostCost || Together * 5 > Alone * Rows * 4)
    return;

  Variant &V = Offered.add("stencil", IndexSpace(S, Offered.Host, /*Rearranges=*/false));
  const HostInt Length = max(min(V.Space.length(), Offered.sized(2048, MostLanes)), 1);
  const HostInt Height =
      roundUp(max(min(V.Space.extent(Rank - 2), Offered.sized(16384, 512) / Length), 1), Rows);
  HostInt Planes = Length.like(1);
  for (size_t Axis : seq(Rank - 2))
    Planes = Planes * V.Space.extent(Axis);
  const StencilPlan Plan{Rows, Length, Height, Planes,
                         max(Offered.BlockElements / (Length * Height), 1)};
  V.Blocks = ceilDiv(Planes, Plan.PlanesInBlock) * ceilDiv(V.Space.extent(Rank - 2), Height) *
             ceilDiv(V.Space.length(), Length);
  V.Applies = V.Space.size(S.NeighbourhoodsHold);
  V.IsPreferred = V.Space.length() >= MostLanes / 2 && V.Space.extent(Rank - 2) >= 2 * Rows &&
                  Lanes::isPlain(S, V.Space, {Rank - 1, unsigned(Rank - 1)}, effectsOf(S, true));
  V.Emit = [Plan](BlockCode &Code) { emitStencil(Code, Plan); };
}

} // namespace axlec::cpu
