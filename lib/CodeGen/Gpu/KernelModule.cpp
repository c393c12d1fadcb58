#include "KernelModule.h"
#include "CodeGen/Gpu/Ptx/Libdevice.h"
#include "CodeGen/Gpu/Ptx/PtxCompiler.h"

using namespace llvm;

namespace axlec {

KernelModule::KernelModule(LLVMContext &Context, unsigned Target, const CodeGenOptions &Options)
    : Code(std::make_unique<llvm::Module>("axle", Context)), Imports(*Code), Target(Target),
      Options(Options) {
  retargetToDevice(*Code);
  if (Options.LineInfo)
    Lines.emplace(*Code, Options);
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
  auto Import = [&](Function *F) { return Imports.import(F); };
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

std::unique_ptr<llvm::Module> KernelModule::finish() {
  // Before inlining: a math call must not fold with the host's rounding at one use of a value only.
  lowerMath(*Code, Options.FastMath);
  for (auto &[Kernel, Values] : Kernels) {
    inlineCalls(*Kernel, [](Function &) { return true; });
    for (CallInst *Call :
         callsIn(*Kernel, [](Function &F) { return F.getName() == BoundsFunction; }))
      Call->eraseFromParent();
    for_each(callsIn(*Kernel, [](Function &F) { return F.getName() == FaultFunction; }),
             lowerFault);
    bindArguments(*Kernel, Values);
  }
  if (Lines)
    Lines->finish();
  return std::move(Code);
}

} // namespace axlec
