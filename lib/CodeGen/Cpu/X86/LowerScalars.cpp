#include "LowerScalars.h"
#include "Halves.h"
#include "Routines.h"

#include "CodeGen/Scalars/LowerLibraryCalls.h"
#include "CodeGen/Scalars/ScalarImports.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/IntegerDivision.h"

#include <cmath>
#include <numbers>

using namespace llvm;

namespace axlec::cpu {
namespace {

Value *multiplyAdd(IRBuilderBase &B, const Processor &Target, Value *X, Value *Y, Value *Z) {
  return Target.hasFma() ? B.CreateFMA(X, Y, Z) : B.CreateFAdd(B.CreateFMul(X, Y), Z);
}

/// Libmvec's is a call, and takes each result that underflows through scalar code, which is half of
/// a masked softmax. This is `2^n * exp(r)`, with the Taylor series for the small rest.
Value *exponential(IRBuilderBase &B, const Processor &Target, Value *X) {
  Type *Real = X->getType(), *Word = B.getIntNTy(Real->getScalarSizeInBits());
  const bool IsFloat = Real->isFloatTy();
  const int Digits = Real->getFPMantissaWidth(), Bias = IsFloat ? 127 : 1023;
  auto Number = [&](long double Value) { return ConstantFP::get(Real, double(Value)); };
  constexpr long double Ln2 = std::numbers::ln2_v<long double>;

  Value *Vanishes = B.CreateFCmpOLT(X, Number(-(Bias + Digits - 1) * Ln2));
  Constant *Overflows = Number((Bias + 2) * Ln2);
  X = B.CreateSelect(Vanishes, Number(0),
                     B.CreateSelect(B.CreateFCmpOGT(X, Overflows), Overflows, X));
  // Adding this leaves a whole number in the last digits.
  Constant *Rounder = Number(std::ldexp(1.5L, Digits - 1));
  Value *Shifted = multiplyAdd(B, Target, X, Number(1 / Ln2), Rounder);
  Value *Count = B.CreateFSub(Shifted, Rounder);
  // The high part is short enough for its product to be exact.
  const long double High = std::ldexp(std::round(std::ldexp(Ln2, 12)), -12);
  constexpr long double BeyondHigh = 3.19461849453094172321214581765680755e-5L;
  Value *Rest = multiplyAdd(B, Target, Count, Number(-BeyondHigh),
                            multiplyAdd(B, Target, Count, Number(-High), X));

  const int Degree = IsFloat ? 7 : 13;
  Value *Sum = Number(1 / std::tgamma(Degree + 1.0L));
  for (int Power = Degree - 1; Power >= 0; --Power)
    Sum = multiplyAdd(B, Target, Sum, Rest, Number(1 / std::tgamma(Power + 1.0L)));

  // In two steps, of which each has a normal factor.
  Value *Exponent = B.CreateSub(B.CreateBitCast(Shifted, Word), B.CreateBitCast(Rounder, Word));
  Value *Biased = B.CreateAdd(Exponent, ConstantInt::get(Word, 2 * Bias));
  Value *Half = B.CreateLShr(Biased, 1);
  for (Value *Step : {Half, B.CreateSub(Biased, Half)})
    Sum = B.CreateFMul(Sum, B.CreateBitCast(B.CreateShl(Step, Digits - 1), Real));
  return B.CreateSelect(Vanishes, Number(0), Sum);
}

Value *emitMath(IRBuilderBase &B, const Processor &Target, const MathFunction &Math, Type *Real,
                ArrayRef<Value *> In) {
  auto Other = [&](StringRef Name, ArrayRef<Value *> Arguments) {
    return emitMath(B, Target, *findMath(Name), Real, Arguments);
  };
  if (Math.Name == "roundeven")
    return Other("rint", In);
  if (Math.Name == "round")
    return B.CreateUnaryIntrinsic(Intrinsic::round, In[0]);
  if (Math.Native)
    return B.CreateIntrinsic(Math.Native, {Real}, In);
  if (Math.Name == "exp")
    return exponential(B, Target, In[0]);
  if (Math.Name == "rsqrt")
    return B.CreateFDiv(ConstantFP::get(Real, 1), Other("sqrt", In));
  if (Math.Name == "powi")
    return B.CreateFPTrunc(callLibmvec(B, Target, "pow",
                                       {B.CreateFPExt(In[0], B.getDoubleTy()),
                                        B.CreateSIToFP(In[1], B.getDoubleTy())}),
                           Real);
  if (Math.Name == "sincos") {
    B.CreateStore(Other("sin", In[0]), In[1]);
    return B.CreateStore(Other("cos", In[0]), In[2]);
  }
  if (isInLibmvec(Math.Name))
    return callLibmvec(B, Target, Math.Name, In);
  CallInst *Call = callExternal(B, (Math.Name + (Real->isFloatTy() ? "f" : "")).str(),
                                typeOf(Math, Real)->getReturnType(), In);
  Call->addFnAttr(Attribute::WillReturn);
  Call->setMemoryEffects(Math.Signature.contains('p') ? MemoryEffects::argMemOnly()
                                                      : MemoryEffects::none());
  return Call;
}

void callFinalService(Instruction *Before, StringRef Name, ArrayRef<Value *> Arguments) {
  IRBuilder<> B(Before);
  CallInst *Call = callExternal(B, Name, B.getVoidTy(), Arguments);
  Call->setDoesNotReturn();
  Call->addFnAttr(Attribute::Cold);
}

void lowerFailure(CallInst *Call) {
  const Values Arguments(Call->args());
  Instruction *At = Call;
  if (Call->getCalledFunction()->getName() == BoundsFunction)
    At =
        SplitBlockAndInsertIfThen(IRBuilder<>(Call).CreateICmpUGE(Arguments[1], Arguments[2]), Call,
                                  /*Unreachable=*/true);
  callFinalService(At, Arguments.empty() ? format::service::Trap : format::service::Fault,
                   Arguments);
  Call->eraseFromParent();
}

} // namespace

void lowerScalars(Function &Code, const Processor &Target, bool MaySplitFma) {
  for (CallInst *Call : callsIn(Code, [&](Function &F) {
         return F.getIntrinsicID() == Intrinsic::fmuladd ||
                (MaySplitFma && F.getIntrinsicID() == Intrinsic::fma);
       }))
    if (!Call->getType()->is16bitFPTy()) {
      IRBuilder<> B(Call);
      Call->replaceAllUsesWith(multiplyAdd(B, Target, Call->getArgOperand(0),
                                           Call->getArgOperand(1), Call->getArgOperand(2)));
      Call->eraseFromParent();
    }
  lowerLibraryCalls(Code,
                    [&](IRBuilderBase &B, const MathFunction &Math, Type *Real,
                        ArrayRef<Value *> In) { return emitMath(B, Target, Math, Real, In); });
  lowerHalves(Code, Target);
  for_each(callsIn(Code,
                   [](Function &F) {
                     return F.getIntrinsicID() == Intrinsic::trap ||
                            is_contained({FaultFunction, BoundsFunction}, F.getName());
                   }),
           lowerFailure);

  // The back end would call the compiler's own library.
  SmallVector<BinaryOperator *> Divisions;
  for (Instruction &I : instructions(Code))
    if (I.isIntDivRem() && I.getType()->getScalarSizeInBits() > 64)
      Divisions.push_back(cast<BinaryOperator>(&I));
  for (BinaryOperator *Each : Divisions)
    if (is_contained({Instruction::SDiv, Instruction::UDiv}, Each->getOpcode()))
      expandDivision(Each);
    else
      expandRemainder(Each);
}

} // namespace axlec::cpu
