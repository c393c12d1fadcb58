#include "LibraryCalls.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace axlec {

// clang-format off
static constexpr MathFunction MathFunctions[] = {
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
static const MathFunction *matchLibm(const CallBase &Call) {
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

static bool isDeviceFloat(const Type *T) {
  return T->is16bitFPTy() || T->isFloatTy() || T->isDoubleTy();
}

static const MathFunction *matchIntrinsic(const CallBase &Call) {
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

bool isByteComparison(const CallBase &Call) {
  const StringRef Name = Call.getCalledFunction()->getName();
  IRBuilder<> B(Call.getContext());
  return (Name == "memcmp" || Name == "bcmp") &&
         Call.getFunctionType() ==
             FunctionType::get(B.getInt32Ty(), {B.getPtrTy(), B.getPtrTy(), B.getInt64Ty()}, false);
}

bool callsDeclaration(const CallBase &Call) {
  return Call.getCalledFunction() && Call.getCalledFunction()->isDeclaration();
}

bool isSupportedLibraryCall(const CallBase &Call) {
  return callsDeclaration(Call) &&
         (isNativeIntrinsic(Call) || isByteComparison(Call) || matchMath(Call));
}

} // namespace axlec
