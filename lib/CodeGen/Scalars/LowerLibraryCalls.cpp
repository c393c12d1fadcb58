#include "LowerLibraryCalls.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace axlec {
namespace {

Function *defineByteComparison(Module &Code, FunctionType *Type) {
  constexpr StringLiteral Name = "axle_memcmp";
  if (Function *Known = Code.getFunction(Name))
    return Known;
  Function *F = Function::Create(Type, GlobalValue::InternalLinkage, Name, Code);
  F->addFnAttr(Attribute::AlwaysInline);
  auto Block = [&] { return BasicBlock::Create(Code.getContext(), "", F); };
  BasicBlock *Entry = Block(), *Test = Block(), *Compare = Block(), *Done = Block();
  IRBuilder<> B(Entry);
  B.CreateBr(Test);

  B.SetInsertPoint(Test);
  PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2);
  B.CreateCondBr(B.CreateICmpULT(Index, F->getArg(2)), Compare, Done);

  B.SetInsertPoint(Compare);
  auto Byte = [&](unsigned Side) {
    Value *Address = B.CreatePtrAdd(F->getArg(Side), Index);
    return B.CreateZExt(B.CreateLoad(B.getInt8Ty(), Address), B.getInt32Ty());
  };
  Value *Left = Byte(0);
  Value *Difference = B.CreateSub(Left, Byte(1));
  Index->addIncoming(B.getInt64(0), Entry);
  Index->addIncoming(B.CreateAdd(Index, B.getInt64(1)), Compare);
  B.CreateCondBr(B.CreateIsNull(Difference), Test, Done);

  B.SetInsertPoint(Done);
  PHINode *Result = B.CreatePHI(B.getInt32Ty(), 2);
  Result->addIncoming(B.getInt32(0), Test);
  Result->addIncoming(Difference, Compare);
  B.CreateRet(Result);
  return F;
}

/// Builds the replacement of one instruction.
class Lowering {
public:
  Lowering(Instruction &At, MathEmitter Emit) : B(&At), At(At), Emit(Emit) {}

  Value *remainder() {
    const MathFunction &Fmod = *findMath("fmod");
    Value *X = At.getOperand(0), *Y = At.getOperand(1);
    auto *Vector = dyn_cast<FixedVectorType>(At.getType());
    if (!Vector)
      return convert(emit(Fmod, {X, Y}), At.getType());
    Value *Result = PoisonValue::get(Vector);
    for (uint64_t Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
      Value *One = emit(Fmod, {B.CreateExtractElement(X, Lane), B.CreateExtractElement(Y, Lane)});
      Result = B.CreateInsertElement(Result, convert(One, Vector->getElementType()), Lane);
    }
    return Result;
  }

  Value *call(const MathFunction &Math) {
    // What the string does to the payload is up to the implementation.
    if (Math.Name == "nan")
      return ConstantFP::getQNaN(At.getType());
    SmallVector<Value *, 3> Arguments(cast<CallBase>(At).args());
    auto *Pair = dyn_cast<StructType>(At.getType());
    if (!Pair)
      return convert(emit(Math, Arguments), At.getType());

    // The intrinsics for frexp, modf and sincos return what the C functions write through pointers.
    const unsigned Returned = Math.Signature.front() == 'v' ? 0 : 1;
    for (Type *Part : Pair->elements().drop_front(Returned))
      Arguments.push_back(temporary(widened(Part)));
    Value *Direct = emit(Math, Arguments);
    Value *Result = PoisonValue::get(Pair);
    for (unsigned I = 0; I < 2; ++I) {
      Type *Part = Pair->getElementType(I);
      Value *V = I < Returned ? Direct : B.CreateLoad(widened(Part), Arguments[1 + I - Returned]);
      Result = B.CreateInsertValue(Result, convert(V, Part), I);
    }
    return Result;
  }

  /// The top 64 bits, with a sticky bit for the rest, round as the whole number does.
  Value *fromWideInteger() {
    Value *X = At.getOperand(0);
    const unsigned Dropped = X->getType()->getIntegerBitWidth() - 64;
    Value *IsNegative = isa<SIToFPInst>(At) ? B.CreateIsNeg(X) : B.getFalse();
    Value *Magnitude = B.CreateSelect(IsNegative, B.CreateNeg(X), X);
    Value *Zeros = B.CreateBinaryIntrinsic(Intrinsic::ctlz, B.CreateOr(Magnitude, 1), B.getFalse());
    Value *Aligned = B.CreateShl(Magnitude, Zeros);
    Value *Sticky = B.CreateIsNotNull(B.CreateTrunc(Aligned, B.getIntNTy(Dropped)));
    Value *Top = B.CreateTrunc(B.CreateLShr(Aligned, Dropped), B.getInt64Ty());
    Top = B.CreateOr(Top, B.CreateZExt(Sticky, B.getInt64Ty()));

    Value *Exponent = B.CreateSub(B.getInt64(Bias + Dropped), B.CreateTrunc(Zeros, B.getInt64Ty()));
    Exponent = B.CreateBinaryIntrinsic(Intrinsic::umin, Exponent, B.getInt64(2 * Bias));
    Value *Scale = B.CreateBitCast(B.CreateShl(Exponent, FractionBits), B.getDoubleTy());
    Type *Real = widened(At.getType());
    Value *Rounded = B.CreateUIToFP(Top, Real);
    Value *Result = B.CreateFMul(Rounded, convert(Scale, Real));
    return convert(B.CreateSelect(IsNegative, B.CreateFNeg(Result), Result), At.getType());
  }

