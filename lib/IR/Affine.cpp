#include "Affine.h"
#include "Polynomial.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace axlec {

static constexpr SizeId Zero = SizeTable::Zero, One = SizeTable::One;

bool Affine::dependsOn(size_t Axis) const {
  return Steps[Axis] != Zero ||
         any_of(Quotients, [&](const Quotient &Q) { return Q.Of.dependsOn(Axis); });
}

bool Affine::isFixed() const {
  return Quotients.empty() && size_t(count(Steps, Zero)) == Steps.size();
}

unsigned Affine::depth() const {
  unsigned Deepest = 0;
  for (const Quotient &Q : Quotients)
    Deepest = std::max(Deepest, Q.Of.depth() + 1);
  return Deepest;
}

void Affine::insertAxis(size_t Axis) {
  Steps.insert(Steps.begin() + Axis, Zero);
  for (Quotient &Q : Quotients)
    Q.Of.insertAxis(Axis);
}

void Affine::forEachSize(function_ref<void(SizeId &)> Visit) {
  Visit(Offset);
  for_each(Steps, Visit);
  for (Quotient &Q : Quotients) {
    Q.Of.forEachSize(Visit);
    Visit(Q.Divisor);
    Visit(Q.Factor);
  }
}

std::strong_ordering Affine::operator<=>(const Affine &Other) const {
  if (const auto Order = std::tie(Offset, Steps) <=> std::tie(Other.Offset, Other.Steps);
      Order != 0)
    return Order;
  return std::lexicographical_compare_three_way(Quotients.begin(), Quotients.end(),
                                                Other.Quotients.begin(), Other.Quotients.end());
}

IndexMap identityMap(size_t Rank) {
  IndexMap Map(Rank, {Zero, Shape(Rank, Zero)});
  for (size_t Axis = 0; Axis < Rank; ++Axis)
    Map[Axis].Steps[Axis] = One;
  return Map;
}

IndexMap pickMap(size_t Rank, size_t Axis, SizeId Index) {
  IndexMap Map = identityMap(Rank - 1);
  Map.insert(Map.begin() + Axis, {Index, Shape(Rank - 1, Zero)});
  return Map;
}

/// For a run of the source's axes that has as many elements as a run of the result's, which begins
/// at `First`. Where both can be cut into two such pairs, neither's indices depend on the other's.
static void mapRun(SizeTable &Sizes, ArrayRef<SizeId> Source, ArrayRef<SizeId> Result, size_t First,
                   MutableArrayRef<Affine> Map) {
  auto AreEqual = [&](ArrayRef<SizeId> A, ArrayRef<SizeId> B) {
    return (Polynomial(Sizes, Sizes.product(A)) - Polynomial(Sizes, Sizes.product(B))).isZero();
  };
  for (size_t From = 1; From < Source.size(); ++From)
    for (size_t To = 1; To < Result.size(); ++To)
      if (AreEqual(Source.take_front(From), Result.take_front(To)) ||
          AreEqual(Source.drop_front(From), Result.drop_front(To))) {
        mapRun(Sizes, Source.take_front(From), Result.take_front(To), First, Map.take_front(From));
        mapRun(Sizes, Source.drop_front(From), Result.drop_front(To), First + To,
               Map.drop_front(From));
        return;
      }

  const Shape Strides = Sizes.rowMajorStrides(Source);
  for (auto [Axis, Index] : enumerate(Map)) {
    if (Source[Axis] == One)
      continue;
    Affine Position{Zero, Index.Steps};
    copy(Sizes.rowMajorStrides(Result), Position.Steps.begin() + First);
    Index.Quotients.push_back({Position, Strides[Axis], One});
    if (Sizes.product(Source.take_front(Axis)) != One)
      Index.Quotients.push_back(
          {Position, Strides[Axis - 1], Sizes.mul(Source[Axis], Sizes.constant(-1))});
  }
}

IndexMap reshapeMap(SizeTable &Sizes, const Shape &Source, const Shape &Result) {
  IndexMap Map(Source.size(), {Zero, Shape(Result.size(), Zero)});
  mapRun(Sizes, Source, Result, 0, Map);
  return compose(Sizes, Map, identityMap(Result.size()), Result);
}

std::pair<SizeId, SizeId> rangeOf(SizeTable &Sizes, const Affine &Index, const Shape &Domain) {
  SizeId Least = Index.Offset, Largest = Index.Offset;
  auto Add = [&](SizeId Factor, SizeId From, SizeId To) {
    const SizeId A = Sizes.mul(Factor, From), B = Sizes.mul(Factor, To);
    Least = Sizes.add(Least, Sizes.apply(SizeOp::SMin, A, B));
    Largest = Sizes.add(Largest, Sizes.apply(SizeOp::SMax, A, B));
  };
  for (auto [Step, Extent] : zip_equal(Index.Steps, Domain))
    Add(Step, Zero, Sizes.apply(SizeOp::Sub, Extent, One));
  for (const auto &[Of, Divisor, Factor] : Index.Quotients) {
    const auto [From, To] = rangeOf(Sizes, Of, Domain);
    Add(Factor, Sizes.apply(SizeOp::SDiv, From, Divisor), Sizes.apply(SizeOp::SDiv, To, Divisor));
  }
  return {Least, Largest};
}

