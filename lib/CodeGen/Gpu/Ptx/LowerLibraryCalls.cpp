// Maps <cmath> and LLVM's intrinsics to what NVPTX and libdevice have. Anything that is not listed
// here is refused before code generation, because the backend aborts on much of it.
#include "LowerLibraryCalls.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;

namespace axlec {
namespace {

/// A function of <cmath>, by its name for double.
struct MathFunction {
  StringRef Name;
  /// The result, then the parameters: f is the floating type, i int, l long, p a pointer, v void.
  StringRef Signature;
  /// Set where the GPU has an exact instruction; otherwise libdevice has a function of this name.
  Intrinsic::ID Native = Intrinsic::not_intrinsic;
};

// clang-format off
constexpr MathFunction MathFunctions[] = {
    {"ceil", "ff", Intrinsic::ceil},          {"copysign", "fff", Intrinsic::copysign},
    {"fabs", "ff", Intrinsic::fabs},          {"floor", "ff", Intrinsic::floor},
    {"fma", "ffff", Intrinsic::fma},          {"fmax", "fff", Intrinsic::maxnum},
    {"fmin", "fff", Intrinsic::minnum},       {"nearbyint", "ff", Intrinsic::nearbyint},
    {"rint", "ff", Intrinsic::rint},          {"roundeven", "ff", Intrinsic::roundeven},
    {"sqrt", "ff", Intrinsic::sqrt},          {"trunc", "ff", Intrinsic::trunc},
    {"acos", "ff"},       {"acosh", "ff"},     {"asin", "ff"},      {"asinh", "ff"},
    {"atan", "ff"},       {"atan2", "fff"},    {"atanh", "ff"},     {"cbrt", "ff"},
    {"cos", "ff"},        {"cosh", "ff"},      {"erf", "ff"},       {"erfc", "ff"},
    {"exp", "ff"},        {"exp10", "ff"},     {"exp2", "ff"},      {"expm1", "ff"},
    {"fdim", "fff"},      {"fmod", "fff"},     {"frexp", "ffp"},    {"hypot", "fff"},
    {"ilogb", "if"},      {"j0", "ff"},        {"j1", "ff"},        {"jn", "fif"},
    {"ldexp", "ffi"},     {"lgamma", "ff"},    {"llrint", "lf"},    {"llround", "lf"},
    {"log", "ff"},        {"log10", "ff"},     {"log1p", "ff"},     {"log2", "ff"},
    {"logb", "ff"},       {"lrint", "lf"},     {"lround", "lf"},    {"modf", "ffp"},
    {"nextafter", "fff"}, {"pow", "fff"},      {"powi", "ffi"},     {"remainder", "fff"},
    {"remquo", "fffp"},   {"round", "ff"},     {"rsqrt", "ff"},     {"scalbln", "ffl"},
    {"scalbn", "ffi"},    {"sin", "ff"},       {"sincos", "vfpp"},  {"sinh", "ff"},
    {"tan", "ff"},        {"tanh", "ff"},      {"tgamma", "ff"},    {"y0", "ff"},
    {"y1", "ff"},         {"yn", "fif"},       {"nan", "fp"},
};
// clang-format on

const MathFunction *findMath(StringRef Name) {
  const auto *Found = find_if(MathFunctions, [&](const MathFunction &F) { return F.Name == Name; });
  return Found == std::end(MathFunctions) ? nullptr : Found;
}

FunctionType *typeOf(const MathFunction &Math, Type *Real) {
  LLVMContext &Context = Real->getContext();
  SmallVector<Type *, 4> Types;
  for (char Letter : Math.Signature)
    Types.push_back(Letter == 'f'   ? Real
                    : Letter == 'p' ? PointerType::getUnqual(Context)
                    : Letter == 'v' ? Type::getVoidTy(Context)
                                    : Type::getIntNTy(Context, Letter == 'i' ? 32 : 64));
  return FunctionType::get(Types.front(), ArrayRef(Types).drop_front(), false);
}

/// What a call to the C library computes, if it has the name and the type of a known function.
const MathFunction *matchLibm(const CallBase &Call) {
  StringRef Name = Call.getCalledFunction()->getName();
  Name.consume_front("__nv_");
  auto Match = [&](StringRef Stem, Type *Real) {
    const MathFunction *Math = findMath(Stem);
    return Math && typeOf(*Math, Real) == Call.getFunctionType() ? Math : nullptr;
  };
  if (const MathFunction *Math = Match(Name, Type::getDoubleTy(Call.getContext())))
    return Math;
  return Name.ends_with("f") ? Match(Name.drop_back(), Type::getFloatTy(Call.getContext()))
                             : nullptr;
}

bool isDeviceFloat(const Type *T) { return T->is16bitFPTy() || T->isFloatTy() || T->isDoubleTy(); }

const MathFunction *matchIntrinsic(const CallBase &Call) {
  if (Call.arg_empty() || !isDeviceFloat(Call.getArgOperand(0)->getType()))
    return nullptr;
  const StringRef Name = Intrinsic::getBaseName(Call.getIntrinsicID()).split('.').second;
  return findMath(StringSwitch<StringRef>(Name)
                      .Case("fmuladd", "fma")
                      .Cases({"minnum", "minimumnum"}, "fmin")
                      .Cases({"maxnum", "maximumnum"}, "fmax")
                      .Default(Name));
}

const MathFunction *matchMath(const CallBase &Call) {
  return Call.getIntrinsicID() ? matchIntrinsic(Call) : matchLibm(Call);
}

/// Intrinsics that NVPTX lowers exactly, or that vanish before it sees them.
bool isNativeIntrinsic(const CallBase &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::abs:
  case Intrinsic::assume:
  case Intrinsic::bitreverse:
  case Intrinsic::bswap:
  case Intrinsic::ctlz:
  case Intrinsic::ctpop:
  case Intrinsic::cttz:
  case Intrinsic::donothing:
  case Intrinsic::expect:
  case Intrinsic::expect_with_probability:
  case Intrinsic::experimental_noalias_scope_decl:
  case Intrinsic::fshl:
  case Intrinsic::fshr:
  case Intrinsic::invariant_end:
  case Intrinsic::invariant_start:
  case Intrinsic::is_constant:
  case Intrinsic::lifetime_end:
  case Intrinsic::lifetime_start:
  case Intrinsic::memcpy:
  case Intrinsic::memmove:
  case Intrinsic::memset:
  case Intrinsic::objectsize:
  case Intrinsic::ptrmask:
  case Intrinsic::sadd_sat:
  case Intrinsic::sadd_with_overflow:
  case Intrinsic::scmp:
  case Intrinsic::smax:
  case Intrinsic::smin:
  case Intrinsic::ssub_sat:
  case Intrinsic::ssub_with_overflow:
  case Intrinsic::trap:
  case Intrinsic::uadd_sat:
  case Intrinsic::uadd_with_overflow:
  case Intrinsic::ucmp:
  case Intrinsic::umax:
  case Intrinsic::umin:
  case Intrinsic::usub_sat:
  case Intrinsic::usub_with_overflow:
    return true;
  case Intrinsic::smul_with_overflow:
  case Intrinsic::umul_with_overflow:
    return Call.getArgOperand(0)->getType()->getScalarSizeInBits() <= 64;
  case Intrinsic::copysign:
  case Intrinsic::fabs:
  case Intrinsic::is_fpclass:
  case Intrinsic::maximum:
  case Intrinsic::minimum:
    return isDeviceFloat(Call.getArgOperand(0)->getType()->getScalarType());
  default:
    return false;
  }
}

/// `==` on arrays of integers comes to this.
bool isByteComparison(const CallBase &Call) {
  const StringRef Name = Call.getCalledFunction()->getName();
  IRBuilder<> B(Call.getContext());
  return (Name == "memcmp" || Name == "bcmp") &&
         Call.getFunctionType() ==
             FunctionType::get(B.getInt32Ty(), {B.getPtrTy(), B.getPtrTy(), B.getInt64Ty()}, false);
}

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
  Lowering(Instruction &At, bool FastMath) : B(&At), At(At), FastMath(FastMath) {}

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
    Value *IsNegative = isa<SIToFPInst>(At) ? B.CreateIsNeg(X) : B.getFalse();
    Value *Magnitude = B.CreateSelect(IsNegative, B.CreateNeg(X), X);
    Value *Zeros =
        B.CreateAnd(B.CreateBinaryIntrinsic(Intrinsic::ctlz, Magnitude, B.getFalse()), 127);
    Value *Aligned = B.CreateShl(Magnitude, Zeros);
    Value *Sticky = B.CreateIsNotNull(B.CreateTrunc(Aligned, B.getInt64Ty()));
    Value *Top = B.CreateTrunc(B.CreateLShr(Aligned, 64), B.getInt64Ty());
    Top = B.CreateOr(Top, B.CreateZExt(Sticky, B.getInt64Ty()));

