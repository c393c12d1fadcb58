// Scatters of whole rows. Each block takes the same few columns of all rows, so blocks meet
// nowhere, and each target element gets its terms in the order in which one thread would give them.
#include "Skeletons.h"

using namespace llvm;

namespace axlec::cpu {

/// Whether the target's last index is the place along the stage's last axis, and nothing else
/// writes that array.
static bool keepsColumnsApart(const Stage &S, const Node &Scatter) {
  auto IsColumn = [&](NodeId Id) {
    if (S.Nodes[Id].Kind != NodeKind::Index)
      return false;
    const Operand &O = S.Operands[S.Nodes[Id].Index];
    return O.Quotients.empty() && !O.Strides.empty() && O.Strides.back() == SizeTable::One &&
           count(O.Strides, SizeTable::Zero) + 1 == ptrdiff_t(O.Strides.size());
  };
  auto WritesTarget = [&](const Node &N) {
    return N.is(node::Writer) && S.Operands[N.Index].Buffer == S.Operands[Scatter.Index].Buffer;
  };
  return Scatter.Operands.size() > IndexOperand && IsColumn(Scatter.Operands.back()) &&
         count_if(S.Nodes, WritesTarget) == 1;
}

static void emitStrips(BlockCode &Code, HostInt Rows, HostInt StripLength) {
  KernelWriter &M = Code.M;
  const unsigned Last = Code.S.Extents.size() - 1;
  const NodeIds Effects = effectsOf(Code.S, true);
  const Course Along{Last, Last, 1u << Last, widthFor(Code, /*HoldPartials=*/false)};
  const Int Begin = Code.block() * M.fromHost(StripLength);
  const Int End = min(Begin + M.fromHost(StripLength), Code.length());
  M.forEach(M.i64(0), M.fromHost(Rows), M.i64(1), [&](Int Index) {
    Lanes Row(Code, Code.unravel(Index, Last));
    Row.Position.push_back(Begin);
    Row.hoist(Effects, 1u << Last);
    Row.walk(Along, Begin, End, Effects, {}, [&](Lanes &Some, const Values &) {
      Some.commit(Effects);
      return Values{};
    });
  });
}

void offerStrips(Offers &Offered) {
  constexpr int64_t MostStrips = 32;
  const Stage &S = Offered.S;
  const NodeIds Scatters = nodesOf(S, NodeKind::Scatter);
  if (S.Extents.size() < 2 || Scatters.empty() ||
      !all_of(Scatters, [&](NodeId Id) { return keepsColumnsApart(S, S.Nodes[Id]); }))
    return;

  // Copies of a small target let more threads take part.
  const HostInt IsSerial = Offered.All.front().Turn == INT64_MAX;
  Variant &V = Offered.add("strips", IndexSpace(S, Offered.Host, /*Rearranges=*/false));
  const HostInt Length = max(V.Space.length(), 1), Count = V.Space.count();
  // The processor fetches ahead only in long runs. A power of two is shared evenly.
  const HostInt Long = Length * Offered.bytesOf(Scatters.front()) / Offered.sized(1024, 64);
  const HostInt Strips =
      bitFloor(max(min(min(Long, Count / Offered.BlockElements), MostStrips), 1));
  const HostInt StripLength = roundUp(ceilDiv(Length, Strips), Offered.sized(MostLanes, 4));
  V.Blocks = select(Count > 0, ceilDiv(Length, StripLength), 0);
  V.Turn = Count.like(0);
  V.IsPreferred = IsSerial && Strips > 1 && IndexSpace(S, Offered.Host).length() == Length;
  const HostInt Rows = Count / Length;
  V.Emit = [=](BlockCode &Code) { emitStrips(Code, Rows, StripLength); };
}

} // namespace axlec::cpu
