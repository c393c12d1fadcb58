#include "Halves.h"

#include "CodeGen/Emitter.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

constexpr int64_t SignOfHalf = 0x8000, MagnitudeOfHalf = 0x7fff, InfinityOfHalf = 0x7c00;
constexpr int64_t MagnitudeOfFloat = 0x7fffffff, InfinityOfFloat = 0x7f800000;
/// How many more digits a float has than a half, and the gap between their exponents' biases.
constexpr int64_t MoreDigits = 13, BiasGap = int64_t{127 - 15} << 23;

class HalfLowering : Emitter {
public:
  HalfLowering(Instruction &At, const Processor &Target) : Emitter(&At), At(At), Target(Target) {}

  /// What takes the instruction's place, if anything does.
  Value *lower() {
    Type *Result = At.getType();
    if (isa<FPExtInst, FPTruncInst>(At))
      return convert(At.getOperand(0), Result);
    if (isa<SIToFPInst, UIToFPInst>(At))
      return convert(fromInteger(), Result);
    if (At.getOpcode() == Instruction::FNeg)
      return CreateBitCast(bits(At.getOperand(0)) ^ INT16_MIN, Result);
    auto *Call = dyn_cast<IntrinsicInst>(&At);
    if (Call)
      return lowerIntrinsic(*Call);
    if (!isa<BinaryOperator, FCmpInst, FPToSIInst, FPToUIInst>(At))
      return nullptr;
    Instruction *Copy = At.clone();
    for (Use &Operand : Copy->operands())
      Operand.set(convert(Operand, getFloatTy()));
    if (!Result->is16bitFPTy())
      return Insert(Copy);
    Copy->mutateType(getFloatTy());
    return convert(Insert(Copy), Result);
  }

private:
  Int bits(Value *Real) {
    return wrap(CreateBitCast(Real, getIntNTy(Real->getType()->getScalarSizeInBits())));
  }
  Int word(Value *Narrow) { return wrap(CreateZExt(bits(Narrow), getInt32Ty())); }
  Value *asFloat(Int Bits) { return CreateBitCast(Bits, getFloatTy()); }
  Constant *number(double Value) { return ConstantFP::get(getFloatTy(), Value); }

  Value *lowerIntrinsic(IntrinsicInst &Call) {
    Value *First = Call.getArgOperand(0);
    switch (Call.getIntrinsicID()) {
    case Intrinsic::fabs:
      return CreateBitCast(bits(First) & MagnitudeOfHalf, At.getType());
    case Intrinsic::copysign:
      return CreateBitCast((bits(First) & MagnitudeOfHalf) |
                               (bits(Call.getArgOperand(1)) & INT16_MIN),
                           At.getType());
    case Intrinsic::is_fpclass:
      return CreateIntrinsic(Intrinsic::is_fpclass, {getFloatTy()},
                             {ofSameClass(First), Call.getArgOperand(1)});
    default:
      const Values Operands(
          map_range(Call.args(), [&](Value *X) { return convert(X, getFloatTy()); }));
      return convert(CreateIntrinsic(Call.getIntrinsicID(), {getFloatTy()}, Operands),
                     At.getType());
    }
  }

  Value *ofSameClass(Value *Narrow) {
    if (Narrow->getType()->isBFloatTy())
      return toFloat(Narrow);
    const Int Magnitude = word(Narrow) & MagnitudeOfHalf;
    return asFloat((word(Narrow) & SignOfHalf) << 16 | Magnitude << MoreDigits |
                   select(Magnitude >= InfinityOfHalf, i32(InfinityOfFloat), i32(0)));
  }

  Value *toFloat(Value *Narrow) {
    if (Narrow->getType()->isBFloatTy())
      return asFloat(word(Narrow) << 16);
    if (Target.hasFma())
      return CreateFPExt(Narrow, getFloatTy());
    const Int Magnitude = word(Narrow) & MagnitudeOfHalf, Moved = Magnitude << MoreDigits;
    const Int Subnormal = bits(CreateFMul(CreateSIToFP(Magnitude, getFloatTy()), number(0x1p-24)));
    return asFloat((word(Narrow) & SignOfHalf) << 16 |
                   select(Magnitude >= InfinityOfHalf, Moved | InfinityOfFloat,
                          select(Magnitude < 0x400, Subnormal, Moved + BiasGap)));
  }