    constexpr uint64_t Bias = 1023, FractionBits = 52;
    Value *Exponent = B.CreateSub(B.getInt64(Bias + 64), B.CreateTrunc(Zeros, B.getInt64Ty()));
    Value *Scale = B.CreateBitCast(B.CreateShl(Exponent, FractionBits), B.getDoubleTy());
    Type *Real = widened(At.getType());
    Value *Rounded = B.CreateUIToFP(Top, Real);
    Value *Result = B.CreateFMul(Rounded, convert(Scale, Real));
    return convert(B.CreateSelect(IsNegative, B.CreateFNeg(Result), Result), At.getType());
  }

  Value *toWideInteger() {
    auto Real = [&](double V) { return ConstantFP::get(B.getDoubleTy(), V); };
    Value *X = convert(At.getOperand(0), B.getDoubleTy());
    Value *Magnitude = B.CreateUnaryIntrinsic(Intrinsic::fabs, X);
    Value *High = B.CreateFPToUI(B.CreateFMul(Magnitude, Real(0x1p-64)), B.getInt64Ty());
    Value *Upper = B.CreateFMul(B.CreateUIToFP(High, B.getDoubleTy()), Real(0x1p64));
    Value *Low = B.CreateFPToUI(B.CreateFSub(Magnitude, Upper), B.getInt64Ty());
    Value *Result = B.CreateShl(B.CreateZExt(High, At.getType()), 64);
    Result = B.CreateOr(Result, B.CreateZExt(Low, At.getType()));
    Value *Negated = B.CreateNeg(Result);
    return B.CreateSelect(B.CreateFCmpOLT(X, Real(0)), Negated, Result);
  }

