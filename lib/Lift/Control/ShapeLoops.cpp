// Operations fuse only within a stretch. So the test of `while (max(change) > tolerance)` moves to
// the end of the round that computes the change, and a counter's test joins a `break` before it.
#include "Flow.h"
#include "Handles.h"

#include "Lift/Flatten/Simplifier.h"
#include "Lift/Markers.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/SimplifyQuery.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"

using namespace llvm;

namespace axlec {

/// An array that the test shares with the rest of a round would have to be carried.
static bool isWorthRotating(const Loop &L, const ValueSet &Handles) {
  const BasicBlock *Test = L.getHeader();
  auto IsShared = [&](const Instruction &I) {
    return !isa<PHINode>(I) && (Handles.contains(&I) || I.getType()->isPointerTy()) &&
           I.isUsedOutsideOfBlock(Test);
  };
  return none_of(*Test, IsShared) && any_of(L.blocks(), [](const BasicBlock *Block) {
           return any_of(*Block, [](const Instruction &I) { return isSpineMarker(markerOf(&I)); });
         });
}

static void rotateLoops(Function &Entry, Simplifier &Passes) {
  // LLVM would not copy a test that has a convergent call.
  SmallPtrSet<Function *, 16> Markers;
  for (Instruction &I : instructions(Entry))
    if (markerOf(&I) != Marker::None)
      Markers.insert(cast<CallInst>(I).getCalledFunction());
  for (Function *Each : Markers)
    Each->setNotConvergent();

  Passes.run(Simplifier::Loops, Entry);
  LoopInfo &Loops = Passes.analysis<LoopAnalysis>(Entry);
  const auto All = Loops.getLoopsInPreorder();
  for (Loop *L : reverse(All))
    if (isWorthRotating(*L, findHandles(Entry)))
      LoopRotation(L, &Loops, &Passes.analysis<TargetIRAnalysis>(Entry),
                   &Passes.analysis<AssumptionAnalysis>(Entry),
                   &Passes.analysis<DominatorTreeAnalysis>(Entry), nullptr, nullptr,
                   Entry.getDataLayout(), /*RotationOnly=*/true, UINT_MAX, /*IsUtilMode=*/false);
  Passes.forget(Entry);
  for_each(Markers, [](Function *Each) { makeOpaque(*Each); });
  Passes.run(Simplifier::Full, Entry);
}

/// The branch that alone leads to a block, if the block's code may as well run ahead of it.
static BranchInst *needlessGuard(BasicBlock &Block) {
  BasicBlock *Before = Block.getSinglePredecessor();
  auto *Guard = Before ? dyn_cast<BranchInst>(Before->getTerminator()) : nullptr;
  return Guard && Guard->isConditional() &&
                 all_of(drop_end(Block),
                        [](Instruction &I) { return isSafeToSpeculativelyExecute(&I); })
             ? Guard
             : nullptr;
}

/// Makes `a || b` of two branches to one block.
static void joinTests(BasicBlock &Second, const ValueSet &Handles) {
  BranchInst *Early = needlessGuard(Second);
  auto *Late = dyn_cast<BranchInst>(Second.getTerminator());
  if (!Early || !Late || !Late->isConditional())
    return;
  BasicBlock *First = Early->getParent();
  const bool LeavesIfTrue = Early->getSuccessor(0) != &Second;
  BasicBlock *Shared = Early->getSuccessor(!LeavesIfTrue);
  if (count(successors(&Second), Shared) != 1 || any_of(Shared->phis(), [&](PHINode &Phi) {
        return (Handles.contains(&Phi) || Phi.getType()->isPointerTy()) &&
               Phi.getIncomingValueForBlock(First) != Phi.getIncomingValueForBlock(&Second);
      }))
    return;

  IRBuilder<> B(Late);
  Value *Leaves = LeavesIfTrue ? Early->getCondition() : B.CreateNot(Early->getCondition());
  for (PHINode &Phi : Shared->phis())
    if (Value *Then = Phi.getIncomingValueForBlock(First),
        *Else = Phi.getIncomingValueForBlock(&Second);
        Then != Else)
      Phi.setIncomingValueForBlock(&Second, B.CreateSelect(Leaves, Then, Else));
  Late->setCondition(
      B.CreateSelect(Leaves, B.getInt1(Late->getSuccessor(0) == Shared), Late->getCondition()));
  Shared->removePredecessor(First, /*KeepOneInputPHIs=*/true);
  ReplaceInstWithInst(Early, BranchInst::Create(&Second));
  MergeBlockIntoPredecessor(&Second);
}

/// Also lets a round count on before its last test, and not after.
static void moveTestsLast(Function &Entry, Simplifier &Passes, bool OnlyInOneBlock) {
  const ValueSet Handles = findHandles(Entry);
  for (BasicBlock &Block : make_early_inc_range(Entry))
    joinTests(Block, Handles);
  for (const Loop *L : Passes.analysis<LoopAnalysis>(Entry).getLoopsInPreorder()) {
    BasicBlock *Latch = L->getLoopLatch();
    BranchInst *Test = Latch && Latch->getSingleSuccessor() ? needlessGuard(*Latch) : nullptr;
    if (Test && (!OnlyInOneBlock || Test->getParent() == L->getHeader())) {
      Test->getParent()->splice(Test->getIterator(), Latch, Latch->begin(),
                                std::prev(Latch->end()));
      Test->replaceSuccessorWith(Latch, L->getHeader());
      L->getHeader()->replacePhiUsesWith(Latch, Test->getParent());
      ReplaceInstWithInst(Latch->getTerminator(), new UnreachableInst(Entry.getContext()));
    }
  }
  Passes.forget(Entry);
  EliminateUnreachableBlocks(Entry);
}

void shapeLoops(Function &Entry, Simplifier &Passes) {
  // Else what a `return` in a loop gives would be carried round it.
  Passes.run(Simplifier::Threaded, Entry);
  moveTestsLast(Entry, Passes, /*OnlyInOneBlock=*/true);
  rotateLoops(Entry, Passes);
  moveTestsLast(Entry, Passes, /*OnlyInOneBlock=*/false);
}

} // namespace axlec
