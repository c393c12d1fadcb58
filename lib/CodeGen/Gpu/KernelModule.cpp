#include "KernelModule.h"
#include "CodeGen/Gpu/Ptx/LowerLibraryCalls.h"
#include "CodeGen/Gpu/Ptx/PtxCompiler.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace axlec {

KernelModule::KernelModule(LLVMContext &Context, unsigned Target, const CodeGenOptions &Options)
    : Code(std::make_unique<llvm::Module>("axle", Context)), Target(Target), Options(Options) {
  retargetToDevice(*Code);
  if (Options.LineInfo)
    Lines.emplace(*Code, Options);
}

Value *KernelModule::materialize(Value *Foreign) {
  auto *Original = dyn_cast<GlobalObject>(Foreign);
  if (!Original)
    return nullptr;
  const auto Linkage =
      Original->isDeclaration() ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage;
  if (!Original->isDeclaration())
    Unfinished.push_back(Original);
  if (auto *F = dyn_cast<Function>(Original)) {
    // A skeleton may have declared the same intrinsic.
    if (Function *Known = F->isDeclaration() ? Code->getFunction(F->getName()) : nullptr)
      return Known;
    // A user's function must not take the name of one in the library.
    Function *Copy = Function::Create(F->getFunctionType(), Linkage,
                                      F->isDeclaration() ? F->getName() : "", *Code);
    Copy->setAttributes(F->getAttributes());
    return Copy;
  }
  auto *Variable = cast<GlobalVariable>(Original);
  auto *Copy =
      new GlobalVariable(*Code, Variable->getValueType(), true, Linkage, nullptr,
                         Variable->isDeclaration() ? Variable->getName() : "axle_constant");
  Copy->setAlignment(Variable->getAlign());
  return Copy;
}

Function *KernelModule::import(Function *Foreign) {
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

static Function *declareKernel(llvm::Module &Code, StringRef Entry, const Variant &Shape) {
  LLVMContext &Context = Code.getContext();
  Function *Kernel = Function::Create(
      FunctionType::get(Type::getVoidTy(Context), {PointerType::get(Context, 0)}, false),
      GlobalValue::ExternalLinkage, Entry, Code);
  Kernel->setCallingConv(CallingConv::PTX_Kernel);
  Kernel->setConvergent();
  Kernel->setDoesNotThrow();
  Kernel->addFnAttr("nvvm.maxntid", std::to_string(Shape.Threads));
  if (Shape.BlocksToFit > 0)
    Kernel->addFnAttr("nvvm.minctasm", std::to_string(Shape.BlocksToFit));
  return Kernel;
}

unsigned KernelModule::add(StringRef Entry, const Stage &S, const Variant &Shape,
                           ParameterBlock &Block) {
  Function *Kernel = declareKernel(*Code, Entry, Shape);
  std::optional<Stage> Located;
  if (Lines) {
    Lines->add(*Kernel, S, S.Where);
    Located = withLines(S);
  }
  Machine M(*Kernel, Block, Target, Shape.Threads);
  if (Block.Guard)
    M.endUnlessSet(Block.Guard);
  auto Import = [&](Function *F) { return import(F); };
  StageCode Body(M, Located ? *Located : S, Shape.Space, Shape.Vectors, Options.FastMath, Import);
  Shape.Emit(Body, Shape);
  M.finish();
  NextTarget = std::min(NextTarget, M.nextTarget());
  if (Block.size() * 8 > 4096)
    requireNewerPtx(*Code);

  AttrBuilder Passed(M.getContext());
  Passed.addByValAttr(ArrayType::get(M.getInt64Ty(), Block.size())).addAlignmentAttr(16);
  Kernel->addParamAttrs(0, Passed.addAttribute(Attribute::ReadOnly));
  Kernels.emplace_back(Kernel, Block.Values);
  return M.sharedBytes();
}

static SmallVector<CallInst *> callsIn(Function &Kernel, function_ref<bool(Function &)> Wanted) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(Kernel))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && !Call->isInlineAsm() && Wanted(*Call->getCalledFunction()))
      Calls.push_back(Call);
  return Calls;
}

/// The first thread to claim the record writes its numbers there.
static void lowerFault(CallInst *Call) {
  BasicBlock *Before = Call->getParent(), *After = Before->splitBasicBlock(Call);
  Before->getTerminator()->eraseFromParent();
  Emitter E(Before);
  E.SetCurrentDebugLocation(Call->getDebugLoc());
  auto Word = [&](Type *As, unsigned Index) {
    return E.CreateLoad(As, E.offset(Call->getFunction()->getArg(0), 8 * Index));
  };
  Value *Record = Word(E.getPtrTy(1), format::FaultRecordWord);
  const Int Site =
      E.wrap(Word(E.getInt64Ty(), format::FirstSiteWord)) + E.wrap(Call->getArgOperand(0));
  Value *Claim = E.CreateAtomicCmpXchg(Record, E.i64(0), Site, Align(8), AtomicOrdering::Monotonic,
                                       AtomicOrdering::Monotonic,
                                       E.getContext().getOrInsertSyncScopeID("device"));
  E.when(E.wrap(E.CreateExtractValue(Claim, 1)), [&] {
    E.CreateStore(Call->getArgOperand(1), E.offset(Record, offsetof(format::FaultRecord, A)));
    E.CreateStore(Call->getArgOperand(2), E.offset(Record, offsetof(format::FaultRecord, B)));
  });
  E.CreateBr(After);
  Call->eraseFromParent();
}

/// Points the scalar code's reads of value parameters at the parameter block.
static void bindArguments(Function &Kernel, ArrayRef<format::ValueWords> Values) {
  for (auto [Index, Word] : Values) {
    Constant *Global =
        Kernel.getParent()->getNamedGlobal((ArgumentGlobalPrefix + Twine(Index)).str());
    if (!Global)
      continue;
    convertUsersOfConstantsToInstructions(Global, &Kernel);
    Emitter E(&Kernel.front(), Kernel.front().begin());
    Global->replaceUsesWithIf(E.offset(Kernel.getArg(0), 8 * Word), [&](Use &U) {
      auto *User = dyn_cast<Instruction>(U.getUser());
      return User && User->getFunction() == &Kernel;
    });
  }
}

std::unique_ptr<llvm::Module> KernelModule::finish() {
  // Before inlining: a math call must not fold with the host's rounding at one use of a value only.
  lowerLibraryCalls(*Code, Options.FastMath);
  for (auto &[Kernel, Values] : Kernels) {
    // Last to first, since inlining moves all that follows the call in its block.
    const auto Calls = callsIn(*Kernel, [](Function &F) { return !F.isDeclaration(); });
    for (CallInst *Call : reverse(Calls)) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
    for_each(callsIn(*Kernel, [](Function &F) { return F.getName() == FaultFunction; }),
             lowerFault);
    bindArguments(*Kernel, Values);
  }
  if (Lines)
    Lines->finish();
  return std::move(Code);
}

} // namespace axlec
