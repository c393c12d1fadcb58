#include "SideEffects.h"

#include "Diagnoser.h"
#include "Provenance.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec {
namespace {

/// On a pointer argument of an indirect call: the callee may not write through it.
constexpr StringLiteral ForeignAttribute = "axle.foreign";
/// On that call itself.
constexpr StringLiteral FencedAttribute = "axle.fenced";

/// Globals have a diagnostic of their own.
bool isOwnOrGlobal(const Value *Root) { return isa<AllocaInst, GlobalValue>(Root); }

} // namespace

void refuseSideEffects(Function &Fenced) {
  LLVMContext &Context = Fenced.getContext();
  Provenance Origins(Fenced);
  for (Instruction &I : instructions(Fenced)) {
    for (Access Each : accessesOf(I)) {
      if (all_of(Origins.roots(Each.Pointer), isOwnOrGlobal))
        continue;
      if (Each.Writes)
        deferRefusal(DiagId::SideEffect, I);
      else if (isa<LoadInst>(I))
        I.setMetadata(CapturedLoadTag, MDNode::get(Context, {}));
    }
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !Call->isIndirectCall())
      continue;
    Call->addFnAttr(Attribute::get(Context, FencedAttribute));
    for (Use &Operand : Call->args())
      if (Operand->getType()->isPointerTy() && !Origins.isLocal(Operand))
        Call->addParamAttr(Operand.getOperandNo(), Attribute::get(Context, ForeignAttribute));
  }
}

void refuseLateSideEffects(CallInst &Call) {
  if (!Call.hasFnAttr(FencedAttribute))
    return;
  auto IsWritable = [&](const Value *Root) {
    const auto *Parameter = dyn_cast<Argument>(Root);
    if (!Parameter)
      return isOwnOrGlobal(Root);
    return Parameter->hasByValAttr() ||
           !Call.getAttributes().hasParamAttr(Parameter->getArgNo(), ForeignAttribute);
  };
  Function &Callee = *Call.getCalledFunction();
  Provenance Origins(Callee);
  for (Instruction &I : instructions(Callee)) {
    SmallVector<Access, 2> Accesses = accessesOf(I);
    // What a further unknown function does with a pointer cannot be seen from here.
    if (auto *Inner = dyn_cast<CallInst>(&I); Inner && Inner->isIndirectCall())
      for (Use &Operand : Inner->args())
        if (Operand->getType()->isPointerTy())
          Accesses.push_back({Operand, true});
    for (Access Each : Accesses)
      if (Each.Writes && !all_of(Origins.roots(Each.Pointer), IsWritable)) {
        deferRefusal(DiagId::SideEffect, Call);
        return;
      }
  }
}

bool isLateLibrarySideEffect(Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && any_of(accessesOf(I), [&](Access Each) {
           unsigned Index = find(Call->args(), Each.Pointer) - Call->arg_begin();
           return Each.Writes && Call->getAttributes().hasParamAttr(Index, ForeignAttribute);
         });
}

} // namespace axlec
