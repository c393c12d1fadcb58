#include "Unroll.h"

#include "Lift/Markers.h"

#include "IR/Limits.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace axlec {
namespace {

/// Instructions, once unrolled.
constexpr uint64_t ShortLoop = 1024;

bool variesIn(const Loop &L, const Value *Handle) {
  while (markerOf(Handle) == Marker::Snapshot || markerOf(Handle) == Marker::Read)
    Handle = cast<CallInst>(Handle)->getArgOperand(0);
  return !L.isLoopInvariant(Handle);
}

bool needsUnrolling(const Loop &L, const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return false;
  Marker Kind = markerOf(Call);
  if (Kind == Marker::Extent && !L.isLoopInvariant(Call->getArgOperand(1)))
    return true;
  if (isQuery(Kind) || Kind == Marker::Read)
    return variesIn(L, Call->getArgOperand(0));
  return isSpineMarker(Kind) || (Call->isIndirectCall() && variesIn(L, Call->getCalledOperand()));
}

/// How often the header runs at most, if some exit has a constant count; else 0. Other exits, such
/// as those of assertions, stay as conditions.
unsigned tripCount(const Loop &L, ScalarEvolution &Evolution) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  unsigned Least = 0;
  for (BasicBlock *Block : Exiting)
    if (unsigned Count = Evolution.getSmallConstantTripCount(&L, Block))
      Least = Least ? std::min(Least, Count) : Count;
  return Least;
}

} // namespace

bool unrollLoops(Function &Entry, bool AlsoShort, Simplifier &Passes, Diagnoser &Problems) {
  Passes.run(Simplifier::Loops, Entry);
  LoopInfo &Loops = Passes.analysis<LoopAnalysis>(Entry);
  ScalarEvolution &Evolution = Passes.analysis<ScalarEvolutionAnalysis>(Entry);
  uint64_t Total = Entry.getInstructionCount();
  bool Changed = false;

  SmallVector<Loop *> Pending(Loops.begin(), Loops.end());
  while (!Pending.empty() && !Problems.failed()) {
    Loop *L = Pending.pop_back_val();
    uint64_t Size = 0, Count = tripCount(*L, Evolution);
    bool IsNeeded = false;
    for (BasicBlock *Block : L->blocks())
      for (Instruction &I : *Block) {
        ++Size;
        IsNeeded |= needsUnrolling(*L, I);
      }
    uint64_t Unrolled = Total + Size * Count;
    bool IsShort = AlsoShort && Size * Count <= ShortLoop && Unrolled <= limits::Instructions;
    if (Count == 0 || !(IsNeeded || IsShort)) {
      append_range(Pending, L->getSubLoops());
      continue;
    }

    // The header runs once more than the body.
    if (Count - 1 > limits::Iterations) {
      Problems.refuseLimit(L->getHeader()->getTerminator(), limits::Iterations,
                           "iterations of a loop with array operations");
    } else if (Unrolled > limits::Instructions) {
      Problems.refuseLimit(L->getHeader()->getTerminator(), limits::Instructions, "instructions");
    } else {
      UnrollLoopOptions Options{};
      Options.Count = Count;
      Options.Force = true;
      Changed |=
          UnrollLoop(L, Options, &Loops, &Evolution, &Passes.analysis<DominatorTreeAnalysis>(Entry),
                     &Passes.analysis<AssumptionAnalysis>(Entry),
                     &Passes.analysis<TargetIRAnalysis>(Entry),
                     &Passes.analysis<OptimizationRemarkEmitterAnalysis>(Entry),
                     true) == LoopUnrollResult::FullyUnrolled;
      Total = Unrolled;
    }
  }
  Passes.forget(Entry);
  return Changed;
}

} // namespace axlec
