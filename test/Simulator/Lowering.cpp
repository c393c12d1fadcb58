#include "Lowering.h"

#include "HostMath.h"
#include "Primitives.h"
#include "Settings.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace axle::sim {
namespace {

class Lowering {
public:
  Lowering(Module &M, unsigned Arch)
      : M(M), Layout(M.getDataLayout()), Builder(M.getContext()), Arch(Arch) {}

  LoweredModule run() && {
    StripDebugInfo(M);
    for (Function &F : M)
      for (Instruction *I : to_vector(make_pointer_range(instructions(F))))
        lowerInstruction(*I);
    for (GlobalVariable &Global : make_early_inc_range(M.globals()))
      lowerGlobal(Global);
    for (Function *F : to_vector(make_pointer_range(M))) {
      if (F->isDeclaration())
        bindDeclaration(*F);
      else
        lowerDefinition(*F);
    }
    return std::move(Result);
  }

private:
  void refuse(const Twine &Why) { Result.Errors += (Why + "\n").str(); }

  Value *callHook(StringRef Name, Type *Returned, ArrayRef<Value *> Arguments = {}) {
    auto Types = to_vector(map_range(Arguments, [](Value *V) { return V->getType(); }));
    return Builder.CreateCall(
        M.getOrInsertFunction(Name, FunctionType::get(Returned, Types, false)), Arguments);
  }

  Value *addressOf(Value *Pointer) { return Builder.CreatePtrToInt(Pointer, Builder.getInt64Ty()); }
  Value *sizeOf(Type *T) { return Builder.getInt64(Layout.getTypeStoreSize(T)); }

  /// The size of \p Object if it is a variable or a by-value parameter.
  std::optional<uint64_t> localSize(const Value *Object) const {
    if (auto *Variable = dyn_cast<AllocaInst>(Object))
      return Variable->getAllocationSize(Layout);
    if (auto *Parameter = dyn_cast<Argument>(Object); Parameter && Parameter->hasByValAttr())
      return Layout.getTypeAllocSize(Parameter->getParamByValType());
    return std::nullopt;
  }

