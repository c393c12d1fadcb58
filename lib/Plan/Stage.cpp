#include "Plan.h"

#include <set>

using namespace llvm;

namespace axlec {

std::pair<int64_t, int64_t> Neighbourhood::reach(size_t Axis) const {
  const auto Shifts = map_range(Members, [&](const Member &M) { return M.Shift[Axis]; });
  return {*min_element(Shifts), *max_element(Shifts)};
}

static unsigned wordsOf(ArrayRef<Quotient> Quotients) {
  constexpr unsigned ForEach = 6;
  unsigned Words = 0;
  for (const Quotient &Q : Quotients)
    Words += ForEach + Q.Of.Steps.size() + wordsOf(Q.Of.Quotients);
  return Words;
}

unsigned Stage::mostWords() const {
  constexpr unsigned ForVariant = 11, ForEachAxis = 3, ForBins = 3, ForTiles = 48;
  unsigned Words = format::FirstFreeWord + ForVariant + IsGuarded + Operands.size() + Sizes.size() +
                   ForEachAxis * (std::max<size_t>(Extents.size(), 1) - 1);
  for (const Shape &Each : Bins)
    Words += ForBins + Each.size();
  if (Contraction || Kind == StageKind::Sort || !Neighbourhoods.empty())
    Words += ForTiles + Neighbourhoods.size() * 2 * (Extents.size() + 1);
  for (const Stage &Part : Parts)
    Words += 2 * Part.mostWords();
  std::set<Shape> Counted;
  for (const Operand &O : Operands)
    Words += (Counted.insert(O.Strides).second ? O.Strides.size() : 0) + wordsOf(O.Quotients);
  for (const ValueParameter &Value : Values)
    Words = alignTo(Words, 2) + divideCeil(Value.Bytes, 8);
  return alignTo(Words, 2);
}

void Stage::forEachSize(function_ref<void(SizeId &)> Visit) {
  for_each(concat<SizeId>(Extents, Sizes), Visit);
  for (SizeId *Single : {&Runs, &NeighbourhoodsHold, &Clash})
    Visit(*Single);
  if (Bands)
    Visit(*Bands);
  if (Window)
    Visit(*Window);
  for (Shape &Each : Bins)
    for_each(Each, Visit);
  for (Operand &O : Operands) {
    Visit(O.Offset);
    for_each(O.Strides, Visit);
    for (Quotient &Q : O.Quotients) {
      Q.Of.forEachSize(Visit);
      Visit(Q.Divisor);
      Visit(Q.Factor);
    }
  }
  for (Neighbourhood &Each : Neighbourhoods)
    for_each(concat<SizeId>(Each.Strides, Each.Lengths, MutableArrayRef(Each.Origin)), Visit);
  for (Stage &Part : Parts)
    Part.forEachSize(Visit);
}

} // namespace axlec