  /// To the nearest, or to the even one.
  Int dropDigits(Int Bits, int64_t Count) {
    return (Bits + ((int64_t{1} << (Count - 1)) - 1) + (Bits >> Count & 1)) >> Count;
  }

  Value *fromFloat(Value *Real, Type *To) {
    if (To->isHalfTy() && Target.hasFma())
      return CreateFPTrunc(Real, To);
    const Int Bits = bits(Real), IsNan = wrap(CreateFCmpUNO(Real, Real));
    auto Finish = [&](Int Result) { return CreateBitCast(CreateTrunc(Result, getInt16Ty()), To); };
    if (To->isBFloatTy())
      return Finish(select(IsNan, Bits >> 16 | 0x40, dropDigits(Bits, 16)));
    const Int Magnitude = Bits & MagnitudeOfFloat;
    // The last digit of 0.5 is worth the least half.
    const Int Subnormal = bits(CreateFAdd(asFloat(Magnitude), number(0.5))) - bits(number(0.5));
    const Int Finite = select(Magnitude < bits(number(0x1p-14)), Subnormal,
                              min(dropDigits(Magnitude - BiasGap, MoreDigits), InfinityOfHalf));
    return Finish((Bits >> 16 & SignOfHalf) |
                  select(IsNan, (Magnitude >> MoreDigits & 0x3ff) | 0x7e00, Finite));
  }

  /// The neighbouring float with an odd last digit, unless it is exact. Rounding that again gives
  /// what rounding once would.
  Value *roundToOdd(Value *Double) {
    Value *Near = CreateFPTrunc(Double, getFloatTy()), *Back = CreateFPExt(Near, getDoubleTy());
    auto Size = [&](Value *X) { return CreateUnaryIntrinsic(Intrinsic::fabs, X); };
    return asFloat((bits(Near) - wrap(CreateFCmpOGT(Size(Back), Size(Double)))) |
                   wrap(CreateFCmpONE(Back, Double)));
  }

  /// A float or a double that rounds as the integer does.
  Value *fromInteger() {
    Int Number = wrap(At.getOperand(0));
    const unsigned Bits = At.getOperand(0)->getType()->getIntegerBitWidth();
    const bool IsSigned = isa<SIToFPInst>(At);
    if (constexpr int64_t Exact = int64_t{1} << 53, Low = 0x7ff; Bits > 53) {
      const Int IsLarge = wrap(CreateICmpUGE(IsSigned ? Number + Exact : Number,
                                             Number.like(IsSigned ? 2 * Exact : Exact)));
      Number = select(IsLarge, (Number | ((Number & Low) + Low)) & ~Low, Number);
    }
    return CreateCast(cast<CastInst>(At).getOpcode(), Number,
                      Bits <= 24 ? getFloatTy() : getDoubleTy());
  }

  Value *convert(Value *Real, Type *To) {
    if (Real->getType()->is16bitFPTy())
      Real = toFloat(Real);
    if (!To->is16bitFPTy())
      return CreateFPExt(Real, To);
    return fromFloat(Real->getType()->isDoubleTy() ? roundToOdd(Real) : Real, To);
  }

  Instruction &At;
  const Processor &Target;
};

} // namespace

void lowerHalves(Function &Code, const Processor &Target) {
  for (Instruction &I : make_early_inc_range(instructions(Code))) {
    if (!I.getType()->is16bitFPTy() &&
        none_of(I.operands(), [](Value *Operand) { return Operand->getType()->is16bitFPTy(); }))
      continue;
    if (Value *Replacement = HalfLowering(I, Target).lower()) {
      I.replaceAllUsesWith(Replacement);
      I.eraseFromParent();
    }
  }
}

} // namespace axlec::cpu
