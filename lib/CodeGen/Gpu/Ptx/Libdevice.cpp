// Links NVIDIA's math library into a kernel's module.
#include "Libdevice.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace axlec {
namespace {

const Function *findUnresolved(const llvm::Module &Code) {
  for (const Function &F : Code)
    if (F.isDeclaration() && !F.use_empty() && F.getName().starts_with("__nv_"))
      return &F;
  return nullptr;
}

/// Libdevice asks how it is being compiled. LLVM's own pass would answer 0 for the precision of
/// square roots, which selects the approximate ones.
void answerQuestions(Function &F, unsigned Target, bool FastMath) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee ||
        (Callee->getName() != "__nvvm_reflect" && Callee->getName() != "llvm.nvvm.reflect"))
      continue;
    StringRef Question;
    getConstantStringInfo(Call->getArgOperand(0)->stripPointerCasts(), Question);
    const unsigned Answer = StringSwitch<unsigned>(Question)
                                .Case("__CUDA_ARCH", Target * 10)
                                .Case("__CUDA_FTZ", FastMath)
                                .Cases({"__CUDA_PREC_SQRT", "__CUDA_PREC_DIV"}, !FastMath)
                                .Default(0);
    Call->replaceAllUsesWith(ConstantInt::get(Call->getType(), Answer));
    Call->eraseFromParent();
  }
  // The branches not taken may hold instructions that this target lacks.
  for (BasicBlock &Block : F) {
    SimplifyInstructionsInBlock(&Block);
    ConstantFoldTerminator(&Block);
  }
  removeUnreachableBlocks(F);
}

} // namespace

Error linkLibdevice(llvm::Module &Code, StringRef Path, unsigned Target, bool FastMath) {
  if (!findUnresolved(Code))
    return Error::success();
  auto Failure = [&](const Twine &Why) {
    return createStringError("cannot use libdevice at '" + Path + "': " + Why +
                             "; name a CUDA toolkit with --cuda-path=");
  };
  auto Bytes = MemoryBuffer::getFile(Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!Bytes)
    return Failure(Bytes.getError().message());
  auto Library = getOwningLazyBitcodeModule(std::move(*Bytes), Code.getContext());
  if (!Library)
    return Failure(toString(Library.takeError()));
  (*Library)->setTargetTriple(Code.getTargetTriple());
  (*Library)->setDataLayout(Code.getDataLayout());

  SmallPtrSet<const GlobalValue *, 32> Own;
  for (const GlobalValue &G : Code.global_values())
    if (!G.isDeclaration())
      Own.insert(&G);
  if (Linker::linkModules(Code, std::move(*Library), Linker::LinkOnlyNeeded))
    return Failure("it does not link");
  if (const Function *Missing = findUnresolved(Code))
    return Failure("it lacks " + Missing->getName());

  for (GlobalValue &G : Code.global_values()) {
    if (G.isDeclaration() || Own.contains(&G))
      continue;
    G.setLinkage(GlobalValue::InternalLinkage);
    if (auto *F = dyn_cast<Function>(&G))
      answerQuestions(*F, Target, FastMath);
  }
  return Error::success();
}

} // namespace axlec
