#include "Unroll.h"

#include "Lift/Control/Handles.h"
#include "Lift/Markers.h"
#include "LongDouble.h"

#include "IR/Limits.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace axlec {
namespace {

/// Instructions, once unrolled.
constexpr uint64_t ShortLoop = 1024;

/// Enough to fill a double from a generator of single bits.
constexpr uint64_t LongDoubleTrips = 64;

/// More rounds than these that cannot fuse take less time to compile as a loop, and no more to run.
constexpr uint64_t MostSeparateRounds = 16;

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

/// How many array operations the loop is sure to run, with the loops inside it. It stops counting a
/// little past the limit.
uint64_t leastOperations(const Loop &L, const LoopInfo &Loops, ScalarEvolution &Evolution,
                         const DominatorTree &Dominators) {
  const uint64_t Count = Evolution.getSmallConstantTripCount(&L);
  if (Count == 0 || !L.getLoopLatch())
    return 0;
  uint64_t Each = 0;
  for (BasicBlock *Block : L.blocks()) {
    const Loop &Inner = *Loops.getLoopFor(Block);
    if (!Dominators.dominates(Block, L.getLoopLatch()))
      continue;
    if (&Inner == &L)
      Each += count_if(*Block, [](Instruction &I) { return isArrayOperation(markerOf(&I)); });
    else if (Inner.getParentLoop() == &L && Inner.getHeader() == Block)
      Each += leastOperations(Inner, Loops, Evolution, Dominators);
  }
  return std::min<uint64_t>(Each * (Count - 1), limits::Operations + 1);
}

struct Choice {
  Loop *Unrolled;
  unsigned Count;
};

/// Marks a loop that LLVM could not remove, so that those inside it get their turn.
constexpr const char *Resists = "axle.resists_unrolling";

/// All are chosen before any is unrolled, so that a kernel which is too large costs little.
SmallVector<Choice> chooseLoops(Function &Entry, bool AlsoShort, Simplifier &Passes,
                                Diagnoser &Problems) {
  LoopInfo &Loops = Passes.analysis<LoopAnalysis>(Entry);
  ScalarEvolution &Evolution = Passes.analysis<ScalarEvolutionAnalysis>(Entry);
  const DominatorTree &Dominators = Passes.analysis<DominatorTreeAnalysis>(Entry);
  uint64_t Total = Entry.getInstructionCount();
  const ValueSet Handles = Loops.empty() ? ValueSet() : findHandles(Entry);
  SmallVector<Choice> Chosen;

  SmallVector<Loop *> Pending(Loops.begin(), Loops.end());
  while (!Pending.empty() && !Problems.failed()) {
    Loop *L = Pending.pop_back_val();
    uint64_t Size = 0, Count = findOptionMDForLoop(L, Resists) ? 0 : tripCount(*L, Evolution);
    bool IsNeeded = false;
    for (BasicBlock *Block : L->blocks())
      for (Instruction &I : *Block) {
        ++Size;
        IsNeeded |= needsUnrolling(*L, I) || (Count <= LongDoubleTrips && usesLongDouble(I));
      }
    uint64_t Unrolled = Total + Size * Count;
    bool IsShort = AlsoShort && Size * Count <= ShortLoop && Unrolled <= limits::Instructions;
    const uint64_t Operations = IsNeeded ? leastOperations(*L, Loops, Evolution, Dominators) : 0;
    const bool IsTooLarge = Count > limits::Iterations + 1 || Unrolled > limits::Instructions ||
                            Operations > limits::Operations;
    auto Repeats = [&] {
      const Rounds Each = inspectRounds(*L, Handles);
      // An array may shrink from round to round only if those are unrolled.
      return Each.CanRepeat &&
             (IsTooLarge || (Each.AreApart &&
                             Count > (Each.MayReshape ? limits::Stages : MostSeparateRounds) + 1));
    };
    if (Count == 0 || !(IsNeeded || IsShort) ||
        (IsNeeded && (IsTooLarge || Count > MostSeparateRounds) && Repeats())) {
      append_range(Pending, L->getSubLoops());
      continue;
    }

    const Instruction *At = L->getHeader()->getTerminator();
    // The header runs once more than the body.
    if (Count - 1 > limits::Iterations)
      Problems.refuseLimit(At, limits::Iterations, "iterations of a loop with array operations");
    else if (Unrolled > limits::Instructions)
      Problems.refuseLimit(At, limits::Instructions, "instructions");
    else if (!L->isInnermost() && Operations > limits::Operations)
      Problems.refuseLimit(At, limits::Operations, "array operations");
    Chosen.push_back({L, static_cast<unsigned>(Count)});
    Total = Unrolled;
  }
  if (Problems.failed())
    Chosen.clear();
  return Chosen;
}

} // namespace

bool unrollLoops(Function &Entry, bool AlsoShort, Simplifier &Passes, Diagnoser &Problems) {
  Passes.run(Simplifier::Loops, Entry);
  bool Changed = false;
  for (const auto [L, Count] : chooseLoops(Entry, AlsoShort, Passes, Problems)) {
    UnrollLoopOptions Options{};
    Options.Count = Count;
    Options.Force = true;
    const LoopUnrollResult Result = UnrollLoop(
        L, Options, &Passes.analysis<LoopAnalysis>(Entry),
        &Passes.analysis<ScalarEvolutionAnalysis>(Entry),
        &Passes.analysis<DominatorTreeAnalysis>(Entry), &Passes.analysis<AssumptionAnalysis>(Entry),
        &Passes.analysis<TargetIRAnalysis>(Entry),
        &Passes.analysis<OptimizationRemarkEmitterAnalysis>(Entry), true);
    if (Result != LoopUnrollResult::FullyUnrolled)
      addStringMetadataToLoop(L, Resists);
    Changed = true;
  }
  Passes.forget(Entry);
  return Changed;
}

} // namespace axlec
