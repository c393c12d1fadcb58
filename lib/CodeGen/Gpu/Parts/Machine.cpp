#include "Machine.h"
#include "CodeGen/Gpu/Ptx/PtxCompiler.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace axlec {

static constexpr unsigned FirstTargetWithAsyncCopy = 80, FirstTargetWithVectorAtomics = 90;

static Value *threadIndex(IRBuilderBase &Builder, unsigned Threads) {
  CallInst *Index = Builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  Index->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, Threads)));
  return Index;
}

Machine::Machine(Function &Kernel, ParameterBlock &Parameters, unsigned Target, unsigned Threads)
    : KernelWriter(Kernel, Parameters, NVPTXAS::ADDRESS_SPACE_GLOBAL), Threads(Threads),
      Target(Target), Device(getContext().getOrInsertSyncScopeID("device")),
      Thread(wrap(threadIndex(*this, Threads))) {}

bool Machine::isAtLeast(unsigned Wanted) {
  if (Target < Wanted)
    NextTarget = std::min(NextTarget, Wanted);
  return Target >= Wanted;
}

void Machine::endUnlessSet(unsigned Word) {
  auto *Look = BasicBlock::Create(getContext(), "", &Kernel),
       *End = BasicBlock::Create(getContext(), "", &Kernel),
       *Run = BasicBlock::Create(getContext(), "", &Kernel);
  Value *Flag = pointerWord(Word);
  CreateCondBr(CreateIsNull(Flag), Run, Look);
  SetInsertPoint(Look);
  CreateCondBr(CreateIsNull(CreateLoad(getInt8Ty(), Flag)), End, Run);
  ReturnInst::Create(getContext(), End);
  SetInsertPoint(Run);
}

void Machine::finish() {
  CreateRetVoid();
  if (SharedSoFar)
    SharedSoFar->setOperand(0, getInt64(SharedBytes));
}

Value *Machine::moreShared() {
  SharedSoFar = Insert(new FreezeInst(getInt64(0)));
  return offset(offset(allocateShared(0), -int64_t{SharedBytes}), wrap(SharedSoFar));
}

void Machine::clusterBarrier(Int Waits) {
  if (!isAtLeast(format::FirstTargetWithClusters))
    return; // the runtime gives such code no cluster
  CreateIntrinsic(Intrinsic::nvvm_barrier_cluster_arrive, {});
  when(Waits, [&] { CreateIntrinsic(Intrinsic::nvvm_barrier_cluster_wait, {}); });
}

Int Machine::block() {
  return word(format::FirstBlockWord) +
         wrap(CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {}));
}

GlobalVariable *Machine::sharedMemory() {
  constexpr StringLiteral Name = "axle_shared";
  llvm::Module &Code = *Kernel.getParent();
  GlobalVariable *Base = Code.getGlobalVariable(Name);
  if (!Base) {
    Base = new GlobalVariable(Code, ArrayType::get(getInt8Ty(), 0), false,
                              GlobalValue::ExternalLinkage, nullptr, Name, nullptr,
                              GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
    Base->setAlignment(Align(16));
  }
  return Base;
}

Value *Machine::allocateShared(unsigned Bytes) {
  return offset(sharedMemory(), std::exchange(SharedBytes, SharedBytes + alignTo(Bytes, 16)));
}

void Machine::barrier() {
  CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {getInt32(0)});
}

void Machine::syncWarp() { CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {getInt32(~0u)}); }

Values Machine::shuffle(Intrinsic::ID Kind, const Values &Elements, Int Operand, int Clamp) {
  Values Words = toWords(*this, Elements);
  for (Value *&Word : Words)
    Word = CreateIntrinsic(Kind, {getInt32(~0u), Word, Operand, getInt32(Clamp)});
  return fromWords(*this, Words, Elements);
}

Values Machine::shuffleFrom(const Values &Elements, Int Lane) {
  return shuffle(Intrinsic::nvvm_shfl_sync_idx_i32, Elements, Lane, WarpSize - 1);
}

