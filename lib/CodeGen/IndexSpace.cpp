#include "IndexSpace.h"
#include "Packing.h"

using namespace llvm;

namespace axlec {

IndexSpace::IndexSpace(const Stage &S, StageProgram &Host)
    : S(&S), Host(&Host), Movable(S.Extents.size() - (S.Axis != AllAxes)), Count(Host.number(1)) {
  for (SizeId Extent : S.Extents)
    Axes.push_back({Host.size(Extent), {}});
  for (const Operand &O : S.Operands)
    if (!O.Strides.empty() && StrideSets.try_emplace(O.Strides, StrideSets.size()).second)
      for (auto [Each, Stride] : zip_equal(Axes, O.Strides))
        Each.Strides.push_back(Host.size(Stride));
  if (S.Axis != AllAxes)
    std::rotate(Axes.begin() + S.Axis, Axes.begin() + S.Axis + 1, Axes.end());

  for (Axis &Each : MutableArrayRef(Axes).take_front(Movable)) {
    Count = Count * Each.Extent;
    if (Axes.size() > 1)
      Each.Strides = either(Each.Extent == 1, unitAxis(), Each).Strides;
  }
  if (Movable > 1) {
    order();
    merge();
  }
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

HostInt IndexSpace::strideAlong(const Operand &O, const Axis &Along) const {
  return O.Strides.empty() ? Host->number(0) : Along.Strides[StrideSets.at(O.Strides)];
}

HostInt IndexSpace::stepCost(const Axis &Along, bool OfElementsOnly) const {
  constexpr unsigned SectorBytes = 32;
  HostInt Cost = Host->number(0);
  for (const Operand &O : S->Operands)
    if (OfElementsOnly ? O.IsVector && !O.IsSameForAllLines : O.isInMemory())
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
      Any = Any || stride(O, Movable - 1) != 0;
  return Any;
}

HostInt IndexSpace::hasVectors(const Operand &O, size_t Along, unsigned Width) const {
  const unsigned Alignment = vectorAlignment(O.ElementBytes, Width);
  HostInt Addresses = Host->misalignment(&O - S->Operands.data(), Alignment);
  for (size_t Other = 0; Other < Axes.size(); ++Other)
    if (Other != Along)
      Addresses = Addresses | stride(O, Other) * O.ElementBytes;
  return stride(O, Along) == 1 && Addresses % Alignment == 0;
}

HostInt IndexSpace::allowsVectors(unsigned Width) const {
  // A vector must not cross the end of a row. One row alone may have a ragged end.
  HostInt Allows = length() % Width == 0;
  if (S->Axis == AllAxes)
    Allows = Allows || length() == Count;
  const size_t Last = Axes.size() - 1;
  for (const Operand &O : S->Operands)
    if (!O.Strides.empty() && O.isInMemory())
      Allows = Allows && (O.IsVector ? hasVectors(O, Last, Width) : stride(O, Last) == 0);
  return Allows;
}

HostInt IndexSpace::allowsVectorsOfLines(unsigned Width) const {
  HostInt Allows = neighbours() % Width == 0;
  for (const Operand &O : S->Operands)
    if (O.IsVector && !O.IsSameForAllLines)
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
