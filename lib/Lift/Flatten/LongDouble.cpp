#include "LongDouble.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>
#include <cstring>

using namespace llvm;

namespace axlec {
namespace {

using HostFunction = long double (*)(long double);

HostFunction hostFunctionOf(const IntrinsicInst &Call) {
  return StringSwitch<HostFunction>(Intrinsic::getBaseName(Call.getIntrinsicID()))
      .Case("llvm.exp", expl)
      .Case("llvm.exp2", exp2l)
      .Case("llvm.log", logl)
      .Case("llvm.log10", log10l)
      .Case("llvm.log2", log2l)
      .Case("llvm.sqrt", sqrtl)
      .Default(nullptr);
}

/// axlec runs on x86-64, so its own `long double` is the program's.
APFloat apply(HostFunction Function, const APFloat &Argument) {
  constexpr unsigned Bits = 80;
  long double Number = 0;
  std::memcpy(&Number, Argument.bitcastToAPInt().getRawData(), Bits / 8);
  Number = Function(Number);
  uint64_t Words[2] = {};
  std::memcpy(Words, &Number, Bits / 8);
  return {Argument.getSemantics(), APInt(Bits, Words)};
}

} // namespace

bool usesLongDouble(const Instruction &I) {
  auto IsTooWide = [](const Value *V) {
    const Type *Scalar = V->getType()->getScalarType();
    return Scalar->isX86_FP80Ty() || Scalar->isFP128Ty() || Scalar->isPPC_FP128Ty();
  };
  return IsTooWide(&I) || any_of(I.operands(), IsTooWide);
}

bool foldLongDoubleCalls(Function &Entry) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(Entry))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    const HostFunction Function =
        Call && Call->getType()->isX86_FP80Ty() ? hostFunctionOf(*Call) : nullptr;
    const auto *Argument = Function ? dyn_cast<ConstantFP>(Call->getArgOperand(0)) : nullptr;
    if (!Argument)
      continue;
    Call->replaceAllUsesWith(
        ConstantFP::get(I.getContext(), apply(Function, Argument->getValue())));
    Call->eraseFromParent();
    Changed = true;
  }
  return Changed;
}

} // namespace axlec
