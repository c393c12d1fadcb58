#include "Libdevice.h"

#include "CodeGen/Scalars/LowerLibraryCalls.h"

#include "llvm/IR/InstIterator.h"

#include <cmath>

using namespace llvm;

namespace axlec {

/// Libdevice's last ulp can carry the hypotenuse of the largest number over to infinity.
static Value *unlessOneSideIsNegligible(IRBuilderBase &B, Value *Hypotenuse, Value *X, Value *Y) {
  X = B.CreateUnaryIntrinsic(Intrinsic::fabs, X);
  Y = B.CreateUnaryIntrinsic(Intrinsic::fabs, Y);
  const int Precision = X->getType()->getFPMantissaWidth();
  Constant *Share = ConstantFP::get(X->getType(), std::ldexp(1.0, -(Precision + 1) / 2));
  auto Dwarfs = [&](Value *Long, Value *Short) {
    return B.CreateFCmpOLT(Short, B.CreateFMul(Long, Share));
  };
  return B.CreateSelect(Dwarfs(X, Y), X, B.CreateSelect(Dwarfs(Y, X), Y, Hypotenuse));
}

static Value *emitMath(IRBuilderBase &B, const MathFunction &Math, Type *Real,
                       ArrayRef<Value *> Arguments, bool FastMath) {
  const bool Approximate = FastMath && Real->isFloatTy();
  if (Math.Native) {
    CallInst *Result = B.CreateIntrinsic(Math.Native, {Real}, Arguments);
    Result->setHasApproxFunc(Approximate && Math.Native == Intrinsic::sqrt);
    return Result;
  }
  constexpr StringRef WithFastForm[] = {"cos",  "exp", "exp10",  "log", "log10",
                                        "log2", "sin", "sincos", "tan"};
  const bool IsFast = Approximate && is_contained(WithFastForm, Math.Name);
  const std::string Name =
      ((IsFast ? "__nv_fast_" : "__nv_") + Math.Name + (Real->isFloatTy() ? "f" : "")).str();
  CallInst *Result = B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(Name, typeOf(Math, Real)), Arguments);
  Result->setDoesNotThrow();
  Result->addFnAttr(Attribute::WillReturn);
  Result->setMemoryEffects(Math.Signature.contains('p') ? MemoryEffects::argMemOnly()
                                                        : MemoryEffects::none());
  return Math.Name == "hypot" ? unlessOneSideIsNegligible(B, Result, Arguments[0], Arguments[1])
                              : Result;
}

void lowerMath(llvm::Module &Code, bool FastMath) {
  for (Function &F : Code) {
    for (Instruction &I : instructions(F))
      if (FastMath && I.getOpcode() == Instruction::FDiv && I.getType()->isFloatTy())
        I.setHasApproxFunc(true);
    lowerLibraryCalls(F, [&](IRBuilderBase &B, const MathFunction &Math, Type *Real,
                             ArrayRef<Value *> Arguments) {
      return emitMath(B, Math, Real, Arguments, FastMath);
    });
  }
  for (Function &F : make_early_inc_range(Code))
    if (F.isDeclaration() && F.use_empty())
      if (StringRef Name = F.getName();
          F.isIntrinsic() || findMath(Name) || (Name.consume_back("f") && findMath(Name)))
        F.eraseFromParent();
}

} // namespace axlec
