// Branches become masks. Each block waits with the lanes that have reached it, and runs after all
// blocks that lead to it; a loop goes round for as long as any lane does. Values cross from block
// to block in stack slots, which SROA later turns into registers.
//
// A function with variables in memory is called lane by lane instead.
#include "Widener.h"
#include "Routines.h"

#include "CodeGen/Scalars/ScalarImports.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

bool hasNoEffect(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->isAssumeLikeIntrinsic() && Call->getType()->isVoidTy();
}

bool fitsLanes(const DataLayout &Layout, Type *Scalar) {
  constexpr unsigned MostBytes = 256;
  return Scalar->isVoidTy() || (Layout.getTypeAllocSize(Scalar) <= MostBytes &&
                                all_of(leavesOf(Layout, Scalar), [](const Leaf &Each) {
                                  return !Each.Type->isVectorTy() && Each.Bytes <= 8;
                                }));
}

class Widener : Emitter {
public:
  Widener(Function &Scalar, Function &Wide, unsigned Width, const Processor &Target)
      : Emitter(BasicBlock::Create(Wide.getContext(), "", &Wide)), Scalar(Scalar), Wide(Wide),
        Layout(Scalar.getDataLayout()), Width(Width), Target(Target), Tree(Scalar), Loops(Tree),
        Order(&Scalar), Mask(Wide.getArg(Scalar.arg_size())),
        NoLanes(Constant::getNullValue(Mask->getType())) {
    for (auto [Old, New] : zip(Scalar.args(), Wide.args())) {
      AtHand[&Old] = &New;
      if (Old.getType() != New.getType())
        Varying.insert(&Old);
    }
  }

  void write() {
    findVarying();
    if (containsIrreducibleCFG<const BasicBlock *>(Order, Loops) ||
        !all_of(instructions(Scalar), [&](Instruction &I) { return canWiden(I); })) {
      CreateRet(laneByLane(Values(make_pointer_range(Scalar.args())), Scalar.getReturnType(),
                           [&](const Values &Own) { return CreateCall(&Scalar, Own); }));
      return inlineCalls(Wide, [](Function &) { return true; });
    }
    Result = zeroedSlot(Wide.getReturnType());
    for (BasicBlock *Block : Order) {
      Waiting[Block] = stackSlot(*this, Mask->getType());
      CreateStore(Block->isEntryBlock() ? Mask : NoLanes, Waiting[Block]);
    }
    writeRegion(nullptr);
    CreateRet(CreateLoad(Wide.getReturnType(), Result));
  }

private:
  /// All lanes in a loop are in the same round, so its counters may be shared. Where ways meet,
  /// they may have come by different ones.
  void findVarying() {
    for (size_t Before = SIZE_MAX; std::exchange(Before, Varying.size()) != Varying.size();)
      for (BasicBlock *Block : Order)
        for (Instruction &I : *Block)
          if ((isa<PHINode>(I) && !Loops.isLoopHeader(Block)) ||
              any_of(I.operands(), [&](Value *Operand) { return Varying.contains(Operand); }))
            Varying.insert(&I);
  }

  bool canWiden(Instruction &I) const {
    if (hasNoEffect(I))
      return true;
    if (isa<AllocaInst, StoreInst>(I) ||
        (I.isTerminator() && !isa<BranchInst, ReturnInst, UnreachableInst>(I)))
      return false;
    if (isa<CallInst>(I) && any_of(cast<CallInst>(I).args(), [](Value *Argument) {
          return Argument->getType()->isPointerTy();
        }))
      return false;
    return !Varying.contains(&I) ||
           (fitsLanes(Layout, I.getType()) && all_of(I.operands(), [&](Value *Operand) {
              return isa<BasicBlock>(Operand) || fitsLanes(Layout, Operand->getType());
            }));
  }

  Type *typeOf(Value *Old) const {
    return Varying.contains(Old) ? wideType(Old->getType(), Width) : Old->getType();
  }
  /// Idle lanes would otherwise compute with leftovers, which as floats are denormal, and slow.
  AllocaInst *zeroedSlot(Type *Contents) {
    AllocaInst *Slot = stackSlot(*this, Contents);
    (new StoreInst(Constant::getNullValue(Contents), Slot, /*isVolatile=*/false, Slot->getAlign()))
        ->insertAfter(Slot);
    return Slot;
  }
  AllocaInst *slotOf(DenseMap<Value *, AllocaInst *> &Kind, Value *Old) {
    AllocaInst *&Slot = Kind[Old];
    return Slot ? Slot : Slot = zeroedSlot(typeOf(Old));
  }
  Value *read(AllocaInst *Slot) { return CreateLoad(Slot->getAllocatedType(), Slot); }
  Int any(Value *Lanes) { return bitsOf(*this, Lanes) != 0; }