unsigned depthOf(const IndexMap &Map) {
  unsigned Deepest = 0;
  for (const Affine &Index : Map)
    Deepest = std::max(Deepest, Index.depth());
  return Deepest;
}

bool dependsOn(const IndexMap &Map, size_t Axis) {
  return any_of(Map, [&](const Affine &Index) { return Index.dependsOn(Axis); });
}

static void addMultiple(SizeTable &Sizes, Affine &Sum, SizeId Factor, const Affine &Term) {
  Sum.Offset = Sizes.add(Sum.Offset, Sizes.mul(Factor, Term.Offset));
  for (auto [Step, Added] : zip_equal(Sum.Steps, Term.Steps))
    Step = Sizes.add(Step, Sizes.mul(Factor, Added));
  for (const Quotient &Q : Term.Quotients)
    Sum.Quotients.push_back({Q.Of, Q.Divisor, Sizes.mul(Factor, Q.Factor)});
}

/// `Of / Divisor`, with as much of it as possible outside a quotient.
static Affine divide(SizeTable &Sizes, Affine Of, SizeId Divisor, const Shape &Domain) {
  const Polynomial Unit(Sizes, Divisor);
  Divisor = Unit.toSize(Sizes);
  if (Divisor == One)
    return Of;
  for (auto [Step, Extent] : zip_equal(Of.Steps, Domain))
    Step = Extent == One ? Zero : Polynomial(Sizes, Step).toSize(Sizes);
  Affine Whole{Zero, Shape(Domain.size(), Zero)}, Rest = Of;

  // The atoms of a divisor are extents.
  auto IsSafe = [&](SizeId Atom) {
    return Sizes.isNonNegative(Atom) || is_contained(Domain, Atom) || Unit.contains(Atom);
  };
  auto [Multiples, Largest] = Polynomial(Sizes, Of.Offset).dividedBy(Unit);
  Whole.Offset = Multiples.toSize(Sizes);
  Rest.Offset = Largest.toSize(Sizes);
  bool CanSplit = Of.Quotients.empty() && Largest.isNonNegative(IsSafe);
  for (auto [Step, Extent, Taken] : zip_equal(Rest.Steps, Domain, Whole.Steps)) {
    const Polynomial Each(Sizes, Step);
    if (const auto [Times, Left] = Each.dividedBy(Unit); Left.isZero()) {
      Taken = Times.toSize(Sizes);
      Step = Zero;
    } else {
      CanSplit &= Each.isNonNegative(IsSafe);
      Largest = Largest + Each * (Polynomial(Sizes, Extent) - Polynomial(1));
    }
  }
  if (!CanSplit) {
    Whole = {Zero, Shape(Domain.size(), Zero)};
    Rest = std::move(Of);
  }
  if (CanSplit && (Largest.isZero() || (Unit - Polynomial(1) - Largest).isNonNegative(IsSafe)))
    return Whole;
  if (Rest.isFixed())
    Whole.Offset = Sizes.add(Whole.Offset, Sizes.apply(SizeOp::UDiv, Rest.Offset, Divisor));
  else
    Whole.Quotients.push_back({std::move(Rest), Divisor, One});
  return Whole;
}

static void collectTerms(SizeTable &Sizes, Affine &Sum) {
  std::map<std::pair<Affine, SizeId>, Polynomial> Factors;
  for (Quotient &Q : std::exchange(Sum.Quotients, {})) {
    Polynomial &Factor = Factors[{std::move(Q.Of), Q.Divisor}];
    Factor = Factor + Polynomial(Sizes, Q.Factor);
  }
  Sum.forEachSize([&](SizeId &Id) { Id = Polynomial(Sizes, Id).toSize(Sizes); });
  for (const auto &[Key, Factor] : Factors)
    if (!Factor.isZero())
      Sum.Quotients.push_back({Key.first, Key.second, Factor.toSize(Sizes)});
}

Affine compose(SizeTable &Sizes, const Affine &Outer, const IndexMap &Map, const Shape &Domain) {
  Affine Result{Outer.Offset, Shape(Domain.size(), Zero)};
  for (auto [Step, Inner] : zip_equal(Outer.Steps, Map))
    addMultiple(Sizes, Result, Step, Inner);
  for (const Quotient &Q : Outer.Quotients)
    addMultiple(Sizes, Result, Q.Factor,
                divide(Sizes, compose(Sizes, Q.Of, Map, Domain), Q.Divisor, Domain));
  if (!Outer.Quotients.empty() || !Result.Quotients.empty())
    collectTerms(Sizes, Result);
  return Result;
}

IndexMap compose(SizeTable &Sizes, const IndexMap &Outer, const IndexMap &Map,
                 const Shape &Domain) {
  IndexMap Result;
  for (const Affine &Index : Outer)
    Result.push_back(compose(Sizes, Index, Map, Domain));
  return Result;
}

} // namespace axlec
