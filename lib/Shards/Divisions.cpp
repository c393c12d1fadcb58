#include "Divisions.h"

using namespace llvm;

namespace axlec {

static constexpr StringLiteral ReadsByIndex =
    "this reads rows of a sharded array by indices that only the data decides";

bool Division::suits(const Division &Other) const {
  if (IsDivided != Other.IsDivided || Axis != Other.Axis)
    return false;
  return Required && Other.Required ? Required == Other.Required : !overlaps() && !Other.overlaps();
}

void Division::add(const Division &Other) {
  IsDivided |= Other.IsDivided;
  IsInOnePiece |= Other.IsInOnePiece;
  IsRefused |= Other.IsRefused;
  Axis = Axis ? Axis : Other.Axis;
  Required = Required ? Required : Other.Required;
  Preferred = Preferred ? Preferred : Other.Preferred;
}

Division Divisions::refuse(const Op &O, StringRef Reason) {
  if (!FirstMisfit)
    FirstMisfit = {O.Where, Reason.str()};
  return {.IsRefused = true};
}

/// A view that a pass has made has no line, so the first that uses it stands for it.
void Divisions::locateMisfit(const Division &Of, const Op &O) {
  if (Of.IsRefused &&
      (FirstMisfit->Where.File.empty() || FirstMisfit->Where.Line == K.Where.Line) &&
      !O.Where.File.empty())
    FirstMisfit->Where = O.Where;
}

Division Divisions::ofValue(ValueId Id) {
  if (const auto Found = Known.find(Id); Found != Known.end())
    return Found->second;
  Division New = ofNewValue(Id);
  locateMisfit(New, K[Id]);
  return Known[Id] = std::move(New);
}

Division Divisions::ofNewValue(ValueId Id) {
  const Op &O = K[Id];
  if (O.is(op::Writer))
    return ofValue(O.Operands[0]);
  if (O.is(op::Version)) {
    const bool IsSplit = O.Kind == OpKind::Parameter ? K.Parameters[O.Index].IsSplit : O.IsSplit;
    return IsSplit ? Division{true, 0, {}, ownerOfRows(O.Extents[0])} : Division{};
  }
  switch (O.Kind) {
  case OpKind::View: {
    const std::optional<size_t> Split = axisOf(O.Operands[0]);
    return Split ? ofRead(O, O.Operands[0], accessBy(K.Sizes, O.Map[*Split], O.Extents))
                 : Division{};
  }
  case OpKind::Table:
    return axisOf(O.Operands[0]) ? refuse(O, ReadsByIndex) : Division{};
  case OpKind::Gather:
    return ofGather(O);
  case OpKind::Reduce: {
    Division Source = ofOperands(O, O.Operands);
    if (!Source.Axis || O.folds(*Source.Axis))
      return {};
    *Source.Axis -= size_t(O.Axis) < *Source.Axis;
    return Source;
  }
  default:
    return ofOperands(O, O.Operands);
  }
}

Division Divisions::ofOperands(const Op &O, ArrayRef<ValueId> Operands) {
  Division All;
  for (ValueId Operand : Operands) {
    const Division Own = ofValue(Operand);
    if (All.Axis && Own.Axis && All.Axis != Own.Axis)
      refuse(O, "this pairs the rows of one sharded array with the columns of another, as a "
                "transpose or a product of the two does");
    All.add(Own);
  }
  return All;
}

Division Divisions::ofRead(const Op &Reader, ValueId Source, const std::optional<RowAccess> &Rows) {
  if (!Rows)
    return refuse(Reader,
                  "this reads the rows of a sharded array again and again, or out of order");
  if (!Rows->Axis)
    return {};
  Division Result{true, Rows->Axis};
  if (Rows->Reach.Then.empty()) {
    Result.Preferred = {Rows->Reach, K[Source].Extents[*axisOf(Source)]};
    Result.Preferred->Reach.High = Rows->Reach.Low;
  }
  return Result;
}

Division Divisions::ofGather(const Op &O) {
  const ValueId Source = O.Operands[0];
  Division All = ofOperands(O, ArrayRef(O.Operands).drop_front());
  const std::optional<size_t> Split = axisOf(Source);
  if (!Split)
    return All;
  const std::optional<RowAccess> Rows = accessBy(K, O.Operands[1 + *Split], O.Extents);
  if (!Rows || K[Source].Kind == OpKind::View)
    return refuse(O, ReadsByIndex);
  const Division Own = ofRead(O, Source, Rows);
  if (All.Axis && Own.Axis && All.Axis != Own.Axis)
    return refuse(O, "this indexes the columns of one sharded array by the rows of another");
  All.add(Own);
  return All;
}

Division Divisions::ofStore(const Op &O) {
  Division Value = ofValue(O.Operands[1]);
  if (!axisOf(O.Operands[0]))
    return Value.Axis ? refuse(O, "this stores a sharded array in one that every rank has whole")
                      : Division{O.Cut != 0};
  const std::optional<RowAccess> Rows = accessBy(K.Sizes, O.Map[0], K[O.Operands[1]].Extents);
  if (!Rows || (Value.Axis && Value.Axis != Rows->Axis))
    return refuse(O, "this stores the rows of a sharded array as columns, as a transpose does");
  return {true, Rows->Axis, format::Owner{Rows->Reach, O.Extents[0]}};
}

Division Divisions::ofRoot(ValueId Root) {
  const Op &O = K[Root];
  Division Result = O.Kind == OpKind::Store
                        ? ofStore(O)
                        : ofOperands(O, ArrayRef(O.Operands).drop_front(O.is(op::Writer)));
  const bool IsAlongSplit = Result.Axis && Result.Axis == size_t(O.Axis);
  if (O.Kind == OpKind::Sort && IsAlongSplit)
    refuse(O, "this sorts or selects along the axis that is split among the ranks");
  if (O.Kind == OpKind::Sweep && IsAlongSplit)
    refuse(O, "this sweeps along the axis that is split among the ranks");
  if (O.Kind == OpKind::Reduce && O.Axis == AllAxes && Result.Axis > 0u && !O.Commutative)
    refuse(O, "this folds a transposed sharded array in order");
  if (O.is(op::Indexed) && !O.Cut && axisOf(O.Operands[0]))
    refuse(O, "this writes to a sharded array at places that only the data decides");
  if (O.Cut && O.Kind != OpKind::Store) {
    const CutRule &Rule = K.Cuts[O.Cut - 1];
    Result = {true, Rule.Axis, Rule.DividedBy, Result.Preferred, Rule.IsInOnePiece};
  }
  locateMisfit(Result, O);
  return Result;
}

} // namespace axlec