  /// Shifts the significand into place.
  Value *toWideInteger() {
    constexpr uint64_t One = uint64_t{1} << FractionBits;
    Value *Bits = B.CreateBitCast(convert(At.getOperand(0), B.getDoubleTy()), B.getInt64Ty());
    Value *Significand = B.CreateOr(B.CreateAnd(Bits, One - 1), One);
    Value *Exponent = B.CreateAnd(B.CreateLShr(Bits, FractionBits), 2 * Bias + 1);
    Value *Whole = B.getInt64(Bias + FractionBits);
    Value *Left = B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Exponent, Whole);
    Value *Right = B.CreateBinaryIntrinsic(
        Intrinsic::umin, B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Whole, Exponent),
        B.getInt64(63));
    Value *Result = B.CreateShl(B.CreateZExt(B.CreateLShr(Significand, Right), At.getType()),
                                B.CreateZExt(Left, At.getType()));
    Value *Negated = B.CreateNeg(Result);
    return B.CreateSelect(B.CreateIsNeg(Bits), Negated, Result);
  }

private:
  /// Of a double.
  static constexpr uint64_t Bias = 1023, FractionBits = 52;

  Type *widened(Type *T) { return T->is16bitFPTy() ? B.getFloatTy() : T; }

  Value *convert(Value *V, Type *To) {
    if (V->getType() == To)
      return V;
    return To->isIntegerTy() ? B.CreateSExtOrTrunc(V, To) : B.CreateFPCast(V, To);
  }

  Value *temporary(Type *T) {
    BasicBlock &Entry = At.getFunction()->getEntryBlock();
    return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(T);
  }

  Value *emit(const MathFunction &Math, SmallVector<Value *, 3> Arguments) {
    if (Math.Name == "scalbln") {
      // Any exponent past these bounds already overflows or underflows.
      Value *Exponent = B.CreateBinaryIntrinsic(Intrinsic::smin, Arguments[1], B.getInt64(1 << 16));
      Exponent = B.CreateBinaryIntrinsic(Intrinsic::smax, Exponent, B.getInt64(-(1 << 16)));
      return emit(*findMath("scalbn"), {Arguments[0], Exponent});
    }
    if (Math.Name == "lrint" || Math.Name == "lround")
      return emit(*findMath(("l" + Math.Name).str()), Arguments);

    Type *Real = widened(Arguments[Math.Signature.drop_front().find('f')]->getType());
    FunctionType *Signature = typeOf(Math, Real);
    for (auto [Argument, Parameter] : zip_equal(Arguments, Signature->params()))
      Argument = convert(Argument, Parameter);
    return Emit(B, Math, Real, Arguments);
  }

  IRBuilder<> B;
  Instruction &At;
  MathEmitter Emit;
};

/// Returns what takes the instruction's place, if anything does.
Value *lower(Instruction &I, MathEmitter Emit) {
  if (isa<FPMathOperator>(I))
    I.setHasAllowContract(false);
  if (I.getOpcode() == Instruction::FRem)
    return Lowering(I, Emit).remainder();
  auto IsWide = [](Type *T) { return T->isIntegerTy() && T->getIntegerBitWidth() > 64; };
  // The backend would call the compiler's own library.
  if (isa<SIToFPInst, UIToFPInst>(I) && IsWide(I.getOperand(0)->getType()))
    return Lowering(I, Emit).fromWideInteger();
  if (isa<FPToSIInst, FPToUIInst>(I) && IsWide(I.getType()))
    return Lowering(I, Emit).toWideInteger();

  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !callsDeclaration(*Call) || isNativeIntrinsic(*Call))
    return nullptr;
  if (isByteComparison(*Call))
    Call->setCalledFunction(defineByteComparison(*I.getModule(), Call->getFunctionType()));
  else if (const MathFunction *Math = matchMath(*Call))
    return Lowering(I, Emit).call(*Math);
  return nullptr;
}

} // namespace

void lowerLibraryCalls(Function &Code, MathEmitter Emit) {
  for (Instruction &I : make_early_inc_range(instructions(Code)))
    if (Value *Replacement = lower(I, Emit)) {
      I.replaceAllUsesWith(Replacement);
      I.eraseFromParent();
    }
}

} // namespace axlec
