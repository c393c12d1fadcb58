#include "Inliner.h"

#include "Lift/Diagnoser.h"
#include "Lift/Markers.h"
#include "Lift/SideEffects.h"

#include "IR/Limits.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace axlec {
namespace {

Function *definedCallee(CallInst &Call) {
  // Clang may emit one constructor as an alias of another.
  if (auto *Alias = dyn_cast<GlobalAlias>(Call.getCalledOperand()))
    Call.setCalledOperand(Alias->getAliaseeObject());
  Function *Callee = Call.getCalledFunction();
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

StringRef whyNotInlinable(Function &Callee) {
  if (Callee.isVarArg() &&
      any_of(instructions(Callee), [](auto &I) { return isa<VAStartInst>(I); }))
    return "C-style variadic functions";
  if (any_of(Callee, [](BasicBlock &Block) { return Block.hasAddressTaken(); }))
    return "the addresses of labels";
  return {};
}

void refuseCall(CallInst &Call, DiagId Id, ArrayRef<std::string> Arguments) {
  deferRefusal(Id, Call, Arguments);
  Call.replaceAllUsesWith(PoisonValue::get(Call.getType()));
  Call.eraseFromParent();
}

/// Leaves nothing of the caller but the refusal, so that its own callers stay small.
void refuseAsTooLarge(CallInst &Call, unsigned Limit, StringRef Unit) {
  Function &Caller = *Call.getFunction();
  CallInst *Refusal = deferRefusal(DiagId::Limit, Call, {std::to_string(Limit), Unit.str()});
  Refusal->moveBefore(Caller.getEntryBlock().begin());
  changeToUnreachable(Refusal->getNextNode());
  removeUnreachableBlocks(Caller);
}

/// Inlines the first few calls, and returns how many.
size_t inlineBatch(ArrayRef<CallInst *> Calls) {
  constexpr size_t BatchBlocks = 1024;
  size_t Count = 0;
  for (size_t Added = 0; Count < Calls.size() && Added < BatchBlocks; ++Count)
    Added += Calls[Count]->getCalledFunction()->size() - 1;
  // Backwards, since inlining moves all that follows a call in its block.
  for (CallInst *Call : reverse(Calls.take_front(Count))) {
    InlineFunctionInfo Info;
    if (!InlineFunction(*Call, Info, false, nullptr, false).isSuccess())
      refuseCall(*Call, DiagId::UnsupportedConstruct, {"a function that cannot be inlined"});
  }
  return Count;
}

} // namespace

void Inliner::flatten(Function &F) {
  Sizes[&F] = InProgress;
  bool IsFenced =
      any_of(instructions(F), [](Instruction &I) { return markerOf(&I) == Marker::Open; });
  ++Depth;
  // A function that is passed by address is known once the call that takes it has been inlined.
  bool HadCalls = inlineCalls(F);
  do
    Passes.run(Simplifier::Callee, F);
  while (HadCalls && inlineCalls(F));
  --Depth;
  if (IsFenced)
    refuseSideEffects(F);
  Sizes[&F] = F.getInstructionCount();
}

/// Returns false if the call has been refused, and is gone.
bool Inliner::flattenCallee(CallInst &Call) {
  Function &Callee = *Call.getCalledFunction();
  if (!Sizes.contains(&Callee)) {
    if (Depth >= limits::CallDepth) {
      refuseCall(Call, DiagId::Limit, {std::to_string(limits::CallDepth), "nested calls"});
      return false;
    }
    flatten(Callee);
  }
  if (Sizes[&Callee] == InProgress) {
    refuseCall(Call, DiagId::Recursion, {readableName(Callee.getName())});
    return false;
  }
  if (StringRef Obstacle = whyNotInlinable(Callee); !Obstacle.empty()) {
    refuseCall(Call, DiagId::UnsupportedConstruct, {Obstacle.str()});
    return false;
  }
  refuseLateSideEffects(Call);
  return true;
}

bool Inliner::inlineCalls(Function &Caller) {
  SmallVector<CallInst *> Calls;
  for (Instruction &I : instructions(Caller))
    if (auto *Call = dyn_cast<CallInst>(&I); Call && definedCallee(*Call))
      Calls.push_back(Call);
  if (Calls.empty())
    return false;

  uint64_t Size = Caller.getInstructionCount();
  for (CallInst *&Call : Calls) {
    if (!flattenCallee(*Call)) {
      Call = nullptr;
      continue;
    }
    unsigned Added = Sizes[Call->getCalledFunction()];
    Size += Added;
    Copied += Added + 1;
    if (Size > limits::Instructions) {
      refuseAsTooLarge(*Call, limits::Instructions, "instructions");
      return true;
    }
    if (Copied > limits::InlinedInstructions) {
      refuseAsTooLarge(*Call, limits::InlinedInstructions, "inlined instructions");
      return true;
    }
  }

  // Promoting a variable visits every block after it, so a long caller's variables are promoted
  // batch by batch, before the later calls have added their blocks.
  erase(Calls, nullptr);
  for (ArrayRef<CallInst *> Rest = Calls; !Rest.empty();) {
    Rest = Rest.drop_front(inlineBatch(Rest));
    if (!Rest.empty())
      Passes.run(Simplifier::Promote, Caller);
  }
  return true;
}

} // namespace axlec