Values Machine::shuffleUp(const Values &Elements, Int Distance) {
  return shuffle(Intrinsic::nvvm_shfl_sync_up_i32, Elements, Distance, 0);
}

Values Machine::shuffleDown(const Values &Elements, Int Distance) {
  return shuffle(Intrinsic::nvvm_shfl_sync_down_i32, Elements, Distance, WarpSize - 1);
}

Int Machine::ballot(Int Condition) {
  return wrap(CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {getInt32(~0u), Condition}));
}

Int Machine::countBits(Int Word) { return wrap(CreateUnaryIntrinsic(Intrinsic::ctpop, Word)); }

bool Machine::hasAsyncCopy() { return isAtLeast(FirstTargetWithAsyncCopy); }

void Machine::startCopy(Value *To, Value *From, unsigned Bytes) {
  if (hasAsyncCopy())
    CreateIntrinsic(Bytes == 4   ? Intrinsic::nvvm_cp_async_ca_shared_global_4
                    : Bytes == 8 ? Intrinsic::nvvm_cp_async_ca_shared_global_8
                                 : Intrinsic::nvvm_cp_async_cg_shared_global_16,
                    {To, From});
  else
    CopiesInRegisters.emplace_back(To,
                                   CreateLoad(FixedVectorType::get(getInt32Ty(), Bytes / 4), From));
}

void Machine::awaitCopies() {
  if (hasAsyncCopy())
    CreateIntrinsic(Intrinsic::nvvm_cp_async_wait_all, {});
  for (auto [To, Bytes] : std::exchange(CopiesInRegisters, {}))
    CreateStore(Bytes, To);
}

void Machine::copyToShared(Value *To, Value *From, unsigned Bytes) {
  startCopy(To, From, Bytes);
  if (!hasAsyncCopy())
    awaitCopies();
}

void Machine::prefetch(Value *Address) {
  // LLVM offers its intrinsic for this only from sm_90 on.
  CreateCall(InlineAsm::get(FunctionType::get(getVoidTy(), {Address->getType()}, false),
                            "prefetch.global.L2 [$0];", "l", /*hasSideEffects=*/true),
             {Address});
}

void Machine::pinLoads() {
  CreateCall(InlineAsm::get(FunctionType::get(getVoidTy(), false), "", "~{memory}",
                            /*hasSideEffects=*/true));
}

void Machine::fence() { CreateFence(AtomicOrdering::AcquireRelease, Device); }

Int Machine::takeTicket(Value *Counter, Int Count) {
  return wrap(CreateAtomicRMW(AtomicRMWInst::UIncWrap, Counter, (Count - 1).narrow(), Align(4),
                              AtomicOrdering::Monotonic, Device));
}

Int Machine::arrivesLast(Value *Counter, Int Blocks) {
  Value *Ticket = allocateShared(4);
  when(thread() == 0, [&] {
    fence();
    CreateStore(takeTicket(Counter, Blocks), Ticket);
    fence();
  });
  barrier();
  return wrap(CreateLoad(getInt32Ty(), Ticket)) == Blocks - 1;
}

Int Machine::isTiny(Value *Term) {
  return wrap(CreateFCmpOLT(CreateUnaryIntrinsic(Intrinsic::fabs, Term),
                            ConstantFP::get(Term->getType(), 0x1p-100)));
}

bool Machine::addsFourFloats() { return isAtLeast(FirstTargetWithVectorAtomics); }

void Machine::addFourFloats(const Values &Terms, Value *Address) {
  requireNewerPtx(*Kernel.getParent());
  Type *Float = getFloatTy();
  CreateCall(
      InlineAsm::get(
          FunctionType::get(getVoidTy(), {Address->getType(), Float, Float, Float, Float}, false),
          "red.global.add.v4.f32 [$0], {$1, $2, $3, $4};", "l,f,f,f,f,~{memory}",
          /*hasSideEffects=*/true),
      joined({Address}, Terms));
}

void Machine::setAtomically(Int Bits, Value *Address) {
  CreateAtomicRMW(AtomicRMWInst::Or, Address, Bits, MaybeAlign(), AtomicOrdering::Monotonic,
                  Device);
}

