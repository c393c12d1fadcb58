// All starts out on the host. What needs a value or a decision of the device's moves there, until
// nothing more does.
#include "Flow.h"
#include "Handles.h"

#include "Lift/Markers.h"
#include "Lift/Translate/SizeLifter.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec {

/// Says whether anything has moved.
static bool moveToDevice(Flow &Ways, SizeLifter &Host) {
  bool Moved = false;
  for (auto [Index, Own] : enumerate(Ways.Stretches)) {
    const std::optional<unsigned> Opened = Ways.openedBy(Index);
    const bool IsLoop = Opened && Ways.Scopes[*Opened].IsLoop;
    bool KnowsScopes = true, KnowsEdges = true;
    for (const auto &[From, IsTaken] : drop_begin(Own.Edges, IsLoop)) {
      KnowsEdges &= Host.lift(IsTaken).has_value();
      for (unsigned Left : Ways.leftBy(From, Index))
        KnowsScopes &= !Ways.Scopes[Left].IsOnDevice;
    }
    if (Opened && !(KnowsScopes && KnowsEdges))
      Moved |= !std::exchange(Ways.Scopes[*Opened].IsOnDevice, true);
    for (Stretch::Join &Each : Own.Joins)
      if (!KnowsScopes || (!KnowsEdges && Own.Edges.size() > 1) ||
          (!Each.IsArray && !all_of(Each.Sources, [&](Value *V) { return Host.lift(V); })))
        Moved |= std::exchange(Each.IsOnHost, false);
  }
  return Moved;
}

void findDeciders(Function &Entry, Flow &Ways) {
  for (Stretch &Own : Ways.Stretches)
    for (Stretch::Join &Each : Own.Joins)
      Each.IsOnHost = true;
  const Spine Control(Entry);
  const ValueSet Selections = findSelections(Entry);
  for (bool Moved = true; Moved;) {
    SizeTable Sizes;
    SizeLifter Host(Sizes, Control);
    const SizeId Some = Sizes.leaf(SizeOp::Argument, 0, 0);
    for (Instruction &I : instructions(Entry))
      if (const Marker Kind = markerOf(&I);
          Kind == Marker::Capacity || ((Kind == Marker::Extent || Kind == Marker::Size) &&
                                       !Selections.contains(I.getOperand(0))))
        Host.define(&I, Some);
    for (const Stretch &Own : Ways.Stretches)
      for (const Stretch::Join &Each : Own.Joins)
        if (Each.IsOnHost && !Each.IsArray)
          Host.define(Each.Call, Some);
    Moved = moveToDevice(Ways, Host);
  }
}

} // namespace axlec
