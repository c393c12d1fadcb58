#include "ScalarLifter.h"

#include "Lift/Check/Spine.h"
#include "Lift/Flatten/Prepare.h"
#include "Lift/Markers.h"
#include "Lift/Provenance.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace axlec {
namespace {

bool touchesVariable(Instruction &I) {
  SmallVector<const Value *> Objects;
  for (Access Each : accessesOf(I))
    getUnderlyingObjects(Each.Pointer, Objects, nullptr, 0);
  return !all_of(Objects, IsaPred<Constant>);
}

/// Where the regions of a spine block start or end, in order.
struct Cut {
  Instruction *Before;
  bool StartsRegion;
};

void findCuts(BasicBlock &Block, SmallVectorImpl<Cut> &Cuts) {
  Instruction *First = nullptr, *Last = nullptr;
  for (Instruction &I : make_range(Block.getFirstNonPHIIt(), Block.end())) {
    if (touchesVariable(I)) {
      First = First ? First : &I;
      Last = &I;
    } else if (First && (I.isTerminator() || markerOf(&I) != Marker::None)) {
      Cuts.push_back({std::exchange(First, nullptr), true});
      Cuts.push_back({Last->getNextNode(), false});
    }
  }
}

bool isUsedOutside(Value &V, const Region &Code) {
  return any_of(V.users(), [&](User *Each) {
    return !Code.contains(Each) || (isRecomputedAddress(Each) && isUsedOutside(*Each, Code));
  });
}

/// A struct is put together in one function rather than a field at a time.
bool isPartlyBuilt(const Value *V) {
  const auto *Insert = dyn_cast<InsertValueInst>(V);
  if (!Insert || !Insert->hasOneUse())
    return false;
  const auto *Next = dyn_cast<InsertValueInst>(Insert->user_back());
  return Next && Next->getAggregateOperand() == V && Next->getParent() == Insert->getParent();
}

bool canTrap(Function &F) {
  return any_of(instructions(F), [](Instruction &I) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call && Call->getIntrinsicID() == Intrinsic::trap;
  });
}

} // namespace

DenseMap<BasicBlock *, Region> formScalarRegions(Function &Entry) {
  Spine Always(Entry);
  SmallVector<Cut> Cuts;
  for (BasicBlock *Block : Always.blocks()) {
    // The branches from the last spine block, up to this one's phis, form a region.
    if (Block != &Entry.getEntryBlock())
      Cuts.push_back({&*Block->getFirstNonPHIIt(), false});
    findCuts(*Block, Cuts);
    if (Block != Always.blocks().back())
      Cuts.push_back({Block->getTerminator(), true});
  }

  // Backwards, so that each instruction moves once. Two cuts may be at one instruction.
  SmallVector<BasicBlock *> Starts(Cuts.size());
  for (size_t Index = Cuts.size(); Index-- > 0;) {
    Instruction *Before = Cuts[Index].Before;
    BasicBlock *Block = Before->getParent();
    Starts[Index] = Block->splitBasicBlock(Before);
    if (Index > 0 && Cuts[Index - 1].Before == Before)
      Cuts[Index - 1].Before = Block->getTerminator();
  }

  DenseMap<BasicBlock *, Region> Regions;
  for (size_t Index = 0; Index < Cuts.size(); ++Index)
    if (Cuts[Index].StartsRegion) {
      BasicBlock *Last = Starts[Index + 1]->getSinglePredecessor();
      Regions.try_emplace(Starts[Index], Starts[Index],
                          [&](BasicBlock *Block) { return Block == Last; });
    }
  return Regions;
}

ValueId ScalarLifter::valueOf(Value *V) {
  if (auto Known = Lifted.find(V); Known != Lifted.end())
    return Known->second;
  // Only a handle is missing. What is computed from one is refused when it is used as an array.
  auto *Number = isa<Constant>(V) ? cast<Constant>(V) : Constant::getNullValue(V->getType());
  if (!isa<Constant>(V) && markerOf(V) == Marker::None)
    Problems.refuse(DiagId::Internal, dyn_cast<Instruction>(V), {"a value is used too early"});
  return Lifted[V] = Arrays.append({.Type = V->getType(), .Value = Number});
}