void Machine::addAtomically(Value *Term, Value *Address) {
  Type *Number = Term->getType();
  auto Add = [&] {
    CreateAtomicRMW(Number->isIntegerTy() ? AtomicRMWInst::Add : AtomicRMWInst::FAdd, Address, Term,
                    MaybeAlign(), AtomicOrdering::Monotonic, Device);
  };
  if (!Number->isFloatTy() ||
      Address->getType()->getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_GLOBAL)
    return Add();

  const Int IsTiny = isTiny(Term);
  when(!IsTiny, Add);
  const Int Matters = IsTiny & wrap(CreateFCmpONE(Term, ConstantFP::getZero(Number)));
  repeat(
      {Matters, i32(0)}, [&](const Values &State) { return wrap(State[0]); },
      [&](const Values &State) {
        Value *Sum = CreateFAdd(CreateBitCast(State[1], Number), Term);
        Value *Try =
            CreateAtomicCmpXchg(Address, State[1], CreateBitCast(Sum, getInt32Ty()), Align(4),
                                AtomicOrdering::Monotonic, AtomicOrdering::Monotonic, Device);
        return Values{!wrap(CreateExtractValue(Try, 1)), CreateExtractValue(Try, 0)};
      });
}

void Machine::boundAtomically(merge How, Value *Offered, Value *Address) {
  const bool Largest = How == merge::largest || How == merge::largest_unsigned;
  const bool IsUnsigned = How == merge::least_unsigned || How == merge::largest_unsigned;
  Type *Number = Offered->getType(), *Word = getIntNTy(Number->getScalarSizeInBits());
  Int Bits = wrap(CreateBitCast(Offered, Word));
  auto Keep = [&](AtomicRMWInst::BinOp Which) {
    CreateAtomicRMW(Which, Address, Bits, MaybeAlign(), AtomicOrdering::Monotonic, Device);
  };
  // Most values change nothing, and loads of one address do not queue as atomics do.
  LoadInst *Held = CreateLoad(Word, Address);
  Held->setAtomic(AtomicOrdering::Monotonic, Device);
  if (Number == Word) {
    const CmpInst::Predicate Beats = Largest ? CmpInst::ICMP_SGT : CmpInst::ICMP_SLT;
    return when(
        wrap(CreateICmp(IsUnsigned ? ICmpInst::getUnsignedPredicate(Beats) : Beats, Bits, Held)),
        [&] {
          Keep(IsUnsigned ? (Largest ? AtomicRMWInst::UMax : AtomicRMWInst::UMin)
                          : (Largest ? AtomicRMWInst::Max : AtomicRMWInst::Min));
        });
  }

  // As integers the positive floats are in order, and the negative ones in reverse.
  Value *Old = CreateBitCast(Held, Number);
  const Int Winning = Largest ? wrap(CreateLShr(Bits.like(-1), 1)) : Bits.like(-1);
  Bits = select(wrap(CreateFCmpUNO(Offered, Offered)), Winning, Bits);
  const Int MayBeat = wrap(CreateFCmpORD(Old, Old)) & (Bits != wrap(Held)) &
                      wrap(Largest ? CreateFCmpUGE(Offered, Old) : CreateFCmpULE(Offered, Old));
  when(MayBeat & (Bits >= 0), [&] { Keep(Largest ? AtomicRMWInst::Max : AtomicRMWInst::Min); });
  when(MayBeat & (Bits < 0), [&] { Keep(Largest ? AtomicRMWInst::UMin : AtomicRMWInst::UMax); });
}

Int Machine::loadRelaxed(Value *Address) {
  LoadInst *Load = CreateLoad(getInt64Ty(), Address);
  Load->setAtomic(AtomicOrdering::Monotonic, Device);
  return wrap(Load);
}

void Machine::storeRelaxed(Int Word, Value *Address) {
  CreateStore(Word, Address)->setAtomic(AtomicOrdering::Monotonic, Device);
}

void Machine::pause() { CreateIntrinsic(Intrinsic::nvvm_nanosleep, {getInt32(100)}); }

} // namespace axlec
