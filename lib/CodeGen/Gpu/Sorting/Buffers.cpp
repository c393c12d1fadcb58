#include "Buffers.h"

#include "llvm/ADT/SmallSet.h"

using namespace llvm;

namespace axlec {

/// Half a line is a multiple of so many items, and leaves room to align them. What two halves
/// cannot hold, at the line's start, stays in scratch.
static constexpr unsigned HalfUnit = 16;

SortBuffers::SortBuffers(const Offers &Offered, unsigned ItemBytes, bool EndsWithFirst)
    : Stride(ItemBytes <= 2 ? ItemBytes : alignTo(ItemBytes, 4)), Lines(Offered.Space.count()),
      Length(Offered.Space.length()), BorrowsOutputs(Offered.Host.number(1)) {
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
      if (EndsWithFirst && O.ElementBytes == 4 && !Pieces.empty() && Pieces.back().Bytes == 4)
        Pieces.back() = {8, {Pieces.back().Stores.front(), Id}};
      else
        Pieces.push_back({O.ElementBytes, {Id}});
      Left -= O.ElementBytes;
      BorrowsOutputs = BorrowsOutputs && Offered.Space.stride(O, S.Extents.size() - 1) == 1;
    }
  if (Left == 0)
    return;
  BorrowsOutputs = BorrowsOutputs.like(0);
  for (Pieces.clear(), Left = Stride; Left > 0; Left -= Pieces.back().Bytes)
    Pieces.push_back({std::min(Left, 8U)});
}

/// How many items of each line the second buffer has in scratch.
HostInt SortBuffers::secondLength() const {
  const bool HasHalves = any_of(Pieces, [](const Piece &Each) { return Each.Stores.size() > 1; });
  return select(BorrowsOutputs, HasHalves ? 2 * HalfUnit : 0, Length);
}

HostInt SortBuffers::scratchBytes() const {
  return (roundUp(Lines * Length, 8) + roundUp(Lines * secondLength(), 8)) * Stride;
}

SortBuffers::Line SortBuffers::line(SortCode &Sort, Value *Scratch, Int Index, Int IsSecond) const {
  Machine &M = Sort.M;
  StageCode &Code = Sort.Code;
  const Int Borrows = IsSecond & (M.fromHost(BorrowsOutputs) != 0);
  const Int Own = select(IsSecond, M.fromHost(secondLength()), Code.length());
  const Int Room = (Own * Code.count() + 7) & -8;
  const Int Half = M.fromHost(max(Length - 1, 0) / (2 * HalfUnit) * HalfUnit);
  Line Made(M);
  Int Start = select(IsSecond, M.fromHost(roundUp(Lines * Length, 8) * Stride), M.i64(0));
  for (const auto &[Bytes, Stores] : Pieces) {
    auto &Stretches = Made.Columns.emplace_back(Line::Column{Bytes, {}}).Stretches;
    Stretches.push_back({M.i64(0), M.offset(Scratch, Start + Index * Own * Bytes)});
    for (auto [Which, Store] : enumerate(Stores)) {
      Value *Output = Code.addressOf(Store, Sort.lineAt(Index));
      if (Stores.size() == 1) {
        Stretches[0].Origin = M.CreateSelect(Borrows, Output, Stretches[0].Origin);
        continue;
      }
      const Int From = Own + Half * Which;
      const Int Skipped = M.wrap(M.CreatePtrToInt(Output, M.getInt64Ty())) & 4;
      Stretches.push_back(
          {select(Borrows, From, Code.length()), M.offset(Output, Skipped - From * Bytes)});
    }
    Start = Start + Room * Bytes;
  }
  return Made;
}

Value *SortBuffers::Line::addressOf(const Column &Of, Int Place) const {
  Value *Origin = Of.Stretches.front().Origin;
  for (const Stretch &Later : drop_begin(Of.Stretches))
    Origin = M.CreateSelect(Place >= Later.From, Later.Origin, Origin);
  return M.offset(Origin, Place * Of.Bytes);
}

Values SortBuffers::Line::load(Int Place) const {
  Values Words;
  for (const Column &Each : Columns)
    append_range(Words,
                 toWords(M, {M.CreateLoad(M.getIntNTy(8 * Each.Bytes), addressOf(Each, Place))}));
  return Words;
}

void SortBuffers::Line::store(Int Place, const Values &Words) const {
  ArrayRef<Value *> Rest = Words;
  for (const Column &Each : Columns)
    M.CreateStore(
        fromWords(M, take(Rest, divideCeil(Each.Bytes, 4)), {M.getIntN(8 * Each.Bytes, 0)})[0],
        addressOf(Each, Place));
}

void SortBuffers::Line::prefetch(Int Place, unsigned Count) const {
  for (const Column &Each : Columns)
    for (unsigned Done = 0, Apart = CacheLineBytes / Each.Bytes; Done < Count;
         Done += M.Threads * Apart)
      M.when(M.thread() < (Count - Done) / Apart,
             [&] { M.prefetch(addressOf(Each, Place + (M.thread() * Apart + Done))); });
}

Int sortsInPlace(StageCode &Code) {
  Int Any = Code.M.truth(false);
  for (NodeId Store : nodesOf(Code.S, NodeKind::Store))
    for (NodeId Load : nodesOf(Code.S, NodeKind::Load))
      Any = Any | Code.M.wrap(Code.M.CreateICmpEQ(Code.baseOf(Store), Code.baseOf(Load)));
  return Any;
}

} // namespace axlec
