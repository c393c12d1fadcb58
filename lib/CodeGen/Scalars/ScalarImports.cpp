#include "ScalarImports.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace axlec {

Value *ScalarImports::materialize(Value *Foreign) {
  auto *Original = dyn_cast<GlobalObject>(Foreign);
  if (!Original)
    return nullptr;
  const auto Linkage =
      Original->isDeclaration() ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage;
  if (!Original->isDeclaration())
    Unfinished.push_back(Original);
  if (auto *F = dyn_cast<Function>(Original)) {
    // A skeleton may have declared the same intrinsic.
    if (Function *Known = F->isDeclaration() ? Code.getFunction(F->getName()) : nullptr)
      return Known;
    // A user's function must not take the name of one in the library.
    Function *Copy = Function::Create(F->getFunctionType(), Linkage,
                                      F->isDeclaration() ? F->getName() : "", Code);
    Copy->setAttributes(F->getAttributes());
    return Copy;
  }
  auto *Variable = cast<GlobalVariable>(Original);
  auto *Copy =
      new GlobalVariable(Code, Variable->getValueType(), true, Linkage, nullptr,
                         Variable->isDeclaration() ? Variable->getName() : "axle_constant");
  Copy->setAlignment(Variable->getAlign());
  return Copy;
}

Function *ScalarImports::import(Function *Foreign) {
  auto *Copy = cast<Function>(MapValue(Foreign, Imported, RF_None, nullptr, this));
  while (!Unfinished.empty()) {
    const GlobalObject *Original = Unfinished.pop_back_val();
    if (auto *Variable = dyn_cast<GlobalVariable>(Original)) {
      Constant *Contents = MapValue(Variable->getInitializer(), Imported, RF_None, nullptr, this);
      cast<GlobalVariable>(Imported[Original])->setInitializer(Contents);
      continue;
    }
    auto *From = cast<Function>(Original);
    auto *To = cast<Function>(Imported[Original]);
    for (auto [Old, New] : zip_equal(From->args(), To->args()))
      Imported[&Old] = &New;
    SmallVector<ReturnInst *> Returns;
    CloneFunctionBodyInto(*To, *From, Imported, RF_None, Returns, "", nullptr, nullptr, this);
  }
  return Copy;
}

SmallVector<CallInst *> callsIn(Function &Caller, function_ref<bool(Function &)> Wanted) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(Caller))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && !Call->isInlineAsm() && Wanted(*Call->getCalledFunction()))
      Calls.push_back(Call);
  return Calls;
}

void inlineCalls(Function &Caller, function_ref<bool(Function &)> Wanted) {
  const auto Calls = callsIn(Caller, [&](Function &F) { return !F.isDeclaration() && Wanted(F); });
  // Last to first, since inlining moves all that follows the call in its block.
  for (CallInst *Call : reverse(Calls)) {
    InlineFunctionInfo Info;
    InlineFunction(*Call, Info);
  }
}

void bindArguments(Function &Kernel, ArrayRef<format::ValueWords> Values) {
  for (auto [Index, Word] : Values) {
    Constant *Global =
        Kernel.getParent()->getNamedGlobal((ArgumentGlobalPrefix + Twine(Index)).str());
    if (!Global)
      continue;
    convertUsersOfConstantsToInstructions(Global, &Kernel);
    IRBuilder<> B(&Kernel.front(), Kernel.front().begin());
    Global->replaceUsesWithIf(B.CreatePtrAdd(Kernel.getArg(0), B.getInt64(8 * Word)), [&](Use &U) {
      auto *User = dyn_cast<Instruction>(U.getUser());
      return User && User->getFunction() == &Kernel;
    });
  }
}

} // namespace axlec
