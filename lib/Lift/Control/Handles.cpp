#include "Handles.h"

#include "Lift/Markers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec {

using Filter = function_ref<bool(const Instruction &)>;

static bool chooses(const Instruction &I) { return isa<PHINode, SelectInst, FreezeInst>(I); }

/// The sources, and their users that pass it on, and so on.
static ValueSet spread(Function &Entry, Filter IsSource, Filter PassesOn) {
  SetVector<const Value *> Found;
  for (const Instruction &I : instructions(Entry))
    if (IsSource(I))
      Found.insert(&I);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (const User *Each : Found[Next]->users())
      if (PassesOn(*cast<Instruction>(Each)))
        Found.insert(Each);
  return {Found.begin(), Found.end()};
}

ValueSet findHandles(Function &Entry) {
  auto MakesArray = [](const Instruction &I) {
    return I.getType()->isIntegerTy(64) &&
           !is_contained({Marker::None, Marker::Get, Marker::Extent, Marker::Size, Marker::Capacity,
                          Marker::Join},
                         markerOf(&I));
  };
  return spread(Entry, MakesArray, chooses);
}

ValueSet findSelections(Function &Entry) {
  return spread(
      Entry, [](const Instruction &I) { return markerOf(&I) == Marker::Select; },
      [](const Instruction &I) {
        return is_contained({Marker::Map, Marker::Scan, Marker::Gather, Marker::Position,
                             Marker::Rolled, Marker::Snapshot},
                            markerOf(&I));
      });
}

Rounds inspectRounds(const Loop &L, const ValueSet &Handles) {
  Function &Entry = *L.getHeader()->getParent();
  const ValueSet Stretching = spread(
      Entry, [](const Instruction &I) { return markerOf(&I) == Marker::InsertAxis; },
      [](const Instruction &I) { return markerOf(&I) == Marker::Map; });
  if (!L.getLoopPreheader())
    return {.CanRepeat = false};
  Rounds Found;
  ValueSet Changing;
  for (const PHINode &Phi : L.getHeader()->phis()) {
    if (!Handles.contains(&Phi))
      continue;
    Changing.insert(&Phi);
    // It may start as a stand-in, or with an axis that only stretches.
    Found.MayReshape |=
        none_of(Phi.users(),
                [&](const User *Each) { return L.contains(cast<Instruction>(Each)); }) ||
        Stretching.contains(Phi.getIncomingValueForBlock(L.getLoopPreheader()));
  }
  const bool CarriesValue = !Changing.empty();
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (is_contained({Marker::Store, Marker::Scatter, Marker::Compact}, markerOf(&I)))
        Changing.insert(viewedArray(I.getOperand(0)));
      if (chooses(I) && Handles.contains(&I)) {
        Found.MayReshape |= !isa<PHINode>(I) || Block != L.getHeader();
        Found.CanRepeat &= none_of(I.operands(), [](const Value *V) { return isPlace(V); });
      }
      Found.CanRepeat &= !isa<PHINode>(I) || !I.getType()->isPointerTy();
      // A handle in memory is found only once its address is a constant.
      if (const auto *Store = dyn_cast<StoreInst>(&I))
        Found.CanRepeat &= !Handles.contains(Store->getValueOperand());
      else if (const auto *Call = dyn_cast<CallInst>(&I))
        Found.CanRepeat &= !Call->isIndirectCall();
      Found.CanRepeat &= !isa<LoadInst>(I) || none_of(I.users(), [&](const User *Each) {
        return Handles.contains(Each) && markerOf(Each) != Marker::Put;
      });
    }

  const ValueSet Following = spread(
      Entry, [&](const Instruction &I) { return Changing.contains(&I); },
      [&](const Instruction &I) { return Handles.contains(&I); });
  auto IsOnlyWritten = [](const Instruction &View) {
    return all_of(View.uses(), [](const Use &U) {
      return markerOf(U.getUser()) == Marker::Extent ||
             (markerOf(U.getUser()) == Marker::Store && U.getOperandNo() == 0);
    });
  };
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      const Marker Kind = markerOf(&I);
      if (!Following.contains(&I) || IsOnlyWritten(I))
        continue;
      const bool Cuts = is_contained({Marker::Slice, Marker::Slide, Marker::Extend}, Kind);
      Found.AreApart |= Cuts || is_contained({Marker::Gather, Marker::Reduce, Marker::Summary,
                                              Marker::Scan, Marker::Sweep, Marker::Sort},
                                             Kind);
      Found.MayReshape |=
          CarriesValue &&
          (Cuts || is_contained({Marker::Reshape, Marker::Permute, Marker::Select}, Kind));
    }
  return Found;
}

} // namespace axlec
