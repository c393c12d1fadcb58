#include "IndexFunctions.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace axlec {
namespace {

constexpr StringLiteral RollName = "axle.wrap", ScaleName = "axle.mad.i64",
                        QuotientName = "axle.quotient.i64";
constexpr StringLiteral EdgeNames[] = {"axle.shift", "axle.clamp", "axle.period", "axle.reflect"};

using Formula = function_ref<Value *(IRBuilderBase &, Value *, Value *, Value *)>;

Function *ofThreeIndices(llvm::Module &Scalars, StringRef Name, Formula Body) {
  Type *Index = Type::getInt64Ty(Scalars.getContext());
  return helperFunction(Scalars, Name, Index, {Index, Index, Index},
                        [&](IRBuilderBase &B, Function &F) {
                          return Body(B, F.getArg(0), F.getArg(1), F.getArg(2));
                        });
}

/// From 0 to below `Period`. Few indices lie outside, and only those divide.
Value *modulo(IRBuilderBase &B, Value *Index, Value *Period) {
  BasicBlock *Start = B.GetInsertBlock();
  auto NewBlock = [&] { return BasicBlock::Create(B.getContext(), "", Start->getParent()); };
  BasicBlock *Outside = NewBlock(), *Done = NewBlock();
  B.CreateCondBr(B.CreateICmpULT(Index, Period), Done, Outside);
  B.SetInsertPoint(Outside);
  Value *Rest = B.CreateSRem(Index, Period);
  Rest = B.CreateSelect(B.CreateIsNeg(Rest), B.CreateAdd(Rest, Period), Rest);
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  PHINode *Result = B.CreatePHI(Index->getType(), 2);
  Result->addIncoming(Index, Start);
  Result->addIncoming(Rest, Outside);
  return Result;
}

} // namespace

Function *edgeFunction(llvm::Module &Scalars, beyond How) {
  auto Body = [How](IRBuilderBase &B, Value *Position, Value *Ahead, Value *Count) {
    auto Apply = [&](Intrinsic::ID Which, Value *X, Value *Y) {
      return B.CreateBinaryIntrinsic(Which, X, Y);
    };
    Value *Index = B.CreateAdd(Position, Ahead);
    if (How == beyond::fill)
      return Index;
    if (How == beyond::wrap)
      return modulo(B, Index, Count);
    Value *Last = B.CreateSub(Count, B.getInt64(1));
    if (How == beyond::edge)
      return Apply(Intrinsic::smax, Apply(Intrinsic::smin, Index, Last), B.getInt64(0));
    Value *Period = Apply(Intrinsic::smax, B.CreateShl(Last, 1), B.getInt64(1));
    Value *Phase = modulo(B, Index, Period);
    return Apply(Intrinsic::smin, Phase, B.CreateSub(Period, Phase));
  };
  return ofThreeIndices(Scalars, EdgeNames[size_t(How)], Body);
}

Function *rollFunction(llvm::Module &Scalars) {
  return ofThreeIndices(
      Scalars, RollName, [](IRBuilderBase &B, Value *Position, Value *Ahead, Value *Period) {
        Value *Sum = B.CreateAdd(Position, Ahead);
        return B.CreateSelect(B.CreateICmpSLT(Sum, Period), Sum, B.CreateSub(Sum, Period));
      });
}

bool isRollFunction(const Function *Function) {
  return Function && Function->getName() == RollName;
}

std::optional<beyond> edgeRuleOf(const Function *Function) {
  const StringRef Name = Function ? Function->getName() : "";
  if (Name == RollName)
    return beyond::wrap;
  const auto *Found = find(EdgeNames, Name);
  return Found == std::end(EdgeNames) ? std::nullopt : std::optional(beyond(Found - EdgeNames));
}

Function *scaleFunction(llvm::Module &Scalars) {
  return ofThreeIndices(Scalars, ScaleName,
                        [](IRBuilderBase &B, Value *Index, Value *Factor, Value *Offset) {
                          return B.CreateAdd(B.CreateMul(Index, Factor), Offset);
                        });
}

bool isScaleFunction(const Function *Function) {
  return Function && Function->getName() == ScaleName;
}

Function *quotientFunction(llvm::Module &Scalars) {
  Type *Index = Type::getInt64Ty(Scalars.getContext());
  return helperFunction(
      Scalars, QuotientName, Index, {Index, Index},
      [](IRBuilderBase &B, Function &F) { return B.CreateUDiv(F.getArg(0), F.getArg(1)); });
}

bool isQuotientFunction(const Function *Function) {
  return Function && Function->getName() == QuotientName;
}

} // namespace axlec
