#include "Contractions.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace axlec {
namespace {

class Terms {
public:
  Terms(ArrayRef<Op> Ops, ArrayRef<ValueId> Reductions)
      : Ops(Ops), Reductions(Reductions), First(Ops[Reductions.front()]),
        Domain(Ops[First.Operands[0]].Extents) {
    for (ValueId Id : Reductions)
      axesOf(Ops[Id].Operands[0]);
  }

  std::optional<Sides> split(std::optional<unsigned> ColumnAxis) const {
    if (bytesOf(Reductions) > MostContractedBytes)
      return std::nullopt;
    for (unsigned Column : reverse(seq<unsigned>(Domain.size())))
      for (unsigned Row : reverse(seq<unsigned>(Domain.size()))) {
        const unsigned WithRow = axesBeside(Row), WithColumn = axesBeside(Column);
        if (ColumnAxis.value_or(Column) != Column || !(WithRow & ~WithColumn & 1u << Row) ||
            !(WithColumn & ~WithRow & 1u << Column))
          continue;
        for (const Sides Each :
             {Sides{WithRow & ~WithColumn, ColumnAxis ? 1u << Column : WithColumn & ~WithRow},
              Sides{1u << Row, 1u << Column}})
          if (suits(Each))
            return Each;
      }
    return std::nullopt;
  }

private:
  /// Those of the result along which a value changes.
  unsigned axesOf(ValueId Id) {
    const Op &O = Ops[Id];
    if (O.rank() == 0)
      return 0;
    if (const auto Known = Axes.find(Id); Known != Axes.end())
      return Known->second;
    unsigned Bits = 0;
    if (O.Kind == OpKind::Map || O.Kind == OpKind::Gather)
      for (ValueId Operand : drop_begin(O.Operands, O.Kind == OpKind::Gather))
        Bits |= axesOf(Operand);
    else
      for (unsigned Axis : seq<unsigned>(O.rank()))
        Bits |= unsigned{int(Axis) != First.Axis && Domain[Axis] != SizeTable::One &&
                         (O.Kind == OpKind::View   ? dependsOn(O.Map, Axis)
                          : O.Kind == OpKind::Iota ? O.Formula.dependsOn(Axis)
                                                   : true)}
                << Axis;
    return Axes[Id] = Bits;
  }

  /// The axes of all arrays that change along this one.
  unsigned axesBeside(unsigned Axis) const {
    unsigned All = 0;
    for (auto [Id, Bits] : Axes)
      if (Ops[Id].Kind != OpKind::Map && Bits >> Axis & 1)
        All |= Bits;
    return All;
  }

  uint64_t bytesOf(ArrayRef<ValueId> Values) const {
    uint64_t Bytes = 0;
    for (ValueId Id : Values)
      Bytes += alignTo(First.Function->getDataLayout().getTypeAllocSize(Ops[Id].Type), 4);
    return Bytes;
  }

  bool suits(Sides Tried) const {
    auto Crosses = [&](unsigned Bits) { return Bits & Tried.Rows && Bits & Tried.Columns; };
    SetVector<ValueId> Handed[2];
    auto Use = [&](ValueId Id) {
      if (const unsigned Bits = Axes.lookup(Id); Ops[Id].rank() > 0 && !Crosses(Bits))
        Handed[(Bits & Tried.Columns) != 0].insert(Id);
    };
    for (ValueId Id : Reductions)
      Use(Ops[Id].Operands[0]);
    for (auto [Id, Bits] : Axes) {
      if (Crosses(Bits) && Ops[Id].Kind != OpKind::Map)
        return false;
      if (Crosses(Bits))
        for_each(Ops[Id].Operands, Use);
    }
    return all_of(Handed, [&](const SetVector<ValueId> &Side) {
      return bytesOf(Side.getArrayRef()) <= MostContractedBytes;
    });
  }

  const ArrayRef<Op> Ops;
  const ArrayRef<ValueId> Reductions;
  const Op &First;
  const Shape &Domain;
  MapVector<ValueId, unsigned> Axes;
};

} // namespace

std::optional<Sides> findSides(ArrayRef<Op> Ops, ArrayRef<ValueId> Reductions,
                               std::optional<unsigned> ColumnAxis) {
  const bool LeaveMatrices = !Reductions.empty() && all_of(Reductions, [&](ValueId Id) {
    return Ops[Id].Kind == OpKind::Reduce && Ops[Id].rank() >= 2;
  });
  return LeaveMatrices ? Terms(Ops, Reductions).split(ColumnAxis) : std::nullopt;
}

} // namespace axlec
