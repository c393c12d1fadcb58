#include "Prune.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec {
namespace {

DenseSet<Constant *> reachableConstants(const Module &Program) {
  DenseSet<Constant *> Reached;
  SmallVector<Constant *> Pending;
  auto Reach = [&](Value *V) {
    if (auto *Next = dyn_cast_if_present<Constant>(V); Next && Reached.insert(Next).second)
      Pending.push_back(Next);
  };
  for (const Kernel *K : Program.allKernels())
    for (const Op &Each : K->Ops) {
      Reach(Each.Function);
      Reach(Each.Value);
    }
  while (!Pending.empty()) {
    Constant *Next = Pending.pop_back_val();
    for_each(Next->operands(), Reach);
    if (auto *F = dyn_cast<Function>(Next))
      for (Instruction &I : instructions(F))
        for_each(I.operands(), Reach);
  }
  return Reached;
}

void detachFromHost(GlobalObject &Object) {
  Object.setComdat(nullptr);
  Object.setSection("");
  Object.clearMetadata();
  Object.setVisibility(GlobalValue::DefaultVisibility);
  auto *Variable = dyn_cast<GlobalVariable>(&Object);
  if (!Variable || !Variable->hasInitializer())
    return;
  // The host's name may hold characters that PTX does not allow.
  Variable->setName("");
  Variable->setLinkage(GlobalValue::PrivateLinkage);
  Variable->setThreadLocal(false);
}

} // namespace

void pruneScalars(Module &Program, bool KeepLines) {
  llvm::Module &Code = *Program.Scalars;
  DenseSet<Constant *> Reached = reachableConstants(Program);
  SmallVector<GlobalValue *> Unused;
  for (GlobalValue &Each : Code.global_values())
    if (!Reached.contains(&Each))
      Unused.push_back(&Each);
  for (GlobalValue *Each : Unused) {
    if (auto *F = dyn_cast<Function>(Each))
      F->dropAllReferences();
    else
      Each->dropAllReferences();
  }
  for (GlobalValue *Each : Unused) {
    Each->removeDeadConstantUsers();
    Each->eraseFromParent();
  }

  for (GlobalObject &Each : Code.global_objects())
    detachFromHost(Each);
  unsigned Tables = 0;
  for (GlobalVariable &Each : Code.globals())
    if (Each.hasInitializer())
      Each.setName("axle_constant_" + Twine(Tables++));
  Code.getComdatSymbolTable().clear();
  Code.setModuleInlineAsm("");
  Code.setModuleIdentifier("");
  Code.setSourceFileName("");
  for (NamedMDNode &Each : make_early_inc_range(Code.named_metadata()))
    if (!KeepLines || Each.getName() != "llvm.dbg.cu")
      Code.eraseNamedMetadata(&Each);
}

} // namespace axlec
