#include "IndexSpace.h"
#include "Packing.h"

using namespace llvm;

namespace axlec {

IndexSpace::IndexSpace(const Stage &S, StageProgram &Host, bool Rearranges)
    : S(&S), Host(&Host), Movable(S.Extents.size() - (S.Axis != AllAxes)), Count(Host.number(1)) {
  for (SizeId Extent : S.Extents)
    Axes.push_back({Host.size(Extent), {}});
  for (const Operand &O : S.Operands)
    addStrideSets(O.Strides, O.Quotients);
  if (S.Axis != AllAxes)
    std::rotate(Axes.begin() + S.Axis, Axes.begin() + S.Axis + 1, Axes.end());

  for (Axis &Each : MutableArrayRef(Axes).take_front(Movable)) {
    Count = Count * Each.Extent;
    if (Axes.size() > 1 && Rearranges)
      Each.Strides = either(Each.Extent == 1, unitAxis(), Each).Strides;
  }
  if (Movable > 1 && Rearranges) {
    order();
    merge();
  }
}

void IndexSpace::addStrideSets(const Shape &Steps, ArrayRef<Quotient> Quotients) {
  if (!Steps.empty() && StrideSets.try_emplace(Steps, StrideSets.size()).second)
    for (auto [Each, Step] : zip_equal(Axes, Steps))
      Each.Strides.push_back(size(Step));
  for (const Quotient &Q : Quotients)
    addStrideSets(Q.Of.Steps, Q.Of.Quotients);
}

IndexSpace::Axis IndexSpace::unitAxis() const {
  return {Host->number(1), std::vector(StrideSets.size(), Host->number(0))};
}

IndexSpace::Axis IndexSpace::either(HostInt Condition, const Axis &Then, const Axis &Else) {
  Axis Result{select(Condition, Then.Extent, Else.Extent), {}};
  for (auto [A, B] : zip_equal(Then.Strides, Else.Strides))
    Result.Strides.push_back(select(Condition, A, B));
  return Result;
}

void IndexSpace::swapIf(HostInt Condition, size_t Outer) {
  Axis &First = Axes[Outer], &Second = Axes[Outer + 1];
  Second = either(Condition, std::exchange(First, either(Condition, Second, First)), Second);
}

HostInt IndexSpace::stepAlong(const Shape &Steps, const Axis &Along) const {
  return Steps.empty() ? Host->number(0) : Along.Strides[StrideSets.at(Steps)];
}

HostInt IndexSpace::firstStep(const Shape &Steps, ArrayRef<Quotient> Quotients,
                              const Axis &Along) const {
  HostInt Step = stepAlong(Steps, Along);
  for (const Quotient &Q : Quotients)
    Step = Step + size(Q.Factor) *
                      (max(firstStep(Q.Of.Steps, Q.Of.Quotients, Along), 0) / size(Q.Divisor));
  return Step;
}

HostInt IndexSpace::stepCost(const Axis &Along, bool OfElementsOnly) const {
  HostInt Cost = Host->number(0);
  for (const Operand &O : S->Operands)
    if (OfElementsOnly ? O.isOwnVector() : O.isInMemory())
      // A scattered store costs more than a scattered load, which the cache may serve.
      Cost = Cost + min(abs(strideAlong(O, Along)) * O.ElementBytes,
                        std::max(SectorBytes, O.ElementBytes + 1)) *
                        (O.IsWritten ? 2 : 1);
  return Cost;
}

/// A stable sort, with axes of extent 1 first and then the costliest.
void IndexSpace::order() {
  const bool MayReorder = !S->KeepsOrder || S->Axis != AllAxes;
  std::vector<std::array<HostInt, 2>> Keys;
  for (const Axis &Along : ArrayRef(Axes).take_front(Movable)) {
    HostInt Distance = Host->number(0);
    for (const Operand &O : S->Operands)
      if (O.isInMemory() && MayReorder)
        Distance = Distance + abs(strideAlong(O, Along));
    const HostInt Cost = MayReorder ? stepCost(Along, false) : Host->number(0);
    Keys.push_back({select(Along.Extent == 1, INT64_MAX, Cost), Distance});
  }
  for (size_t Next = 1; Next < Movable; ++Next)
    for (size_t Outer = Next; Outer-- > 0;) {
      auto &A = Keys[Outer], &B = Keys[Outer + 1];
      const HostInt Swaps = select(A[0] == B[0], A[1] < B[1], A[0] < B[0]);
      swapIf(Swaps, Outer);
      for (auto [First, Second] : zip_equal(A, B))
        Second = select(Swaps, std::exchange(First, select(Swaps, Second, First)), Second);
    }
}

void IndexSpace::merge() {
  for (size_t Next = 1; Next < Movable; ++Next) {
    Axis &Inner = Axes[Next];
    HostInt Continues = Host->number(1);
    for (auto [Outside, Inside] : zip_equal(Axes[Next - 1].Strides, Inner.Strides))
      Continues = Continues && Outside == Inside * Inner.Extent;
    Inner.Extent = select(Continues, Inner.Extent * Axes[Next - 1].Extent, Inner.Extent);
    for (size_t Slot = Next; Slot-- > 0;)
      Axes[Slot] = either(Continues, Slot > 0 ? Axes[Slot - 1] : unitAxis(), Axes[Slot]);
  }
}

HostInt IndexSpace::hasRows() const {
  if (Movable == 0)
    return Host->number(1);
  return neighbours() == 1 || stepCost(Axes.back(), true) <= stepCost(Axes[Movable - 1], true);
}

HostInt IndexSpace::linesDiffer() const {
  HostInt Any = Host->number(0);
  for (const Operand &O : S->Operands)
    if (O.IsVector && Movable > 0)
      Any = Any || strideAlong(O, Axes[Movable - 1]) != 0;
  return Any;
}

HostInt IndexSpace::otherSteps(const Shape &Steps, ArrayRef<Quotient> Quotients,
                               size_t Along) const {
  HostInt Bits = Host->number(0);
  for (size_t Other = 0; Other < Axes.size(); ++Other)
    if (Other != Along)
      Bits = Bits | step(Steps, Other);
  for (const Quotient &Q : Quotients)
    Bits = Bits | size(Q.Factor);
  return Bits;
}

HostInt IndexSpace::staysInVector(ArrayRef<Quotient> Quotients, size_t Along, unsigned Width,
                                  std::optional<HostInt> StartsAligned) const {
  HostInt Stays = Host->number(1);
  for (const auto &[Of, Divisor, Factor] : Quotients) {
    const HostInt Step = step(Of.Steps, Along);
    const HostInt Bits =
        size(Divisor) | size(Of.Offset) | otherSteps(Of.Steps, Of.Quotients, Along);
    const HostInt ChangesBetween =
        Step == 1 && Bits % Width == 0 && StartsAligned.value_or(Stays.like(1));
    Stays =
        Stays && (size(Factor) == 0 || (staysInVector(Of.Quotients, Along, Width, StartsAligned) &&
                                        (Step == 0 || ChangesBetween)));
  }
  return Stays;
}

HostInt IndexSpace::isAffine(const Operand &O) const {
  HostInt Factors = Host->number(0);
  for (const Quotient &Q : O.Quotients)
    Factors = Factors | size(Q.Factor);
  return Factors == 0;
}

HostInt IndexSpace::isAffineAsUsual() const {
  HostInt All = Host->number(1);
  for (const Operand &O : S->Operands)
    if (O.Usual.IsAffine)
      All = All && isAffine(O);
  return All;
}

HostInt IndexSpace::hasVectors(const Operand &O, size_t Along, unsigned Width,
                               const Pattern &Like) const {
  const unsigned Alignment = vectorAlignment(O.ElementBytes, Width * std::abs(Like.Pitch));
  const HostInt Bits = (Host->misalignment(S->FirstOperand + (&O - S->Operands.data()), Alignment) -
                        Like.Place * O.ElementBytes) |
                       otherSteps(O.Strides, O.Quotients, Along) * O.ElementBytes;
  const HostInt Has = stride(O, Along) == Like.Pitch && Bits % Alignment == 0;
  if (!Like.Leader)
    return Has && staysInVector(O.Quotients, Along, Width);
  const Operand &First = S->Operands[*Like.Leader];
  return Has && isAffine(O) &&
         size(O.Offset) - size(First.Offset) == Like.Place - First.Usual.Place;
}

HostInt IndexSpace::allowsVectors(const VectorPlan &Plan, unsigned Width) const {
  // A vector must not cross the end of a row. One row alone may have a ragged end.
  HostInt Allows = length() % Width == 0;
  if (S->Axis == AllAxes)
    Allows = Allows || length() == Count;
  const size_t Last = Axes.size() - 1;
  for (auto [Index, O] : enumerate(S->Operands))
    if (Plan[Index].How == Motion::Packed)
      Allows = Allows && hasVectors(O, Last, Width, Plan[Index]);
    else if (Plan[Index].How == Motion::Same && O.isInMemory())
      Allows = Allows && stride(O, Last) == 0;
  return Allows;
}

HostInt IndexSpace::allowsVectorsOfLines(unsigned Width) const {
  HostInt Allows = neighbours() % Width == 0;
  for (const Operand &O : S->Operands)
    if (O.isOwnVector() && !O.IsGathered)
      Allows = Allows && hasVectors(O, Movable - 1, Width);
  return Allows;
}

HostInt IndexSpace::group(size_t Axis, HostInt Places) {
  Axes[Axis].Extent = ceilDiv(Axes[Axis].Extent, Places);
  HostInt Groups = Host->number(1);
  for (size_t Each = 0; Each < Movable; ++Each)
    Groups = Groups * extent(Each);
  return Groups;
}

HostInt IndexSpace::bringTo(size_t To, function_ref<HostInt(size_t)> IsWanted) {
  HostInt Found = IsWanted(0);
  for (size_t Axis = 0; Axis < To; ++Axis) {
    swapIf(Found, Axis);
    Found = Found || IsWanted(Axis + 1);
  }
  return Found;
}

} // namespace axlec
