#include "Buffers.h"

#include "llvm/ADT/SmallSet.h"

using namespace llvm;

namespace axlec {

SortBuffers::SortBuffers(const Stage &S, unsigned ItemBytes)
    : Stride(ItemBytes <= 2 ? ItemBytes : alignTo(ItemBytes, 4)) {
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
        Left > 0 && !S.Nodes[Id].Type->isStructTy() && O.Quotients.empty() &&
        O.ElementBytes >= std::min(Left, 4U) && Taken.insert(O.Buffer).second) {
      Pieces.push_back({std::min({Left, O.ElementBytes, 8U}), Id});
      Left -= Pieces.back().Bytes;
    }
  BorrowsOutputs = Left == 0;
  if (!BorrowsOutputs)
    for (Pieces.clear(), Left = Stride; Left > 0; Left -= Pieces.back().Bytes)
      Pieces.push_back({std::min(Left, 8U), 0});
}

SortBuffers::Line SortBuffers::line(SortCode &Sort, Value *Scratch, Int Index, Int IsSecond) const {
  Machine &M = Sort.M;
  StageCode &Code = Sort.Code;
  const Int Room = M.fromHost(roundUp(Code.Space.count() * Code.Space.length(), 8));
  Line Made(M);
  Int Start = BorrowsOutputs ? M.i64(0) : select(IsSecond, Room * Stride, M.i64(0));
  for (const auto &[Bytes, Store] : Pieces) {
    Line::Column Own{M.offset(Scratch, Start + Index * Code.length() * Bytes), M.i64(Bytes), Bytes};
    Start = Start + Room * Bytes;
    if (BorrowsOutputs) {
      Own.First = M.CreateSelect(IsSecond, Code.addressOf(Store, Sort.lineAt(Index)), Own.First);
      Own.Step = select(IsSecond, Code.strideBytes(Store, Code.S.Extents.size() - 1), Own.Step);
    }
    Made.Columns.push_back(Own);
  }
  return Made;
}

Values SortBuffers::Line::load(Int Place) const {
  Values Words;
  for (const auto &[First, Step, Bytes] : Columns)
    append_range(Words,
                 toWords(M, {M.CreateLoad(M.getIntNTy(8 * Bytes), M.offset(First, Place * Step))}));
  return Words;
}

void SortBuffers::Line::store(Int Place, const Values &Words) const {
  ArrayRef<Value *> Rest = Words;
  for (const auto &[First, Step, Bytes] : Columns)
    M.CreateStore(fromWords(M, take(Rest, divideCeil(Bytes, 4)), {M.getIntN(8 * Bytes, 0)})[0],
                  M.offset(First, Place * Step));
}

Int sortsInPlace(StageCode &Code) {
  Int Any = Code.M.truth(false);
  for (NodeId Store : nodesOf(Code.S, NodeKind::Store))
    for (NodeId Load : nodesOf(Code.S, NodeKind::Load))
      Any = Any | Code.M.wrap(Code.M.CreateICmpEQ(Code.baseOf(Store), Code.baseOf(Load)));
  return Any;
}

} // namespace axlec
