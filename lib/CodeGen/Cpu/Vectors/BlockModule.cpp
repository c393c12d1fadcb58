#include "BlockModule.h"

#include "CodeGen/CompilerPool.h"
#include "CodeGen/Cpu/X86/Backend.h"
#include "CodeGen/Cpu/X86/Halves.h"
#include "CodeGen/Cpu/X86/LowerScalars.h"
#include "CodeGen/Cpu/X86/Widener.h"
#include "Transforms/FusedFunction.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec::cpu {

BlockModule::BlockModule(LLVMContext &Context, const Processor &Target)
    : Target(Target), Code(newModule(Context)), Imports(*Code) {}

Function *BlockModule::declare(StringRef Name, Type *Result, ArrayRef<Type *> MoreParameters,
                               std::vector<format::ValueWords> Values) {
  SmallVector<Type *> Parameters{PointerType::getUnqual(Code->getContext())};
  append_range(Parameters, MoreParameters);
  Function *F = Function::Create(
      FunctionType::get(Result, Parameters, false),
      Name.empty() ? GlobalValue::InternalLinkage : GlobalValue::ExternalLinkage, Name, *Code);
  // With these LLVM takes the words' loads out of loops.
  F->addParamAttrs(0, AttrBuilder(F->getContext())
                          .addAttribute(Attribute::NoAlias)
                          .addAttribute(Attribute::ReadOnly)
                          .addAlignmentAttr(16)
                          .addDereferenceableAttr(8 * format::MaxCpuWords));
  Declared.emplace_back(F, std::move(Values));
  return F;
}

Function *BlockModule::scalar(Function *Foreign) {
  Function *Copy = Imports.import(Foreign);
  if (!Lowered.insert(Copy).second)
    return Copy;
  stripDebugInfo(*Copy);
  lowerScalars(*Copy, Target, isContracted(*Foreign));
  if (Copy->size() > 1 || any_of(Copy->front(), IsaPred<AllocaInst>))
    runPasses(*Copy, "sroa,simplifycfg,lower-switch,loop-simplify,lcssa");
  return Copy;
}

Function *BlockModule::widened(Function *Foreign, const SmallBitVector &Varying, unsigned Width) {
  Function *&Known = Wide[{Foreign, Varying, Width}];
  return Known ? Known : Known = widenFunction(*scalar(Foreign), Varying, Width, Target);
}

static bool readsArguments(const Value *Used) {
  if (isa<GlobalValue>(Used))
    return argumentIndex(Used).has_value();
  return isa<Constant>(Used) && any_of(cast<User>(Used)->operand_values(), readsArguments);
}

/// A call costs little beside so much work, and the function is then compiled once.
static bool staysApart(Function &F) {
  constexpr unsigned LeastInstructions = 160;
  return F.getInstructionCount() >= LeastInstructions && !F.hasOneUse() &&
         none_of(instructions(F),
                 [](Instruction &I) { return any_of(I.operand_values(), readsArguments); });
}

llvm::Module &BlockModule::finish() {
  for (auto &[F, Values] : Declared) {
    lowerHalves(*F, Target);
    inlineCalls(*F, [](Function &Callee) { return !staysApart(Callee); });
    bindArguments(*F, Values);
  }
  return *Code;
}

} // namespace axlec::cpu
