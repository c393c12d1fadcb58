#include "Tiling.h"

#include "CodeGen/Cpu/X86/Routines.h"

using namespace llvm;

namespace axlec::cpu {

/// Of a tile that is turned. Its rows are long, since scattered stores wait more than scattered
/// loads.
static constexpr int64_t TurnedLength = 256, TurnedHeight = 64, CacheLine = 64;

/// With one more cache line, so that the rows spread over the cache.
static int64_t rowBytesOf(const Operand &O) { return TurnedLength * O.ElementBytes + CacheLine; }

static HostInt liesAcross(const Operand &O, const IndexSpace &Space) {
  if (!O.isInMemory() || O.Strides.empty())
    return Space.count().like(0);
  const size_t Last = O.Strides.size() - 1;
  const HostInt Down = abs(Space.stride(O, Last - 1)), Along = abs(Space.stride(O, Last));
  return Down > 0 && Down < Along && Along * O.ElementBytes >= CacheLine / 2;
}

Tiling::Tiling(const Offers &Offered, IndexSpace &Space)
    : Length(Offered.Host.number(1)), Height(Length), Tiles(Length), ThreadBytes(Length.like(0)),
      Across(Length), Down(Length), Planes(Length), PlanesFirst(Length.like(0)) {
  const Stage &S = Offered.S;
  const size_t Rank = S.Extents.size();
  // No lane adds more terms one by one than a tile gives it.
  const int64_t Elements = std::min(Offered.sized(4096, MostLanes), Offered.BlockElements);
  const bool IsFlat = S.Axis != AllAxes || Rank == 1;
  HostInt Longest = Length.like(Elements), Area = Longest, IsTurned = Length.like(0);
  if (!IsFlat && !S.KeepsOrder && S.Kind != StageKind::Scan) {
    PlanesFirst = bringLongAxisLast(Space, Rank);
    for (const Operand &O : S.Operands)
      IsTurned = IsTurned || liesAcross(O, Space);
    Longest = select(IsTurned, std::min(Elements, TurnedLength),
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
    Height =
        max(min(Space.extent(Rank - 2),
                select(IsTurned, Offered.sized(TurnedHeight, 2 * LeastTransposed), Area / Length)),
            1);
    Down = ceilDiv(Space.extent(Rank - 2), Height);
    for (size_t Axis : seq(Rank - 2))
      Planes = Planes * Space.extent(Axis);
  }
  Tiles = Planes * Down * Across;

  constexpr size_t MostTurned = 4;
  const NodeIds Loads = selectNodes(S, [&](const Node &N) {
    if (N.Kind != NodeKind::Load || N.Type->isStructTy())
      return false;
    const Operand &O = S.Operands[N.Index];
    return O.IsVector && O.Quotients.empty() && O.Usual.IsAlone;
  });
  if (IsTurned.asConstant() || Loads.size() > MostTurned)
    return;
  for (NodeId Id : Loads) {
    const Operand &O = S.Operands[S.Nodes[Id].Index];
    Turned.emplace_back(Id, liesAcross(O, Space) && Space.stride(O, Rank - 2) == 1);
    ThreadBytes = ThreadBytes + select(IsTurned, TurnedHeight * rowBytesOf(O), 0);
  }
}

void Tiling::turnOperands(BlockCode &Code, const Tile &Box) const {
  KernelWriter &M = Code.M;
  const Int Columns = Box.EndOfRow - Box.Corner.back();
  int64_t Offset = 0;
  for (const auto &[Id, Holds] : Turned) {
    const Operand &O = Code.operandOf(Id);
    const size_t Rank = Box.Corner.size();
    Value *Copy =
        M.offset(Code.ownMemory(), std::exchange(Offset, Offset + TurnedHeight * rowBytesOf(O)));
    Values Where{Code.baseOf(Id)};
    for (size_t Axis : seq(Rank))
      Where.push_back(M.fromHost(Code.Space.stride(O, Axis)));
    Where = M.update((M.fromHost(Holds) != 0) & (min(Box.Rows, Columns) >= LeastTransposed), Where,
                     [&] {
                       Value *Corner = Code.addressOf(Id, {.Position = Box.Corner});
                       transpose(M, O.ElementBytes, Corner, Code.strideBytes(Id, Rank - 1), Copy,
                                 M.i64(rowBytesOf(O)), Box.Rows, Columns);
                       const Int Before = Box.Corner[Rank - 2] * rowBytesOf(O) +
                                          Box.Corner.back() * O.ElementBytes;
                       Values InCopy(Rank - 1, M.i64(0));
                       InCopy.front() = M.offset(Copy, M.i64(0) - Before);
                       return joined(InCopy, {M.i64(rowBytesOf(O) / O.ElementBytes), M.i64(1)});
                     });
    Code.Redirected.insert_or_assign(
        Id,
        Redirection{Where.front(), SmallVector<Int, 2>(map_range(
                                       drop_begin(Where), [&](Value *V) { return M.wrap(V); }))});
  }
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
