#include "Tiling.h"

using namespace llvm;

namespace axlec::cpu {

/// Whether some operand lies across the rows.
static HostInt isTransposed(const Stage &S, const IndexSpace &Space) {
  constexpr int64_t CacheLine = 64;
  const size_t Last = S.Extents.size() - 1;
  HostInt Any = Space.count().like(0);
  for (const Operand &O : S.Operands)
    if (O.isInMemory() && !O.Strides.empty()) {
      const HostInt Down = abs(Space.stride(O, Last - 1)), Along = abs(Space.stride(O, Last));
      Any = Any || (Down > 0 && Down < Along && Along * O.ElementBytes >= CacheLine);
    }
  return Any;
}

Tiling::Tiling(const Offers &Offered, IndexSpace &Space)
    : Length(Offered.Host.number(1)), Height(Length), Tiles(Length), Across(Length), Down(Length),
      Planes(Length), PlanesFirst(Length.like(0)) {
  const Stage &S = Offered.S;
  const size_t Rank = S.Extents.size();
  // No lane adds more terms one by one than a tile gives it.
  const int64_t Elements = std::min(Offered.sized(4096, MostLanes), Offered.BlockElements);
  const bool IsFlat = S.Axis != AllAxes || Rank == 1;
  HostInt Longest = Length.like(Elements), Area = Longest;
  if (!IsFlat && !S.KeepsOrder && S.Kind != StageKind::Scan) {
    PlanesFirst = bringLongAxisLast(Space, Rank);
    Longest = select(isTransposed(S, Space), MostLanes,
                     select(PlanesFirst, std::min<int64_t>(Elements, 8 * MostLanes), Longest));
    if (Rank > 2 && !S.Neighbourhoods.empty()) {
      // A stencil goes through the planes with so few rows that those around them stay in cache.
      PlanesFirst = PlanesFirst.like(1);
      Area = Area * 4;
    }
  }
  Length = max(min(Space.length(), Longest), 1);
  Across = ceilDiv(Space.length(), Length);
  if (!IsFlat) {
    Height = max(min(Space.extent(Rank - 2), Area / Length), 1);
    Down = ceilDiv(Space.extent(Rank - 2), Height);
    for (size_t Axis : seq(Rank - 2))
      Planes = Planes * Space.extent(Axis);
  }
  Tiles = Planes * Down * Across;
}

Tiling::Tile Tiling::tileAt(BlockCode &Code, ArrayRef<Int> Line, Int Index) const {
  KernelWriter &M = Code.M;
  const size_t Rank = Code.S.Extents.size();
  Tile Own{SmallVector<Int, 3>(Line), Index, M.i64(1)};
  Int Column = Index;
  if (Line.size() + 1 < Rank) {
    const Int Early = Rank > 2 ? Code.peel(Index, select(PlanesFirst, Planes, 1)) : M.i64(0);
    Column = Code.peel(Index, Across);
    const Int Row = (Rank > 2 ? Code.peel(Index, Down) : Index) * M.fromHost(Height);
    Own.Corner = Code.unravel(Early + Index, Rank - 2);
    Own.Corner.push_back(Row);
    const Int Left = M.fromHost(Code.Space.extent(Rank - 2)) - Row;
    Own.Rows = min(Left, M.fromHost(Height));
  }
  const Int Start = Own.Corner.emplace_back(Column * M.fromHost(Length));
  const Int End = Start + M.fromHost(Length);
  Own.EndOfRow = min(End, Code.length());
  return Own;
}

} // namespace axlec::cpu