Outliner ScalarLifter::startFunction(Instruction &At) {
  return {At, [this](Value *Pointer) { return Lifted.contains(Pointer); }, Problems};
}

ValueId ScalarLifter::finishFunction(Outliner &Copy, ArrayRef<Value *> Results, Instruction &At) {
  Function *F = Pool.add(Copy.finish(Results), "scalar", At, Problems);
  SmallVector<ValueId> Operands;
  for (Value *Capture : Copy.captures())
    Operands.push_back(valueOf(Capture));
  Arrays.setLocation(Problems.locate(At));
  ValueId Id = Arrays.call(F, Operands);
  if (canTrap(*F))
    Arrays.append(
        {.Kind = OpKind::Guard, .Type = Type::getVoidTy(At.getContext()), .Operands = {Id}});
  return Id;
}

ValueId ScalarLifter::field(ValueId Struct, unsigned Index) {
  Type *Whole = Arrays.typeOf(Struct);
  auto Extract = [&](IRBuilderBase &Builder, ArrayRef<Value *> In) {
    return Builder.CreateExtractValue(In[0], Index);
  };
  return Arrays.call(Pool.build("field", Whole->getStructElementType(Index), Whole, Extract),
                     Struct);
}

bool ScalarLifter::hasValue(Instruction &I) {
  if (!I.getType()->isPointerTy())
    return true;
  if (isRecomputedAddress(&I))
    return false;
  if (!Origins)
    Origins.emplace(*I.getFunction());
  return Origins->leadsIntoConstants(&I);
}

void ScalarLifter::lift(Instruction &I) {
  if (I.use_empty() || !hasValue(I) || isPartlyBuilt(&I))
    return;
  if (std::optional<ArgumentBytes> Bytes = asArgumentLoad(&I)) {
    Arrays.setLocation(Problems.locate(I));
    define(&I, Arrays.append({.Kind = OpKind::Argument,
                              .Type = I.getType(),
                              .Index = Bytes->Index,
                              .Offset = Bytes->Offset}));
    return;
  }
  SmallVector<Instruction *> Chain{&I};
  while (isa<InsertValueInst>(I) && isPartlyBuilt(Chain.back()->getOperand(0)))
    Chain.push_back(cast<Instruction>(Chain.back()->getOperand(0)));
  Outliner Copy = startFunction(I);
  Value *Result = nullptr;
  for (Instruction *Each : reverse(Chain))
    Result = Copy.copy(*Each);
  define(&I, finishFunction(Copy, Result, I));
}

void ScalarLifter::lift(const Region &Code) {
  SmallSetVector<Value *, 8> Outputs;
  bool MayTrap = false;
  for (BasicBlock *Block : Code.Blocks) {
    MayTrap |= isa<UnreachableInst>(Block->back());
    for (Instruction &I : *Block) {
      if (markerOf(&I) == Marker::None && isUsedOutside(I, Code) && hasValue(I))
        Outputs.insert(&I);
      SmallVector<const Value *> Written;
      for (Access Each : accessesOf(I))
        if (Each.Writes)
          getUnderlyingObjects(Each.Pointer, Written, nullptr, 0);
      // A write through a loaded pointer can only reach a variable whose address this code names.
      if (isa<StoreInst>(I) && I.getOperand(0)->getType()->isPointerTy())
        getUnderlyingObjects(I.getOperand(0), Written, nullptr, 0);
      for (const Value *Object : Written)
        if (auto *Variable = dyn_cast<AllocaInst>(const_cast<Value *>(Object));
            Variable && !Outputs.contains(Variable) && isUsedOutside(*Variable, Code))
          Outputs.insert(Variable);
    }
  }
  if (Outputs.empty() && !MayTrap)
    return;

  Instruction &At = Code.Blocks.front()->front();
  Outliner Copy = startFunction(At);
  Copy.copy(Code);
  SmallVector<Value *> Results;
  for (Value *Output : Outputs) {
    auto *Variable = dyn_cast<AllocaInst>(Output);
    Results.push_back(Variable ? Copy.contents(*Variable) : Copy.import(Output));
  }
  ValueId All = finishFunction(Copy, Results, At);
  for (auto [Index, Output] : enumerate(Outputs))
    define(Output, Outputs.size() == 1 ? All : field(All, Index));
}

} // namespace axlec
