#include "Copies.h"

#include "Lift/SideEffects.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace axlec {
namespace {

bool isConstantMemory(const Value *Pointer) {
  const auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Pointer));
  return isa<Constant>(Pointer) && Global && Global->isConstant();
}

struct CopyUses {
  SmallVector<MemTransferInst *, 1> Fills;
  SmallVector<Instruction *> Reads;
};

/// Succeeds if the variable is only read, or filled from one constant address.
bool collectUses(AllocaInst &Variable, CopyUses &Found) {
  SmallVector<Value *> Pending{&Variable};
  SmallPtrSet<Value *, 8> Seen;
  while (!Pending.empty())
    for (Use &Each : Pending.pop_back_val()->uses()) {
      auto *User = cast<Instruction>(Each.getUser());
      auto *Copy = dyn_cast<MemTransferInst>(User);
      if (isa<GetElementPtrInst, PHINode, SelectInst>(User)) {
        if (Seen.insert(User).second)
          Pending.push_back(User);
      } else if (Copy && &Each == &Copy->getRawDestUse()) {
        if (Each != &Variable || Copy->isVolatile() || !isConstantMemory(Copy->getRawSource()) ||
            (!Found.Fills.empty() && Found.Fills[0]->getRawSource() != Copy->getRawSource()))
          return false;
        Found.Fills.push_back(Copy);
      } else if (Copy || isa<LoadInst>(User)) {
        Found.Reads.push_back(User);
      } else if (!isa<ICmpInst>(User)) {
        return false;
      }
    }
  return !Found.Fills.empty();
}

bool forwardCopy(AllocaInst &Variable) {
  CopyUses Uses;
  if (!collectUses(Variable, Uses))
    return false;
  Value *Source = Uses.Fills[0]->getRawSource();
  Align Known = getKnownAlignment(Source, Variable.getDataLayout());
  for (Instruction *Read : Uses.Reads) {
    if (auto *Load = dyn_cast<LoadInst>(Read))
      Load->setAlignment(std::min(Load->getAlign(), Known));
    else if (auto *Copy = cast<MemTransferInst>(Read); Copy->getSourceAlign().valueOrOne() > Known)
      Copy->setSourceAlignment(Known);
  }
  for (MemTransferInst *Fill : Uses.Fills)
    Fill->eraseFromParent();
  Variable.replaceAllUsesWith(Source);
  Variable.eraseFromParent();
  return true;
}

/// Clang addresses an element as `gep [N x T], array, 0, index`, which tells the array's bounds.
bool isolateArray(LoadInst &Load) {
  const DataLayout &Layout = Load.getDataLayout();
  SmallVector<GetElementPtrInst *> Steps;
  Value *Object = Load.getPointerOperand();
  for (; isa<GetElementPtrInst>(Object); Object = Steps.back()->getPointerOperand())
    Steps.push_back(cast<GetElementPtrInst>(Object));
  while (!Steps.empty() && Steps.back()->hasAllConstantIndices())
    Steps.pop_back();
  auto *Variable = dyn_cast<AllocaInst>(Object);
  if (!Variable || Steps.empty())
    return false;

  GetElementPtrInst *Indexing = Steps.back();
  Type *Array = Indexing->getSourceElementType();
  auto *First = dyn_cast<ConstantInt>(Indexing->getOperand(1));
  uint64_t Bytes = Layout.getTypeAllocSize(Array);
  if (!Array->isArrayTy() || !First || !First->isZero() ||
      Bytes >= Layout.getTypeAllocSize(Variable->getAllocatedType()))
    return false;

  IRBuilder<> Builder(Variable);
  AllocaInst *Copy = Builder.CreateAlloca(Array);
  Copy->setAlignment(std::max(Copy->getAlign(), Load.getAlign()));
  Builder.SetInsertPoint(&Load);
  Value *Source = Indexing->getPointerOperand();
  Builder.CreateMemCpy(Copy, Copy->getAlign(), Source, getKnownAlignment(Source, Layout), Bytes);
  Value *Address = Copy;
  for (GetElementPtrInst *Step : reverse(Steps)) {
    Instruction *Moved = Builder.Insert(Step->clone());
    Moved->setOperand(0, Address);
    Address = Moved;
  }
  Load.setOperand(0, Address);
  return true;
}

} // namespace

bool forwardConstantCopies(Function &Entry) {
  bool Changed = false;
  for (bool Again = true; Again; Changed |= Again) {
    SmallVector<AllocaInst *> Variables;
    for (Instruction &I : Entry.getEntryBlock())
      if (auto *Variable = dyn_cast<AllocaInst>(&I))
        Variables.push_back(Variable);
    Again = false;
    for (AllocaInst *Variable : Variables)
      Again |= forwardCopy(*Variable);
  }
  return Changed;
}

bool isolateCapturedArrays(Function &Entry) {
  unsigned Tag = Entry.getContext().getMDKindID(CapturedLoadTag);
  bool Changed = false;
  for (Instruction &I : instructions(Entry))
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && Load->hasMetadata(Tag))
      Changed |= isolateArray(*Load);
  return Changed;
}

void widenLargeVariables(Function &Entry) {
  constexpr uint64_t LargeBytes = 256, WordBytes = 8;
  for (Instruction &I : Entry.getEntryBlock()) {
    auto *Variable = dyn_cast<AllocaInst>(&I);
    if (!Variable || Variable->isArrayAllocation())
      continue;
    const uint64_t Bytes = Entry.getDataLayout().getTypeAllocSize(Variable->getAllocatedType());
    if (Bytes <= LargeBytes)
      continue;
    Variable->setAllocatedType(
        ArrayType::get(Type::getInt64Ty(Entry.getContext()), divideCeil(Bytes, WordBytes)));
    Variable->setAlignment(std::max(Variable->getAlign(), Align(WordBytes)));
  }
}

} // namespace axlec