private:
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
    CallInst *Result =
        B.CreateCall(At.getModule()->getOrInsertFunction(Name, Signature), Arguments);
    Result->setDoesNotThrow();
    Result->addFnAttr(Attribute::WillReturn);
    Result->setMemoryEffects(Math.Signature.contains('p') ? MemoryEffects::argMemOnly()
                                                          : MemoryEffects::none());
    return Math.Name == "hypot" ? unlessOneSideIsNegligible(Result, Arguments[0], Arguments[1])
                                : Result;
  }

  /// Libdevice's last ulp can carry the hypotenuse of the largest number over to infinity.
  Value *unlessOneSideIsNegligible(Value *Hypotenuse, Value *X, Value *Y) {
    X = B.CreateUnaryIntrinsic(Intrinsic::fabs, X);
    Y = B.CreateUnaryIntrinsic(Intrinsic::fabs, Y);
    const int Precision = X->getType()->getFPMantissaWidth();
    Constant *Share = ConstantFP::get(X->getType(), std::ldexp(1.0, -(Precision + 1) / 2));
    auto Dwarfs = [&](Value *Long, Value *Short) {
      return B.CreateFCmpOLT(Short, B.CreateFMul(Long, Share));
    };
    return B.CreateSelect(Dwarfs(X, Y), X, B.CreateSelect(Dwarfs(Y, X), Y, Hypotenuse));
  }

  IRBuilder<> B;
  Instruction &At;
  bool FastMath;
};

bool callsDeclaration(const CallBase &Call) {
  return Call.getCalledFunction() && Call.getCalledFunction()->isDeclaration();
}

/// Returns what takes the instruction's place, if anything does.
Value *lower(Instruction &I, bool FastMath) {
  if (isa<FPMathOperator>(I))
    I.setHasAllowContract(false);
  if (FastMath && I.getOpcode() == Instruction::FDiv && I.getType()->isFloatTy())
    I.setHasApproxFunc(true);
  if (I.getOpcode() == Instruction::FRem)
    return Lowering(I, FastMath).remainder();
  // The backend would call a library that the GPU does not have.
  if (isa<SIToFPInst, UIToFPInst>(I) && I.getOperand(0)->getType()->isIntegerTy(128))
    return Lowering(I, FastMath).fromWideInteger();
  if (isa<FPToSIInst, FPToUIInst>(I) && I.getType()->isIntegerTy(128))
    return Lowering(I, FastMath).toWideInteger();

  auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !callsDeclaration(*Call) || isNativeIntrinsic(*Call))
    return nullptr;
  if (isByteComparison(*Call))
    Call->setCalledFunction(defineByteComparison(*I.getModule(), Call->getFunctionType()));
  else if (const MathFunction *Math = matchMath(*Call))
    return Lowering(I, FastMath).call(*Math);
  return nullptr;
}

} // namespace

bool isSupportedLibraryCall(const CallBase &Call) {
  return callsDeclaration(Call) &&
         (isNativeIntrinsic(Call) || isByteComparison(Call) || matchMath(Call));
}

void lowerLibraryCalls(llvm::Module &Code, bool FastMath) {
  for (Function &F : Code)
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (Value *Replacement = lower(I, FastMath)) {
        I.replaceAllUsesWith(Replacement);
        I.eraseFromParent();
      }
  for (Function &F : make_early_inc_range(Code))
    if (F.isDeclaration() && F.use_empty())
      if (StringRef Name = F.getName();
          F.isIntrinsic() || findMath(Name) || (Name.consume_back("f") && findMath(Name)))
        F.eraseFromParent();
}

} // namespace axlec
