#include "Emitter.h"

using namespace llvm;

namespace axlec {

IRBuilderBase &Int::widenWith(Int &Other) {
  const bool IsWider =
      Value->getType()->getIntegerBitWidth() > Other.Value->getType()->getIntegerBitWidth();
  Int &Narrow = IsWider ? Other : *this;
  Narrow.Value = Builder->CreateZExt(Narrow.Value, (IsWider ? Value : Other.Value)->getType());
  return *Builder;
}

static std::optional<bool> isKnown(Value *Condition) {
  auto *Known = dyn_cast<ConstantInt>(Condition);
  return Known ? std::optional(Known->isOne()) : std::nullopt;
}

BasicBlock *Emitter::newBlock() {
  return BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
}

void Emitter::when(Int Condition, function_ref<void()> Then) {
  update(Condition, {}, [&] {
    Then();
    return Values{};
  });
}

Values Emitter::update(Int Condition, const Values &Old, Producer Then) {
  return choose(Condition, Then, [&] { return Old; });
}

Values Emitter::choose(Int Condition, Producer Then, Producer Else) {
  if (const std::optional<bool> Known = isKnown(Condition))
    return *Known ? Then() : Else();
  BasicBlock *Arms[] = {newBlock(), newBlock()};
  CreateCondBr(Condition, Arms[0], Arms[1]);
  Values Yielded[2];
  for (unsigned Arm : {0, 1}) {
    SetInsertPoint(Arms[Arm]);
    Yielded[Arm] = Arm ? Else() : Then();
    Arms[Arm] = GetInsertBlock();
  }
  BasicBlock *Join = newBlock();
  for (BasicBlock *Arm : Arms)
    BranchInst::Create(Join, Arm);
  SetInsertPoint(Join);
  Values Merged;
  for (auto [A, B] : zip_equal(Yielded[0], Yielded[1])) {
    PHINode *Phi = CreatePHI(A->getType(), 2);
    Phi->addIncoming(A, Arms[0]);
    Phi->addIncoming(B, Arms[1]);
    Merged.push_back(Phi);
  }
  return Merged;
}

Values Emitter::repeat(const Values &Initial, function_ref<Int(const Values &)> Continues,
                       function_ref<Values(const Values &)> Body) {
  BasicBlock *Before = GetInsertBlock(), *Header = newBlock();
  CreateBr(Header);
  SetInsertPoint(Header);
  Values Carried;
  for (Value *First : Initial) {
    PHINode *Phi = CreatePHI(First->getType(), 2);
    Phi->addIncoming(First, Before);
    Carried.push_back(Phi);
  }
  const Int Again = Continues(Carried);
  BasicBlock *Start = newBlock(), *Exit = newBlock();
  CreateCondBr(Again, Start, Exit);

  SetInsertPoint(Start);
  const Values Next = Body(Carried);
  for (auto [Phi, Following] : zip_equal(Carried, Next))
    cast<PHINode>(Phi)->addIncoming(Following, GetInsertBlock());
  // The skeletons have unrolled what should be. More by ptxas costs registers and load time.
  MDNode *Hints = MDNode::getDistinct(
      getContext(),
      {nullptr,
       MDNode::get(getContext(), MDString::get(getContext(), "llvm.loop.unroll.disable"))});
  Hints->replaceOperandWith(0, Hints);
  CreateBr(Header)->setMetadata(LLVMContext::MD_loop, Hints);
  SetInsertPoint(Exit);
  return Carried;
}

Values Emitter::loop(Int Begin, Int End, Int Step, const Values &Initial,
                     function_ref<Values(Int, const Values &)> Body) {
  if (isKnown(Begin < End) == true && isKnown(Begin + Step < End) == false)
    return Body(Begin, Initial);
  Values Final = repeat(
      joined(Initial, {Begin}), [&](const Values &State) { return wrap(State.back()) < End; },
      [&](Values State) {
        const Int Index = wrap(State.pop_back_val());
        const Values Next = Body(Index, State);
        return joined(Next, {Index + Step});
      });
  Final.pop_back();
  return Final;
}

void Emitter::forEach(Int Begin, Int End, Int Step, function_ref<void(Int)> Body) {
  loop(Begin, End, Step, {}, [&](Int Index, const Values &) {
    Body(Index);
    return Values{};
  });
}

} // namespace axlec
