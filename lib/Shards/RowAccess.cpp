#include "RowAccess.h"

#include "IR/IndexFunctions.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace axlec {
namespace {

constexpr SizeId Zero = SizeTable::Zero, One = SizeTable::One;

/// After a reshape, or in sliding windows, several axes move the row. The one that goes furthest is
/// likely to be of unknown length, to take large steps, and to come first.
std::optional<size_t> leadingAxis(const SizeTable &Sizes, const Affine &Row, const Shape &Domain) {
  auto TakesLargeSteps = [&](size_t Axis) {
    auto IsLarge = [&](const Affine &Index) { return Index.Steps[Axis] > One; };
    return IsLarge(Row) || any_of(Row.Quotients, [&](const Quotient &Q) { return IsLarge(Q.Of); });
  };
  auto Promise = [&](size_t Axis) {
    return std::pair(!Sizes.asConstant(Domain[Axis]), TakesLargeSteps(Axis));
  };
  std::optional<size_t> Best;
  for (size_t Axis : seq(Domain.size()))
    if (Row.dependsOn(Axis) && Domain[Axis] != One && (!Best || Promise(Axis) > Promise(*Best)))
      Best = Axis;
  return Best;
}

format::RowStep scaling(SizeTable &Sizes, SizeId Scale, SizeId Base) {
  return {beyond::fill, Sizes.constant(INT64_MAX), Scale, Base};
}

/// An index of a gather: `Place`, taken through some edges.
struct Path {
  Affine Place;
  std::vector<format::RowStep> Then{};
};

class PathFinder {
public:
  PathFinder(Kernel &K, const Shape &Domain) : K(K), Sizes(K.Sizes), Domain(Domain) {}

  std::optional<Path> pathOf(ValueId Index) {
    const Op &O = K[Index];
    if (const std::optional<SizeId> Known = sizeOf(Index))
      return Path{fixed(*Known)};
    if (O.Kind == OpKind::Iota)
      return Path{O.Formula};
    const std::optional<beyond> Edge = edgeRuleOf(O.Function);
    if (!Edge && !isScaleFunction(O.Function) && !isQuotientFunction(O.Function))
      return std::nullopt;
    const std::optional<Path> Inner = pathOf(O.Operands[0]);
    const std::optional<SizeId> Second = sizeOf(O.Operands[1]);
    if (!Inner || !Second)
      return std::nullopt;
    if (isQuotientFunction(O.Function))
      return divided(*Inner, *Second);
    if (!Edge) {
      const std::optional<Path> Added = pathOf(O.Operands[2]);
      return Added ? sum(*Inner, *Second, *Added) : std::nullopt;
    }
    const std::optional<SizeId> Length = sizeOf(O.Operands[2]);
    if (!Length)
      return std::nullopt;
    Path Result = moved(*Inner, One, Edge == beyond::wrap ? centred(*Second, *Length) : *Second);
    Result.Then.push_back({*Edge, *Length});
    return Result;
  }

private:
  Affine fixed(SizeId Offset) const { return {Offset, Shape(Domain.size(), Zero)}; }

  std::optional<SizeId> sizeOf(ValueId Id) {
    const Op &O = K[Id];
    if (O.Kind == OpKind::View && O.Map.empty())
      return sizeOf(O.Operands[0]);
    if (O.Kind == OpKind::Size || (O.Kind == OpKind::Iota && O.Formula.isFixed()))
      return O.Formula.Offset;
    const auto *Number = dyn_cast_if_present<ConstantInt>(O.Value);
    return Number ? std::optional(Sizes.constant(Number->getSExtValue())) : std::nullopt;
  }

  /// The shift nearest to 0 that rolls alike, so that the rows before and after share a window.
  SizeId centred(SizeId Shift, SizeId Period) {
    const SizeId Half = Sizes.apply(SizeOp::LShr, Period, One);
    const SizeId Rest = Sizes.add(Sizes.apply(SizeOp::SRem, Shift, Period), Period);
    return Sizes.apply(SizeOp::Sub, Sizes.apply(SizeOp::SRem, Sizes.add(Rest, Half), Period), Half);
  }

  Path moved(Path From, SizeId Factor, SizeId Offset) {
    if (From.Then.empty())
      return {compose(Sizes, Affine{Offset, {Factor}}, {From.Place}, Domain)};
    format::RowStep &Last = From.Then.back();
    Last.Scale = Sizes.mul(Last.Scale, Factor);
    Last.Base = Sizes.add(Sizes.mul(Last.Base, Factor), Offset);
    return From;
  }

  std::optional<Path> sum(const Path &A, SizeId Factor, const Path &B) {
    if (!B.Then.empty())
      return std::nullopt;
    if (B.Place.isFixed())
      return moved(A, Factor, B.Place.Offset);
    if (!A.Then.empty())
      return std::nullopt;
    return Path{compose(Sizes, Affine{Zero, {Factor, One}}, {A.Place, B.Place}, Domain)};
  }

  std::optional<Path> divided(const Path &From, SizeId Divisor) const {
    if (!From.Then.empty())
      return std::nullopt;
    Affine Result = fixed(Zero);
    Result.Quotients = {{From.Place, Divisor, One}};
    return Path{Result};
  }

  const Kernel &K;
  SizeTable &Sizes;
  const Shape &Domain;
};

} // namespace

std::optional<RowAccess> accessBy(SizeTable &Sizes, const Affine &Row, const Shape &Domain) {
  RowAccess Result{leadingAxis(Sizes, Row, Domain), {}, Row};
  format::RowMap &Reach = Result.Reach;
  auto Follows = [&](const Quotient &Q) { return Result.Axis && Q.Of.dependsOn(*Result.Axis); };
  auto TakeSteps = [&](Affine Index) {
    if (Result.Axis)
      Reach.Step = std::exchange(Index.Steps[*Result.Axis], Zero);
    std::tie(Reach.Low, Reach.High) = rangeOf(Sizes, Index, Domain);
  };
  const auto Found = find_if(Row.Quotients, Follows);
  if (Found == Row.Quotients.end()) {
    TakeSteps(Row);
    return Result;
  }

  Affine Rest = Row;
  Rest.Quotients = without(Row.Quotients, Found - Row.Quotients.begin());
  if (Rest.dependsOn(*Result.Axis) || any_of(Found->Of.Quotients, Follows) ||
      (Found->Factor != One && !Rest.isFixed()))
    return std::nullopt;
  TakeSteps(Found->Of);
  Reach.Divisor = Found->Divisor;
  if (Found->Factor == One) {
    const auto [Least, Largest] = rangeOf(Sizes, Rest, Domain);
    Reach.Low = Sizes.add(Reach.Low, Sizes.mul(Least, Reach.Divisor));
    Reach.High = Sizes.add(Reach.High, Sizes.mul(Largest, Reach.Divisor));
  } else {
    Reach.Then = {scaling(Sizes, Found->Factor, Rest.Offset)};
    Result.Place = {Zero, Rest.Steps, {{Found->Of, Found->Divisor, One}}};
  }
  return Result;
}

std::optional<RowAccess> accessBy(Kernel &K, ValueId Index, const Shape &Domain) {
  const std::optional<Path> Found = PathFinder(K, Domain).pathOf(Index);
  std::optional<RowAccess> Result = Found ? accessBy(K.Sizes, Found->Place, Domain) : std::nullopt;
  if (Result)
    append_range(Result->Reach.Then, Found->Then);
  return Result;
}

} // namespace axlec
