#include "Outliner.h"

#include "Lift/ElementType.h"
#include "Lift/Flatten/Prepare.h"
#include "Lift/Markers.h"
#include "Lift/Provenance.h"

#include "IR/Limits.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace axlec {

Region::Region(BasicBlock *First, function_ref<bool(BasicBlock *)> IsLast) {
  Blocks.insert(First);
  for (size_t Next = 0; Next < Blocks.size(); ++Next) {
    if (IsLast(Blocks[Next]))
      Last = Blocks[Next];
    else
      Blocks.insert_range(successors(Blocks[Next]));
  }
}

bool Region::contains(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  return I && Blocks.contains(const_cast<BasicBlock *>(I->getParent()));
}

bool isRecomputedAddress(const Value *V) {
  return V->getType()->isPointerTy() &&
         (isa<GetElementPtrInst, SelectInst, CastInst, FreezeInst>(V) || asArgumentLoad(V));
}

Type *contentsType(const AllocaInst &Variable) {
  return elementType(Variable.getAllocatedType(), Variable.getAlign(), Variable.getDataLayout());
}

Outliner::Outliner(Instruction &At, PointerFilter IsPassed, Diagnoser &Problems)
    : At(At), IsPassed(std::move(IsPassed)), Problems(Problems),
      Draft(Function::Create(FunctionType::get(Type::getVoidTy(At.getContext()), false),
                             Function::InternalLinkage, "", At.getModule())),
      Prologue(BasicBlock::Create(At.getContext(), "", Draft)),
      Body(BasicBlock::Create(At.getContext(), "", Draft)) {}

Value *Outliner::addParameter(Value *Outer, Type *Type) {
  Captures.push_back(Outer);
  return Placeholders.emplace_back(std::make_unique<Argument>(Type)).get();
}

bool Outliner::checkSize(AllocaInst &Variable) {
  return At.getDataLayout().getTypeAllocSize(Variable.getAllocatedType()) <=
             limits::CapturedBytes ||
         Problems.refuseLimit(&At, limits::CapturedBytes, "bytes in a captured local variable");
}

Value *Outliner::importVariable(AllocaInst &Variable) {
  Instruction *Copy = Prologue.Insert(Variable.clone());
  if (IsPassed(&Variable) && checkSize(Variable))
    Prologue.CreateAlignedStore(addParameter(&Variable, contentsType(Variable)), Copy,
                                Variable.getAlign());
  return Copy;
}

Value *Outliner::import(Value *Outer) {
  if (!isa<Instruction, BasicBlock>(Outer))
    return Outer;
  if (Value *Known = Inner.lookup(Outer))
    return Known;

  Value *Imported;
  if (auto *Variable = dyn_cast<AllocaInst>(Outer)) {
    Imported = importVariable(*Variable);
  } else if (isRecomputedAddress(Outer)) {
    Instruction *Copy = cast<Instruction>(Outer)->clone();
    importOperands(*Copy);
    Imported = Prologue.Insert(Copy);
  } else if (Outer->getType()->isPointerTy() && IsPassed(Outer)) {
    Imported =
        Prologue.CreateIntToPtr(addParameter(Outer, Prologue.getInt64Ty()), Outer->getType());
    cast<Instruction>(Imported)->setMetadata(IntoConstantsMark, MDNode::get(At.getContext(), {}));
  } else if (Outer->getType()->isPointerTy()) {
    Problems.refuse(DiagId::EscapingAddress, &At);
    Imported = PoisonValue::get(Outer->getType());
  } else {
    Imported = addParameter(Outer, Outer->getType());
  }
  return Inner[Outer] = Imported;
}

void Outliner::importOperands(Instruction &Copy) {
  for (Use &Operand : Copy.operands())
    Operand = import(Operand);
}

Value *Outliner::copy(Instruction &I) {
  Instruction *Copy = I.clone();
  importOperands(*Copy);
  return Inner[&I] = Body.Insert(Copy);
}

void Outliner::copy(const Region &Code) {
  SmallVector<Instruction *> Copies;
  for (BasicBlock *Block : Code.Blocks) {
    BasicBlock *Into = BasicBlock::Create(At.getContext(), "", Draft);
    Inner[Block] = Into;
    for (Instruction &I : *Block) {
      if (markerOf(&I) != Marker::None || (Block == Code.Last && I.isTerminator()))
        continue;
      Copies.push_back(I.clone());
      Copies.back()->insertInto(Into, Into->end());
      Inner[&I] = Copies.back();
    }
  }
  for (Instruction *Copy : Copies) {
    if (auto *Phi = dyn_cast<PHINode>(Copy)) {
      // A block that traps may be shared with other code.
      Phi->removeIncomingValueIf(
          [&](unsigned Index) { return !Code.Blocks.contains(Phi->getIncomingBlock(Index)); },
          false);
      for (unsigned Index = 0; Index < Phi->getNumIncomingValues(); ++Index)
        Phi->setIncomingBlock(Index, cast<BasicBlock>(Inner[Phi->getIncomingBlock(Index)]));
    }
    importOperands(*Copy);
  }
  Body.CreateBr(cast<BasicBlock>(Inner[Code.Blocks.front()]));
  Body.SetInsertPoint(cast<BasicBlock>(Inner[Code.Last]));
}

Value *Outliner::contents(AllocaInst &Variable) {
  if (!checkSize(Variable))
    return Body.getFalse();
  return Body.CreateAlignedLoad(contentsType(Variable), import(&Variable), Variable.getAlign());
}

Function *Outliner::finish(ArrayRef<Value *> Values) {
  const auto Results = map_to_vector(Values, [&](Value *V) {
    return V->getType()->isPointerTy() ? Body.CreatePtrToInt(V, Body.getInt64Ty()) : V;
  });
  auto TypeOf = [](const auto &V) { return V->getType(); };
  Value *Result = Results.empty() ? Body.getInt8(0) : Results.front();
  if (Results.size() > 1) {
    Result = PoisonValue::get(StructType::get(At.getContext(), map_to_vector(Results, TypeOf)));
    for (auto [Index, Each] : enumerate(Results))
      Result = Body.CreateInsertValue(Result, Each, Index);
  }
  Body.CreateRet(Result);
  BasicBlock *Second = Prologue.GetInsertBlock()->getNextNode();
  Prologue.CreateBr(Second);

  auto *Signature =
      FunctionType::get(Result->getType(), map_to_vector(Placeholders, TypeOf), false);
  Function *Made = Function::Create(Signature, Function::InternalLinkage, "", At.getModule());
  Made->splice(Made->end(), Draft);
  Draft->eraseFromParent();
  for (auto [Placeholder, Parameter] : zip(Placeholders, Made->args()))
    Placeholder->replaceAllUsesWith(&Parameter);
  MergeBlockIntoPredecessor(Second);
  return Made;
}

} // namespace axlec