  Value *get(Value *Old) {
    auto *Maker = dyn_cast<Instruction>(Old);
    if (Maker && Maker->getParent() != Current)
      return read(slotOf(Slots, Old));
    return AtHand.lookup_or(Old, Old);
  }
  Value *wide(Value *Old) { return widen(*this, get(Old), Old->getType(), Width); }

  void writeRegion(Loop *Within) {
    for (BasicBlock *Block : Order) {
      Loop *Own = Loops.getLoopFor(Block);
      if (Own == Within)
        writeBlock(*Block);
      else if (Own && Own->getHeader() == Block && Own->getParentLoop() == Within)
        repeat(
            {}, [&](const Values &) { return any(read(Waiting[Block])); },
            [&](const Values &) {
              writeRegion(Own);
              return Values{};
            });
    }
  }

  void writeBlock(BasicBlock &Block) {
    constexpr unsigned MostSpeculated = 16;
    Current = &Block;
    Mask = read(Waiting[&Block]);
    CreateStore(NoLanes, Waiting[&Block]);
    const bool IsCheap = Block.size() <= MostSpeculated && all_of(Block, [](Instruction &I) {
                           return isa<PHINode, BranchInst, ReturnInst>(I) ||
                                  (!isa<LoadInst>(I) && isSafeToSpeculativelyExecute(&I));
                         });
    when(IsCheap || Block.isEntryBlock() || Loops.isLoopHeader(&Block) ? truth(true) : any(Mask),
         [&] {
           for (Instruction &I : make_range(Block.begin(), Block.getTerminator()->getIterator())) {
             if (hasNoEffect(I))
               continue;
             AtHand[&I] = isa<PHINode>(I) ? read(slotOf(Incoming, &I)) : translate(I);
             if (any_of(I.users(),
                        [&](User *U) { return cast<Instruction>(U)->getParent() != &Block; }))
               CreateStore(AtHand[&I], slotOf(Slots, &I));
           }
           leave(*Block.getTerminator());
         });
  }

  void leave(Instruction &Last) {
    if (auto *Return = dyn_cast<ReturnInst>(&Last))
      CreateStore(blend(*this, Mask, wide(Return->getReturnValue()), read(Result)), Result);
    for (auto [Index, Next] : enumerate(successors(&Last))) {
      Value *Going = Mask;
      if (Last.getNumSuccessors() > 1) {
        Value *Holds = CreateFreeze(wide(cast<BranchInst>(Last).getCondition()));
        Going = CreateAnd(Mask, Index == 0 ? Holds : CreateNot(Holds));
      }
      CreateStore(CreateOr(read(Waiting[Next]), Going), Waiting[Next]);
      for (PHINode &Phi : Next->phis()) {
        Value *Brought = Phi.getIncomingValueForBlock(Current);
        AllocaInst *Slot = slotOf(Incoming, &Phi);
        Value *Own = Varying.contains(&Phi) ? wide(Brought) : get(Brought);
        CreateStore(Loops.isLoopHeader(Next) ? Own : blend(*this, Going, Own, read(Slot)), Slot);
      }
    }
  }

  Value *laneByLane(const Values &Operands, Type *Made,
                    function_ref<Value *(const Values &)> Body) {
    return forEachLane(*this, Mask,
                       SmallVector<Typed>(map_range(
                           Operands, [&](Value *Old) { return Typed{get(Old), Old->getType()}; })),
                       Made, Body);
  }

  Instruction *copyOf(Instruction &I, const Values &Operands) {
    Instruction *Copy = I.clone();
    for (auto [Index, Operand] : enumerate(Operands))
      Copy->setOperand(Index, Operand);
    return Insert(Copy);
  }

