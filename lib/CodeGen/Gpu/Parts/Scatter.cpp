#include "Scatter.h"

using namespace llvm;

namespace axlec {
namespace {

/// What one element does to the target. `Offset` counts elements.
struct Update {
  Int IsActive, Offset;
  Value *Element;
};

/// The element if the condition holds, else one that changes no sum.
Value *termIf(Machine &M, Int Condition, Value *Element) {
  Type *Own = Element->getType();
  if (!Own->isStructTy())
    return M.CreateSelect(Condition, Element,
                          Own->isIntegerTy() ? Constant::getNullValue(Own)
                                             : ConstantFP::getNegativeZero(Own));
  for (unsigned Field : seq(Own->getStructNumElements()))
    Element = M.CreateInsertValue(
        Element, termIf(M, Condition, M.CreateExtractValue(Element, Field)), Field);
  return Element;
}

/// Atomics on one address run one after another. If several lanes want the element that the first
/// does, this adds all the warp's terms for it at once, and leaves their updates inactive.
void addCrowdedElement(Machine &M, MutableArrayRef<Update> Updates, Value *Target) {
  constexpr unsigned LeastCrowd = 4;
  const Update &First = Updates.front();
  const Int Leader =
      M.wrap(M.CreateBinaryIntrinsic(Intrinsic::cttz, M.ballot(First.IsActive), M.getFalse())) %
      WarpSize;
  const Int Crowded = M.wrap(M.shuffleFrom({First.Offset}, Leader).front());
  auto Joins = [&](const Update &U) { return U.IsActive & (U.Offset == Crowded); };
  const Int IsCrowd = M.countBits(M.ballot(Joins(First))) >= LeastCrowd;
  M.when(IsCrowd, [&] {
    Value *Total = termIf(M, Joins(First), First.Element);
    for (const Update &U : Updates.drop_front())
      Total = mergeElements(M, merge::add, Total, termIf(M, Joins(U), U.Element));
    for (unsigned Distance = 1; Distance < WarpSize; Distance *= 2)
      Total = mergeElements(M, merge::add, Total, M.shuffleDown({Total}, M.i32(Distance)).front());
    M.when(M.lane() == 0,
           [&] { addAtomically(M, Total, M.CreateGEP(Total->getType(), Target, {Crowded})); });
  });
  for (Update &U : Updates)
    U.IsActive = U.IsActive & !(IsCrowd & Joins(U));
}

/// In one instruction where there is one, so that stores to the same element do not mix.
void storeWhole(Machine &M, Value *Element, Value *Address) {
  const unsigned Bytes = byteSize(M, Element->getType());
  const Int IsAligned = Element->getType()->isStructTy() && has_single_bit(Bytes) && Bytes <= 16
                            ? M.wrap(M.CreatePtrToInt(Address, M.getInt64Ty())) % Bytes == 0
                            : M.truth(false);
  M.when(IsAligned, [&] { storeVector(M, {Element}, [&](unsigned) { return Address; }); });
  M.when(!IsAligned, [&] { M.CreateStore(Element, Address); });
}

Update updateOf(StageCode &Code, NodeId Id, Frame &F, const Bins *Into) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Id];
  auto Number = [&](size_t I) { return M.wrap(Code.evaluate(N.Operands[I], F)); };
  Update U{Number(MaskOperand) != 0, M.i64(0), Code.evaluate(N.Operands[ValueOperand], F)};
  if (N.Kind == NodeKind::Compact) {
    U.IsActive = U.IsActive & (Number(IndexOperand) <= Number(LengthOperand));
    U.Offset = (Number(IndexOperand) - 1) * Number(StrideOperand);
  } else if (Into) {
    U.Offset = M.i32(0);
    for (auto [Axis, Extent] : enumerate(Into->Extents))
      U.Offset = U.Offset * Extent + Number(IndexOperand + 2 * Axis).narrow();
    U.Offset = U.Offset << Into->CopyBits;
    if (onlyCounts(Code.S, N))
      U.Element = M.i32(1);
  } else {
    for (size_t I = StrideOperand; I < N.Operands.size(); I += 2) {
      const Int Stride = Number(I);
      U.Offset = Stride * Number(I + 1) + U.Offset;
    }
  }
  U.Offset = M.wrap(M.CreateFreeze(U.Offset)); // where the mask is clear it may be poison
  return U;
}

