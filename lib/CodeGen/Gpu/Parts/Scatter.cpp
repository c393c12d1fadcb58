#include "Scatter.h"

using namespace llvm;

namespace axlec {
namespace {

/// What one element does to the target. `Offset` counts elements.
struct Update {
  Int IsActive, Offset;
  Value *Element;
};

/// Builds an element from `Make(field of A, field of B)`.
Value *byField(Machine &M, Value *A, Value *B, function_ref<Value *(Value *, Value *)> Make) {
  if (!A->getType()->isStructTy())
    return Make(A, B);
  Value *Whole = PoisonValue::get(A->getType());
  for (unsigned I = 0; I < A->getType()->getStructNumElements(); ++I) {
    Value *Left = M.CreateExtractValue(A, I);
    Whole = M.CreateInsertValue(Whole, Make(Left, M.CreateExtractValue(B, I)), I);
  }
  return Whole;
}

Value *sum(Machine &M, Value *A, Value *B) {
  return byField(M, A, B, [&](Value *X, Value *Y) {
    return X->getType()->isIntegerTy() ? M.CreateAdd(X, Y) : M.CreateFAdd(X, Y);
  });
}

/// The element if the condition holds, else one that changes no sum.
Value *termIf(Machine &M, Int Condition, Value *Element) {
  return byField(M, Element, Element, [&](Value *Field, Value *) {
    Type *Number = Field->getType();
    return M.CreateSelect(Condition, Field,
                          Number->isIntegerTy() ? Constant::getNullValue(Number)
                                                : ConstantFP::getNegativeZero(Number));
  });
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
      Total = sum(M, Total, termIf(M, Joins(U), U.Element));
    for (unsigned Distance = 1; Distance < WarpSize; Distance *= 2)
      Total = sum(M, Total, M.shuffleDown({Total}, M.i32(Distance)).front());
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

Update updateOf(StageCode &Code, NodeId Id, Frame &F) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Id];
  auto Number = [&](size_t I) { return M.wrap(Code.evaluate(N.Operands[I], F)); };
  Update U{Number(MaskOperand) != 0, M.i64(0), Code.evaluate(N.Operands[ValueOperand], F)};
  if (N.Kind == NodeKind::Compact) {
    U.IsActive = U.IsActive & (Number(IndexOperand) <= Number(LengthOperand));
    U.Offset = (Number(IndexOperand) - 1) * Number(StrideOperand);
  } else if (Code.Bins.contains(Id)) {
    U.Offset = Number(IndexOperand).narrow();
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

void writeIndexed(StageCode &Code, NodeId Id, MutableArrayRef<Frame> Vector, bool WholeWarp) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Id];
  SmallVector<Update> Updates;
  for (Frame &F : Vector)
    Updates.push_back(updateOf(Code, Id, F));
  Value *Bins = Code.Bins.lookup(Id), *Target = Bins ? Bins : Code.addressOf(Id, {});
  // Shared memory merges a warp's increments of one counter by itself.
  if (N.Adds && WholeWarp && !(Bins && onlyCounts(Code.S, N)))
    addCrowdedElement(M, Updates, Target);
  for (const Update &U : Updates)
    M.when(U.IsActive, [&] {
      Value *Address = M.CreateGEP(U.Element->getType(), Target, {U.Offset});
      if (N.Adds)
        addAtomically(M, U.Element, Address);
      else
        storeWhole(M, U.Element, Address);
    });
}

} // namespace axlec