  Value *translate(Instruction &I) {
    const Values Old(I.operand_values());
    auto Each = [&](auto Make) { return Values(map_range(Old, Make)); };
    auto Singly = [&] {
      return laneByLane(Old, I.getType(), [&](const Values &Own) { return copyOf(I, Own); });
    };
    if (!Varying.contains(&I))
      return copyOf(I, Each([&](Value *V) { return get(V); }));
    if (auto *Call = dyn_cast<CallInst>(&I)) {
      if (Call->doesNotReturn()) {
        const Int First =
            wrap(CreateBinaryIntrinsic(Intrinsic::cttz, bitsOf(*this, Mask), getTrue()));
        return copyOf(I,
                      Each([&](Value *V) { return laneOf(*this, get(V), V->getType(), First); }));
      }
      Value *Made = translateCall(*Call);
      return Made ? Made : Singly();
    }
    if (I.isIntDivRem() && (!isSafeToSpeculativelyExecute(&I) || I.getType()->isIntegerTy(64)))
      return Singly();
    if (isa<LoadInst>(I))
      return gather(I.getType(), get(Old[0]));
    if (isa<SelectInst>(I)) {
      Value *Condition = get(Old[0]), *Then = wide(Old[1]);
      return blend(*this, Condition, Then, wide(Old[2]));
    }
    if (auto *Cast = dyn_cast<CastInst>(&I)) {
      auto Proper = [&](Type *Number) { return FixedVectorType::get(Number, Width); };
      return CreateBitCast(CreateCast(Cast->getOpcode(),
                                      CreateBitCast(get(Old[0]), Proper(Cast->getSrcTy())),
                                      Proper(I.getType())),
                           typeOf(&I));
    }
    // An address takes vectors and scalars alike, and the numbers of fields must stay scalars.
    Instruction *Copy =
        copyOf(I, Each([&](Value *V) { return isa<GetElementPtrInst>(I) ? get(V) : wide(V); }));
    Copy->mutateType(typeOf(&I));
    return Copy;
  }

  /// Null if the callee has no vector form.
  Value *translateCall(CallInst &Call) {
    if (const std::optional<StringRef> Name = libmvecNameOf(Call)) {
      // An idle lane must not send it down a slow path.
      Constant *Easy = ConstantFP::get(typeOf(&Call), *Name == "acosh" ? 2 : 0.5);
      return callLibmvec(*this, Target, *Name, Values(map_range(Call.args(), [&](Value *X) {
        return blend(*this, Mask, wide(X), Easy);
      })));
    }
    const Intrinsic::ID Id = Call.getIntrinsicID();
    if (!isTriviallyVectorizable(Id) && !isa<WithOverflowInst>(Call))
      return nullptr;
    Values Arguments;
    for (auto [Index, Argument] : enumerate(Call.args())) {
      const bool StaysScalar = isVectorIntrinsicWithScalarOpAtArg(Id, Index, nullptr);
      if (StaysScalar && Varying.contains(Argument))
        return nullptr;
      Arguments.push_back(StaysScalar ? get(Argument) : wide(Argument));
    }
    return CreateIntrinsic(typeOf(&Call), Id, Arguments);
  }

  Value *gather(Type *Element, Value *Addresses) {
    Value *Numbers = CreatePtrToInt(Addresses, wideType(getInt64Ty(), Width));
    Values Parts;
    for (const auto &[Number, Offset, Bytes] : leavesOf(Layout, Element)) {
      Value *Bits = gatherLanes(*this, wideType(getIntNTy(8 * Bytes), Width),
                                CreateIntToPtr(getInt64(Offset), getPtrTy()), Numbers, Mask);
      Type *Wanted = wideType(Number, Width);
      Parts.push_back(Number->isIntegerTy() ? CreateTrunc(Bits, Wanted)
                                            : CreateBitOrPointerCast(Bits, Wanted));
    }
    return putTogether(*this, wideType(Element, Width), Parts);
  }

  Function &Scalar, &Wide;
  const DataLayout &Layout;
  const unsigned Width;
  const Processor &Target;
  DominatorTree Tree;
  LoopInfo Loops;
  ReversePostOrderTraversal<Function *> Order;
  DenseSet<const Value *> Varying;

  BasicBlock *Current = nullptr;
  Value *Mask; // of the current block
  Constant *const NoLanes;
  DenseMap<Value *, Value *> AtHand;
  DenseMap<Value *, AllocaInst *> Slots, Incoming, Waiting;
  AllocaInst *Result = nullptr;
};

} // namespace

Function *widenFunction(Function &Scalar, const SmallBitVector &Varying, unsigned Width,
                        const Processor &Target) {
  SmallVector<Type *> Parameters;
  for (Argument &Each : Scalar.args())
    Parameters.push_back(wideType(Each.getType(), Varying[Each.getArgNo()] ? Width : 1));
  Parameters.push_back(wideType(Type::getInt1Ty(Scalar.getContext()), Width));
  Function *Wide = Function::Create(
      FunctionType::get(wideType(Scalar.getReturnType(), Width), Parameters, false),
      GlobalValue::InternalLinkage, "", Scalar.getParent());
  Widener(Scalar, *Wide, Width, Target).write();
  return Wide;
}

} // namespace axlec::cpu