/// Whether each vector adds floats to evenly spaced elements of one row.
bool addsAlongRow(StageCode &Code, const Node &N, unsigned Width) {
  const Node &Column = Code.S.Nodes[N.Operands.back()];
  return Code.Dense && N.adds() && N.Type->isFloatTy() && Width % 4 == 0 &&
         Column.Kind == NodeKind::Index && Code.operandOf(N.Operands.back()).Quotients.empty() &&
         all_of(drop_end(drop_begin(N.Operands)),
                [&](NodeId Id) { return Code.isSameInVector(Id); });
}

/// Adds each four that are neighbours in one atomic, and leaves their updates inactive.
void addByFours(Machine &M, MutableArrayRef<Update> Updates, Value *Target) {
  for (; !Updates.empty(); Updates = Updates.drop_front(4)) {
    const Update &First = Updates.front();
    Value *Address = M.CreateGEP(M.getFloatTy(), Target, {First.Offset});
    Int Suits = First.IsActive & (Updates[1].Offset == First.Offset + 1) &
                (M.wrap(M.CreatePtrToInt(Address, M.getInt32Ty())) % 16 == 0);
    Values Terms;
    for (const Update &U : Updates.take_front(4))
      Suits = Suits & !M.isTiny(Terms.emplace_back(U.Element));
    M.when(Suits, [&] { M.addFourFloats(Terms, Address); });
    for (Update &U : Updates.take_front(4))
      U.IsActive = U.IsActive & !Suits;
  }
}

void write(StageCode &Code, NodeId Id, MutableArrayRef<Frame> All, unsigned Width, bool WholeWarp,
           const Bins *Into) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Id];
  SmallVector<Update> Updates;
  for (Frame &F : All)
    Updates.push_back(updateOf(Code, Id, F, Into));
  Value *Target = Into ? Into->First : Code.addressOf(Id, {});
  const bool AreOwn = Into && Into->AreOwn;
  // Shared memory merges a warp's increments of one counter by itself.
  if (!Into && addsAlongRow(Code, N, Width) && M.addsFourFloats())
    addByFours(M, Updates, Target);
  else if (N.adds() && WholeWarp && !AreOwn && !(Into && onlyCounts(Code.S, N)))
    addCrowdedElement(M, Updates, Target);
  for (const Update &U : Updates)
    M.when(U.IsActive, [&] {
      Type *Element = U.Element->getType();
      Value *Address = M.CreateGEP(Element, Target, {U.Offset});
      if (AreOwn)
        M.CreateStore(mergeElements(M, merge::add, M.CreateLoad(Element, Address), U.Element),
                      Address);
      else if (N.adds())
        addAtomically(M, U.Element, Address);
      else if (N.Merges != merge::replace)
        M.boundAtomically(N.Merges, U.Element, Address);
      else
        storeWhole(M, U.Element, Address);
    });
}

} // namespace

bool onlyCounts(const Stage &S, const Node &Scatter) {
  const Constant *Term = S.Nodes[Scatter.Operands[ValueOperand]].Value;
  if (const auto *Real = dyn_cast_if_present<ConstantFP>(Term))
    return Real->isExactlyValue(1);
  return isa_and_present<ConstantInt>(Term) && Term->isOneValue();
}

void addAtomically(Machine &M, Value *Element, Value *Address) {
  auto *Record = dyn_cast<StructType>(Element->getType());
  if (!Record)
    return M.addAtomically(Element, Address);
  for (unsigned I = 0; I < Record->getNumElements(); ++I) {
    Value *Field = M.CreateExtractValue(Element, I);
    M.addAtomically(Field, M.CreateStructGEP(Record, Address, I));
  }
}

void writeIndexed(StageCode &Code, NodeId Id, MutableArrayRef<Frame> All, unsigned Width,
                  bool WholeWarp) {
  Machine &M = Code.M;
  const auto Found = Code.BinsOf.find(Id);
  const Int HasBins = Found == Code.BinsOf.end() ? M.truth(false) : Found->second.AreUsed;
  for (Frame &F : All)
    Code.subjects(Id, F);
  M.when(HasBins, [&] { write(Code, Id, All, Width, WholeWarp, &Found->second); });
  M.when(!HasBins, [&] { write(Code, Id, All, Width, WholeWarp, nullptr); });
}

} // namespace axlec
