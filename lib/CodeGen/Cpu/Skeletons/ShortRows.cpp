// Light maps over short rows of known length, whose operands lie too far apart for shuffles. Lanes
// would take their elements one by one, so scalar code is faster: it goes through memory once, and
// a row's places share their loads.
#include "Skeletons.h"

using namespace llvm;

namespace axlec::cpu {

static void emitShortRows(BlockCode &Code, int64_t Length, HostInt RowsInBlock) {
  KernelWriter &M = Code.M;
  const size_t Last = Code.S.Extents.size() - 1, Down = Last - 1;
  const NodeIds Effects = effectsOf(Code.S, true);
  const HostInt Rows = Code.Space.extent(Down);
  Int Plane = Code.block();
  const Int Top = Code.peel(Plane, ceilDiv(Rows, RowsInBlock)) * M.fromHost(RowsInBlock);
  const Int Bottom = Top + M.fromHost(RowsInBlock);
  Lanes Corner(Code, Code.unravel(Plane, Down));
  Corner.Position.append({Top, M.i64(0)});
  Corner.hoist(Effects, 1u << Down | 1u << Last);
  M.forEach(Top, min(Bottom, M.fromHost(Rows)), M.i64(1), [&](Int Row) {
    Lanes First = Corner.movedTo(Down, Row);
    First.hoist(Effects, 1u << Last);
    for (int64_t Place : seq(Length))
      First.movedTo(Last, M.i64(Place)).commit(Effects);
  });
}

void offerShortRows(Offers &Offered) {
  constexpr int64_t MostLength = 7, LeastRows = 16, MostCostOfOperand = 2;
  const Stage &S = Offered.S;
  const size_t Rank = S.Extents.size();
  const int64_t Length = Offered.Host.size(S.Extents.back()).asConstant().value_or(0);
  if (Rank < 2 || Length < 2 || Length > MostLength ||
      elementCost(S) > MostCostOfOperand * S.Operands.size() ||
      !nodesOf(S, NodeKind::Scatter).empty())
    return;

  Variant &V = Offered.add("short_rows", IndexSpace(S, Offered.Host, /*Rearranges=*/false));
  const HostInt Rows = V.Space.extent(Rank - 2),
                RowsInBlock = Rows.like(Offered.BlockElements / Length);
  V.Blocks = ceilDiv(Rows, RowsInBlock) * (V.Space.count() / max(Rows * Length, 1));
  HostInt IsScattered = Rows.like(0);
  for (const Operand &O : S.Operands)
    if (O.isInMemory() && !O.Strides.empty())
      IsScattered = IsScattered || abs(V.Space.stride(O, Rank - 2)) > Access::MostPitch;
  V.IsPreferred =
      IsScattered && Rows >= LeastRows && IndexSpace(S, Offered.Host).length() == Length;
  V.Emit = [=](BlockCode &Code) { emitShortRows(Code, Length, RowsInBlock); };
}

} // namespace axlec::cpu
