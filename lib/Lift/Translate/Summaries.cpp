#include "Summaries.h"

#include "Lift/Markers.h"

using namespace llvm;

namespace axlec {

static constexpr unsigned TermsOperand = 1, KindOperand = 5, ArrayOperand = 6;

const Summary *Summaries::innerOf(CallInst &Call) const {
  const Value *Next = &Call, *Handle = Call.getArgOperand(ArrayOperand);
  // The terms are a map of the array, or the array itself.
  const Value *Terms = Call.getArgOperand(TermsOperand);
  while (isa<CallInst>(Handle) && all_of(Handle->users(), [&](const User *Other) {
           return Other == Next || (Next == &Call && Other == Terms) ||
                  is_contained({Marker::Extent, Marker::Size}, markerOf(Other));
         })) {
    const auto *Maker = cast<CallInst>(Handle);
    if (const auto Known = Lifted.find(Maker); Known != Lifted.end())
      return Maker->getArgOperand(KindOperand) == Call.getArgOperand(KindOperand) ? &Known->second
                                                                                  : nullptr;
    if (markerOf(Maker) != Marker::InsertAxis)
      break;
    Next = std::exchange(Handle, Maker->getArgOperand(0));
  }
  return nullptr;
}

Array Summaries::emit(const Summary &Given) {
  const Array Totals = Selected.reduce(Given.Fold, Given.Terms, Given.Axes, /*Commutative=*/true);
  return Arrays.map(Given.Finish, {Totals, Given.Count});
}

Array Summaries::lift(CallInst &Call, const Summary &Given, const Array &X) {
  const Summary *Inner = innerOf(Call);
  if (!Inner || Inner->Terms.Mask) {
    if (X.rank() > 0)
      Lifted[&Call] = Given;
    return emit(Given);
  }

  // Each axis of X is the next one that the inner reduction left, or was inserted since.
  Summary Both = *Inner;
  SmallVector<unsigned> Inserted;
  for (unsigned Axis = 0, Source = 0, Kept = 0; Axis < X.rank(); ++Axis) {
    const bool IsFolded = Given.Axes >> Axis & 1;
    if (dependsOn(X.Map, Axis)) {
      Source += countr_one(Inner->Axes >> Source);
      Both.Axes |= unsigned{IsFolded} << Source++;
    } else if (!IsFolded) {
      Inserted.push_back(Kept);
    }
    Kept += !IsFolded;
  }
  SizeId Count = SizeTable::One;
  for (auto [Axis, Extent] : enumerate(Both.Terms.Extents))
    Count = Both.Axes >> Axis & 1 ? Sizes.mul(Count, Extent) : Count;
  Both.Count = Arrays.whole(Arrays.sizeValue(Count));

  Array Result = emit(Lifted[&Call] = Both);
  for (unsigned Axis : Inserted)
    Result = Arrays.insertAxis(Result, Axis);
  return Result;
}

} // namespace axlec
