// Sums, means, extremes and the like. One inside another of its kind becomes one reduction over the
// axes of both, unless the inner result has another use.
#pragma once

#include "Selections.h"

namespace axlec {

/// The operands of a Summary marker.
struct Summary {
  Closure Fold, Finish;
  Array Terms, Count;
  unsigned Axes; // a bit for each
};

class Summaries {
public:
  Summaries(ArrayBuilder &Arrays, Selections &Selected, SizeTable &Sizes)
      : Arrays(Arrays), Selected(Selected), Sizes(Sizes) {}

  /// `X` is the array that the terms were made from.
  Array lift(llvm::CallInst &Call, const Summary &Given, const Array &X);

  /// Keeps those so far from being done again as a part of later ones.
  void forget() { Lifted.clear(); }

private:
  const Summary *innerOf(llvm::CallInst &Call) const;
  Array emit(const Summary &Given);

  ArrayBuilder &Arrays;
  Selections &Selected;
  SizeTable &Sizes;
  std::map<const llvm::Value *, Summary> Lifted;
};

} // namespace axlec
