#include "Buffers.h"

#include "llvm/ADT/SmallSet.h"

using namespace llvm;

namespace axlec {

SortBuffers::SortBuffers(const Offers &Offered, unsigned ItemBytes)
    : Stride(ItemBytes <= 2 ? ItemBytes : alignTo(ItemBytes, 4)),
      BorrowsOutputs(Offered.Host.number(1)) {
  const Stage &S = Offered.S;
  const NodeIds Effects = effectsOf(S, true);
  const bool ReadsMore = any_of(inputsOf(S, Effects), [&](NodeId Id) {
    const Node &N = S.Nodes[Id];
    return N.Kind == NodeKind::Table ||
           (is_contained({NodeKind::Load, NodeKind::Gather}, N.Kind) && N.Varies != Scope::Uniform);
  });
  unsigned Left = Stride;
  SmallSet<uint32_t, 2> Taken;
  for (NodeId Id : S.Window || ReadsMore ? NodeIds() : nodesOf(S, NodeKind::Store))
    if (const Operand &O = S.Operands[S.Nodes[Id].Index];
        O.ElementBytes <= std::min(Left, 8U) && O.ElementBytes >= std::min(Stride, 4U) &&
        !S.Nodes[Id].Type->isStructTy() && O.Quotients.empty() && Taken.insert(O.Buffer).second) {
      Pieces.push_back({O.ElementBytes, Id});
      Left -= O.ElementBytes;
      BorrowsOutputs = BorrowsOutputs && Offered.Space.stride(O, S.Extents.size() - 1) == 1;
    }
  if (Left == 0)
    return;
  BorrowsOutputs = BorrowsOutputs.like(0);
  for (Pieces.clear(), Left = Stride; Left > 0; Left -= Pieces.back().Bytes)
    Pieces.push_back({std::min(Left, 8U)});
}

SortBuffers::Line SortBuffers::line(SortCode &Sort, Value *Scratch, Int Index, Int IsSecond) const {
  Machine &M = Sort.M;
  StageCode &Code = Sort.Code;
  const Int Room = M.fromHost(roundUp(Code.Space.count() * Code.Space.length(), 8));
  Line Made(M);
  Int Start = select(IsSecond, Room * Stride, M.i64(0));
  for (const auto &[Bytes, Store] : Pieces) {
    Value *First = M.offset(Scratch, Start + Index * Code.length() * Bytes);
    if (Store)
      First = M.CreateSelect(IsSecond & (M.fromHost(BorrowsOutputs) != 0),
                             Code.addressOf(*Store, Sort.lineAt(Index)), First);
    Made.Columns.push_back({First, Bytes});
    Start = Start + Room * Bytes;
  }
  return Made;
}

Values SortBuffers::Line::load(Int Place) const {
  Values Words;
  for (const auto &[First, Bytes] : Columns)
    append_range(
        Words, toWords(M, {M.CreateLoad(M.getIntNTy(8 * Bytes), M.offset(First, Place * Bytes))}));
  return Words;
}

void SortBuffers::Line::store(Int Place, const Values &Words) const {
  ArrayRef<Value *> Rest = Words;
  for (const auto &[First, Bytes] : Columns)
    M.CreateStore(fromWords(M, take(Rest, divideCeil(Bytes, 4)), {M.getIntN(8 * Bytes, 0)})[0],
                  M.offset(First, Place * Bytes));
}

void SortBuffers::Line::prefetch(Int Place, unsigned Count) const {
  constexpr unsigned LineBytes = 128;
  for (const auto &[First, Bytes] : Columns)
    M.when(M.thread() < Count * Bytes / LineBytes,
           [&] { M.prefetch(M.offset(First, Place * Bytes + M.thread() * LineBytes)); });
}

Int sortsInPlace(StageCode &Code) {
  Int Any = Code.M.truth(false);
  for (NodeId Store : nodesOf(Code.S, NodeKind::Store))
    for (NodeId Load : nodesOf(Code.S, NodeKind::Load))
      Any = Any | Code.M.wrap(Code.M.CreateICmpEQ(Code.baseOf(Store), Code.baseOf(Load)));
  return Any;
}

} // namespace axlec