  bool isProvablySafe(Value *Pointer, Value *Size, Align Alignment) const {
    APInt Offset(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
    Value *Object = Pointer->stripAndAccumulateConstantOffsets(Layout, Offset, true);
    std::optional<uint64_t> ObjectSize = localSize(Object);
    auto *Bytes = dyn_cast<ConstantInt>(Size);
    return ObjectSize && Bytes &&
           Extent{0, *ObjectSize}.holds(Offset.getZExtValue(), Bytes->getZExtValue()) &&
           commonAlignment(Object->getPointerAlignment(Layout), Offset.getZExtValue()) >= Alignment;
  }

  /// Has the access through \p Pointer checked, and redirected to where the host keeps the bytes.
  void guard(Use &Pointer, Value *Size, Align Alignment, AccessKind Kind) {
    if (!isAtomic(Kind) && isProvablySafe(Pointer, Size, Alignment))
      return;
    SmallVector<Value *, 6> Arguments{
        addressOf(Pointer), Builder.CreateZExt(Size, Builder.getInt64Ty()),
        Builder.getInt32(Alignment.value()), Builder.getInt32(to_underlying(Kind))};

    Value *Object = Pointer->stripPointerCasts();
    while (auto *Step = dyn_cast<GetElementPtrInst>(Object))
      Object = Step->getPointerOperand()->stripPointerCasts();
    if (std::optional<uint64_t> ObjectSize = localSize(Object); ObjectSize && !isAtomic(Kind)) {
      Arguments.append({addressOf(Object), Builder.getInt64(*ObjectSize)});
      callHook(hook::LocalAccess, Builder.getVoidTy(), Arguments);
      return;
    }
    Arguments.push_back(Builder.getInt32(Pointer->getType()->getPointerAddressSpace()));
    Pointer.set(callHook(hook::Access, Pointer->getType(), Arguments));
  }

  template <typename Access> void guard(Access &I, Type *Accessed, bool Writes) {
    bool Atomic = I.isAtomic() || I.isVolatile();
    AccessKind Kind = Atomic ? (Writes ? AccessKind::AtomicWrite : AccessKind::AtomicRead)
                             : (Writes ? AccessKind::Write : AccessKind::Read);
    guard(I.getOperandUse(I.getPointerOperandIndex()), sizeOf(Accessed), I.getAlign(), Kind);
    if (Atomic) {
      Builder.SetInsertPoint(I.getNextNode());
      callHook(hook::AtomicDone, Builder.getVoidTy());
    }
  }

  void emitFence(AtomicOrdering Ordering, SyncScope::ID Scope) {
    bool DeviceWide =
        Scope == SyncScope::System || Scope == M.getContext().getOrInsertSyncScopeID("device");
    callHook(hook::Fence, Builder.getVoidTy(),
             Builder.getInt32(DeviceWide && isReleaseOrStronger(Ordering)));
  }

  // Fibers switch only in hooks, so atomics become plain operations, of any type and width.
  void lowerInstruction(Instruction &I) {
    Builder.SetInsertPoint(&I);
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      guard(*Load, Load->getType(), /*Writes=*/false);
      Load->setAtomic(AtomicOrdering::NotAtomic);
    } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
      if (isReleaseOrStronger(Store->getOrdering()))
        emitFence(Store->getOrdering(), Store->getSyncScopeID());
      guard(*Store, Store->getValueOperand()->getType(), /*Writes=*/true);
      Store->setAtomic(AtomicOrdering::NotAtomic);
    } else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I)) {
      if (isReleaseOrStronger(Exchange->getSuccessOrdering()))
        emitFence(Exchange->getSuccessOrdering(), Exchange->getSyncScopeID());
      guard(*Exchange, Exchange->getNewValOperand()->getType(), /*Writes=*/true);
      lowerAtomicCmpXchgInst(Exchange);
    } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
      // No fence here: NVPTX drops the ordering of an atomicrmw.
      guard(*Update, Update->getType(), /*Writes=*/true);
      lowerAtomicRMWInst(Update);
    } else if (auto *Fence = dyn_cast<FenceInst>(&I)) {
      emitFence(Fence->getOrdering(), Fence->getSyncScopeID());
      Fence->eraseFromParent();
    } else if (auto *Call = dyn_cast<CallInst>(&I)) {
      lowerCall(*Call);
    } else if (isa<UnreachableInst>(I)) {
      callHook(hook::Unreachable, Builder.getVoidTy());
    } else if (I.isIntDivRem()) {
      defuseDivision(I);
    }
  }

  /// Where x86 would raise a signal, a GPU gives an arbitrary result.
  void defuseDivision(Instruction &I) {
    Type *T = I.getType();
    Value *Divisor = I.getOperand(1);
    Value *Traps = Builder.CreateIsNull(Divisor);
    if (I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::SRem) {
      Value *Min = ConstantInt::get(T, APInt::getSignedMinValue(T->getScalarSizeInBits()));
      Value *Overflows =
          Builder.CreateAnd(Builder.CreateICmpEQ(I.getOperand(0), Min),
                            Builder.CreateICmpEQ(Divisor, Constant::getAllOnesValue(T)));
      Traps = Builder.CreateOr(Traps, Overflows);
    }
    I.setOperand(1, Builder.CreateSelect(Traps, ConstantInt::get(T, 1), Divisor));
  }

  void lowerCall(CallInst &Call) {
    StringRef Callee = Call.getCalledOperand()->getName();
    Call.setCallingConv(CallingConv::C);
    // A primitive tells its call sites apart by their return addresses.
    Call.setTailCallKind(CallInst::TCK_None);

    if (auto *Text = dyn_cast<InlineAsm>(Call.getCalledOperand());
        Text && (Text->getAsmString().empty() || Text->getAsmString().starts_with("prefetch."))) {
      if (!Call.use_empty())
        Call.replaceAllUsesWith(Call.getArgOperand(0));
      Call.eraseFromParent();
    } else if (Text && Text->getAsmString().starts_with("wgmma.")) {
      passInRecords(Call,
                    Text->getAsmString().contains(".bf16") ? "asm.wgmma.bf16" : "asm.wgmma.f16");
    } else if (Text && Text->getAsmString().starts_with("red.global.add.v4.f32")) {
      addVector(Call);
    } else if (Text) {
      refuse("inline assembly in '" + Call.getFunction()->getName() + "' cannot be simulated");
    } else if (takesRecords(Callee)) {
      passInRecords(Call, Callee);
    } else if (auto *Fill = dyn_cast<MemIntrinsic>(&Call)) {
      if (auto *Copy = dyn_cast<MemTransferInst>(Fill))
        guard(Copy->getRawSourceUse(), Copy->getLength(), Copy->getSourceAlign().valueOrOne(),
              AccessKind::Read);
      guard(Fill->getRawDestUse(), Fill->getLength(), Fill->getDestAlign().valueOrOne(),
            AccessKind::Write);
    } else if (Value *Exact = emitExactMath(Callee, Call)) {
      Call.replaceAllUsesWith(Exact);
      Call.eraseFromParent();
    } else {
      for (Use &Operand : Call.args())
        guardArgument(Call, Callee, Operand);
    }
  }

  void passInRecords(CallInst &Call, StringRef Callee) {
    const Primitive *StandIn = standInFor(Callee);
    if (!StandIn)
      return;
    IRBuilder<> Entry(&Call.getFunction()->front().front());
    auto *Record = StructType::get(M.getContext(), Call.getFunctionType()->params());
    Value *Operands = Entry.CreateAlloca(Record), *Results = Entry.CreateAlloca(Call.getType());
    for (Use &Operand : Call.args())
      Builder.CreateStore(Operand,
                          Builder.CreateStructGEP(Record, Operands, Operand.getOperandNo()));
    callHook(StandIn->Name, Builder.getVoidTy(), {Operands, Results});
    Call.replaceAllUsesWith(Builder.CreateLoad(Call.getType(), Results));
    Call.eraseFromParent();
  }

  const Primitive *standInFor(StringRef Intrinsic) {
    const Primitive *Found = findPrimitive((PrimitivePrefix + Intrinsic.split('.').second).str());
    if (!Found)
      refuse("the intrinsic '" + Intrinsic + "' cannot be simulated");
    else if (Arch < Found->MinArch)
      refuse("the intrinsic '" + Intrinsic + "' needs sm_" + Twine(Found->MinArch));
    else
      return Found;
    return nullptr;
  }

  /// One access for the checks, as the instruction is. No other thread runs in between.
  void addVector(CallInst &Call) {
    Value *Terms = PoisonValue::get(FixedVectorType::get(Builder.getFloatTy(), 4));
    for (unsigned Lane = 0; Lane < 4; ++Lane)
      Terms = Builder.CreateInsertElement(Terms, Call.getArgOperand(Lane + 1), Lane);
    AtomicRMWInst *Update = Builder.CreateAtomicRMW(AtomicRMWInst::FAdd, Call.getArgOperand(0),
                                                    Terms, Align(16), AtomicOrdering::Monotonic);
    Call.eraseFromParent();
    lowerInstruction(*Update);
  }

  /// Covers what a call accesses outside the callee's IR: by-value copies and libm's results.
  void guardArgument(CallInst &Call, StringRef Callee, Use &Operand) {
    if (Type *Copied = Call.getParamByValType(Operand.getOperandNo())) {
      guard(Operand, sizeOf(Copied), Align(), AccessKind::Read);
    } else if (Callee.starts_with("__nv_") && Operand->getType()->isPointerTy() &&
               Operand.getOperandNo() > 0) {
      bool IsInteger = Callee.contains("frexp") || Callee.contains("remquo");
      Type *Stored = IsInteger ? Builder.getInt32Ty() : Call.getArgOperand(0)->getType();
      guard(Operand, sizeOf(Stored), Layout.getABITypeAlign(Stored), AccessKind::Write);
    }
  }

  Value *emitExactMath(StringRef Callee, CallInst &Call) {
    auto X = [&](unsigned Index = 0) { return Call.getArgOperand(Index); };
    auto Apply = [&](Intrinsic::ID ID) { return Builder.CreateUnaryIntrinsic(ID, X()); };
    auto Invert = [&](Value *V) { return Builder.CreateFDiv(ConstantFP::get(V->getType(), 1), V); };

    if (Callee.starts_with("llvm.fmuladd."))
      return Builder.CreateFMA(X(0), X(1), X(2));
    if (!Callee.consume_front("llvm.nvvm."))
      return nullptr;
    if (Callee.starts_with("div.approx") || Callee.starts_with("div.full"))
      return Builder.CreateFDiv(X(0), X(1));
    if (Callee.starts_with("rcp.approx"))
      return Invert(X());
    if (Callee.starts_with("sqrt.approx"))
      return Apply(Intrinsic::sqrt);
    if (Callee.starts_with("rsqrt.approx"))
      return Invert(Apply(Intrinsic::sqrt));
    if (Callee.starts_with("ex2.approx"))
      return Apply(Intrinsic::exp2);
    if (Callee.starts_with("lg2.approx"))
      return Apply(Intrinsic::log2);
    return nullptr;
  }

  void lowerGlobal(GlobalVariable &Global) {
    if (Global.getName().starts_with("llvm.") || Global.use_empty()) {
      Global.eraseFromParent();
    } else if (Global.isDeclaration() &&
               Global.getAddressSpace() == to_underlying(AddressSpace::Shared)) {
      Global.replaceAllUsesWith(
          ConstantExpr::getIntToPtr(Builder.getInt64(SharedBase), Global.getType()));
      Global.eraseFromParent();
    } else if (Global.isDeclaration()) {
      refuse("unresolved symbol '" + Global.getName() + "'");
    } else if (!Global.isConstant()) {
      refuse("the mutable global '" + Global.getName() + "' cannot be simulated");
    } else {
      Global.setName("constant." + Twine(Result.Constants.size()));
      Global.setLinkage(GlobalValue::ExternalLinkage);
      Global.setVisibility(GlobalValue::DefaultVisibility);
      Global.setComdat(nullptr);
      Result.Constants.emplace_back(Global.getName().str(),
                                    Layout.getTypeAllocSize(Global.getValueType()));
    }
  }

  /// Whether the host's code generator can take the intrinsic \p F, with no access going unchecked.
  static bool isPortable(const Function &F) {
    auto *Call = dyn_cast<IntrinsicInst>(F.user_back());
    return Call && !F.isTargetIntrinsic() &&
           (F.doesNotAccessMemory() || Call->isAssumeLikeIntrinsic() || isa<MemIntrinsic>(Call));
  }

  void bindDeclaration(Function &F) {
    StringRef Name = F.getName();
    if (F.use_empty() || isPortable(F) || findPrimitive(Name) || findLibdeviceTwin(Name))
      return;
    if (!F.isIntrinsic())
      return refuse("unresolved symbol '" + Name + "'");

    const Primitive *StandIn = standInFor(Name);
    if (!StandIn)
      return;
    F.setName(StandIn->Name);
    F.setAttributes({});
    for (User *Call : F.users())
      cast<CallInst>(Call)->setAttributes({});
  }

  void lowerDefinition(Function &F) {
    bool IsKernel = F.getCallingConv() == CallingConv::PTX_Kernel;
    F.setCallingConv(CallingConv::C);
    F.setLinkage(GlobalValue::InternalLinkage);
    F.setComdat(nullptr);
    if (IsKernel)
      addEntry(F);
    F.setAttributes(F.getAttributes().removeFnAttributes(M.getContext()));
    F.setDoesNotThrow();
    // A frame too large for a fiber must hit the guard page, not leap over it.
    F.addFnAttr("probe-stack", "inline-asm");
    // Frees names like `sqrtf`, by which the code generator means libm's.
    F.setName("device." + F.getName());
  }

  static unsigned threadBound(const Function &F, StringRef Attribute) {
    unsigned Threads = 0;
    F.getFnAttribute(Attribute).getValueAsString().consumeInteger(10, Threads);
    return Threads;
  }

  void addEntry(Function &F) {
    Kernel &Described = Result.Kernels.emplace_back();
    Described.Name = F.getName();
    Described.RequiredThreads = threadBound(F, "nvvm.reqntid");
    Described.MaxThreads = settings().MaxThreadsPerBlock;
    for (unsigned Bound : {Described.RequiredThreads, threadBound(F, "nvvm.maxntid")})
      if (Bound)
        Described.MaxThreads = std::min(Described.MaxThreads, Bound);

    auto *Entry =
        Function::Create(FunctionType::get(Builder.getVoidTy(), Builder.getPtrTy(), false),
                         GlobalValue::ExternalLinkage, EntryPrefix + F.getName(), M);
    Entry->setDoesNotThrow();
    Builder.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Entry));
    SmallVector<Value *> Arguments;
    uint64_t End = 0;
    for (Argument &Parameter : F.args()) {
      Type *ByValue = Parameter.getParamByValType();
      Type *T = ByValue ? ByValue : Parameter.getType();
      Align Alignment = Layout.getABITypeAlign(T);
      if (ByValue)
        Alignment = std::max(Alignment, Parameter.getParamAlign().valueOrOne());
      Extent Slot{alignTo(End, Alignment), Layout.getTypeAllocSize(T)};
      Described.Parameters.push_back(Slot);
      End = Slot.Begin + Slot.Size;
      Value *Pointer = Builder.CreatePtrAdd(Entry->getArg(0), Builder.getInt64(Slot.Begin));
      Arguments.push_back(ByValue ? Pointer : Builder.CreateAlignedLoad(T, Pointer, Align()));
    }
    Builder.CreateCall(&F, Arguments)
        ->setAttributes(F.getAttributes().removeFnAttributes(M.getContext()));
    Builder.CreateRetVoid();
  }

  Module &M;
  const DataLayout &Layout;
  IRBuilder<> Builder;
  unsigned Arch;
  LoweredModule Result;
};

} // namespace

LoweredModule lowerForHost(Module &M, unsigned Arch) { return Lowering(M, Arch).run(); }

} // namespace axle::sim
