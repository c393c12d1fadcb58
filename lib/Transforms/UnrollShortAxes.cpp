// A fold along a short axis becomes a chain of maps over its elements, and a root that has a short
// axis becomes one root for each place along it. Once the views are sunk, one thread has them all
// in registers, and what they share is computed once.
#include "Cost.h"
#include "FusedFunction.h"
#include "IR/Limits.h"
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace llvm;

namespace axlec {
namespace {

/// Sorts the short axes of all values into those that run together, and finds the ones that gain:
/// a folded or stacked one, and one that is innermost in memory while other operands treat it
/// otherwise.
class ShortAxes {
public:
  ShortAxes(const SizeTable &Sizes, ArrayRef<Op> Ops)
      : Sizes(Sizes), Ops(Ops), Classes(Ops.size() * MostAxes) {
    for (ValueId Id : seq(Ops.size()))
      link(Id);
    Classes.compress();
    Facts.resize(Classes.getNumClasses());
    for (ValueId Id : seq(Ops.size()))
      study(Id);
  }

  /// A bit for each.
  unsigned worthUnrolling(ValueId Id) const {
    unsigned Bits = 0;
    for (size_t Axis : seq(Ops[Id].rank()))
      if (const Fact &Its = Facts[Classes[key(Id, Axis)]];
          isShort(Id, Axis) &&
          (Its.IsFolded || Its.IsStacked || (Its.IsViewed && Its.InnermostRank == Its.Rank)))
        Bits |= 1u << Axis;
    return Bits;
  }

private:
  static constexpr unsigned MostAxes = 8;

  struct Fact {
    bool IsFolded = false, IsStacked = false, IsViewed = false;
    size_t Rank = 0, InnermostRank = 0; // the highest of its values, and of those in memory
  };

  static unsigned key(ValueId Id, size_t Axis) { return Id * MostAxes + Axis; }

  bool isShort(ValueId Id, size_t Axis) const {
    const int64_t Extent = Sizes.asConstant(Ops[Id].Extents[Axis]).value_or(0);
    return 0 < Extent && Extent <= limits::ShortAxis;
  }

  void link(ValueId Id) {
    const Op &O = Ops[Id];
    auto Join = [&](size_t Own, ValueId Other, size_t Theirs) {
      if (isShort(Id, Own) && isShort(Other, Theirs))
        Classes.join(key(Id, Own), key(Other, Theirs));
    };
    for (auto [Place, Source] : enumerate(O.Operands))
      for (size_t Axis = 0, Own = 0; Axis < Ops[Source].rank(); ++Axis)
        if (O.Kind == OpKind::View) {
          for (size_t Each : seq(O.rank()))
            if (O.Map[Axis].Steps[Each] != SizeTable::Zero)
              Join(Each, Source, Axis);
        } else if (O.Kind == OpKind::Stack) {
          Join(Axis + (int(Axis) >= O.Axis), Source, Axis);
        } else if (O.Kind == OpKind::Reduce ? !O.folds(Axis)
                                            : O.Kind == OpKind::Map || O.Kind == OpKind::Scan ||
                                                  (O.Kind == OpKind::Gather && Place > 0)) {
          Join(Own++, Source, Axis);
        }
  }

  void study(ValueId Id) {
    const Op &O = Ops[Id];
    const ValueId Subject = O.is(op::Fold)            ? O.Operands[0]
                            : O.Kind == OpKind::Store ? O.Operands[1]
                                                      : Id;
    const size_t Rank = Ops[Subject].rank();
    const bool Addresses =
        O.Kind == OpKind::Store || (O.Kind == OpKind::View && Ops[O.Operands[0]].is(op::Version));
    for (size_t Axis : seq(Rank)) {
      Fact &Its = Facts[Classes[key(Subject, Axis)]];
      Its.Rank = std::max(Its.Rank, Rank);
      Its.IsFolded |= O.is(op::Fold) && O.folds(Axis) && O.rank() > 0;
      Its.IsStacked |= O.Kind == OpKind::Stack && O.Axis == int(Axis);
      Its.IsViewed |= O.Kind == OpKind::View;
      bool IsInnermost = O.Kind == OpKind::Parameter && Axis + 1 == Rank;
      if (Addresses && !O.Map.empty() && O.Map.back().Steps[Axis] == SizeTable::One)
        IsInnermost = any_of(
            seq(Rank), [&](size_t Other) { return Other != Axis && dependsOn(O.Map, Other); });
      if (IsInnermost && Rank > 1)
        Its.InnermostRank = std::max(Its.InnermostRank, Rank);
    }
  }

  const SizeTable &Sizes;
  const ArrayRef<Op> Ops;
  IntEqClasses Classes;
  std::vector<Fact> Facts;
};

class Unroller {
public:
  explicit Unroller(Kernel &K) : K(K), New(K), Axes(K.Sizes, New.Old) {}

  void run() {
    SmallVector<unsigned> Costs;
    for (const Op &O : New.Old)
      Costs.push_back(costToCompute(O, New.Old, Costs));
    New.rewriteEach([&](ValueId Id, Op O) {
      if (!O.is(op::Fold) && O.Kind != OpKind::Store)
        return New.emit(O);
      const ValueId Subject = New.Old[Id].Operands[O.is(op::Writer)];
      const unsigned Bits = affordable(Subject, Costs[Subject]);
      if (O.Kind == OpKind::Store && Bits != 0)
        O.Index = Id + 1;
      return O.is(op::Fold) ? fold(O, Bits) : store(O, Bits);
    });
  }

private:
  /// The last axes come first. One of extent 1 would gain nothing.
  unsigned affordable(ValueId Subject, unsigned Cost) const {
    constexpr uint64_t MostCost = 16384;
    const unsigned Wanted = Axes.worthUnrolling(Subject);
    unsigned Bits = 0;
    uint64_t Copies = 1;
    for (size_t Axis : reverse(seq(New.Old[Subject].rank())))
      if (Wanted >> Axis & 1 && New.Old[Subject].Extents[Axis] != SizeTable::One) {
        Copies *= *K.Sizes.asConstant(New.Old[Subject].Extents[Axis]);
        if (Copies <= limits::UnrolledCopies && (Copies <= 4 || Copies * Cost <= MostCost))
          Bits |= 1u << Axis;
      }
    return Bits;
  }

  iota_range<int64_t> placesAlong(ValueId Value, size_t Axis) const {
    return seq(*K.Sizes.asConstant(K[Value].Extents[Axis]));
  }

  ValueId pick(ValueId Value, size_t Axis, int64_t Place) {
    const Op Whole = K[Value];
    if (Whole.rank() == 0)
      return Value;
    return New.view(Value, pickMap(Whole.rank(), Axis, K.Sizes.constant(Place)),
                    without(Whole.Extents, Axis), Whole.Where);
  }

  ValueId stack(const Op &Like, size_t Axis, ArrayRef<ValueId> Parts) {
    return New.emit({.Kind = OpKind::Stack,
                     .Type = Like.Type,
                     .Extents = Like.Extents,
                     .Operands = SmallVector<ValueId, 3>(Parts),
                     .Axis = int(Axis),
                     .Where = Like.Where});
  }

  /// The fold up to each place along the axis.
  SmallVector<ValueId> prefixes(const Op &Fold, size_t Axis) {
    const ValueId Subject = Fold.Operands[0];
    const Op Terms = K[Subject];
    const bool AddsProducts = isJust(*Fold.Function, Instruction::FAdd) &&
                              Terms.Kind == OpKind::Map &&
                              isJust(*Terms.Function, Instruction::FMul);
    Op Step{.Kind = OpKind::Map,
            .Type = Fold.Type,
            .Extents = without(Terms.Extents, Axis),
            .Function = AddsProducts ? fusedFunction(*Fold.Function->getParent(), Fold.Type)
                                     : Fold.Function,
            .Where = Fold.Where};
    SmallVector<ValueId> All{pick(Subject, Axis, 0)};
    for (int64_t Place : drop_begin(placesAlong(Subject, Axis))) {
      if (AddsProducts)
        Step.Operands = {pick(Terms.Operands[0], Axis, Place), pick(Terms.Operands[1], Axis, Place),
                         All.back()};
      else
        Step.Operands = {All.back(), pick(Subject, Axis, Place)};
      append_range(Step.Operands, drop_begin(Fold.Operands));
      All.push_back(New.emit(Step));
    }
    return All;
  }

  ValueId fold(Op O, unsigned Bits) {
    const size_t Rank = K[O.Operands[0]].rank();
    unsigned Folded = 0;
    for (size_t Axis : seq(Rank))
      Folded |= unsigned{O.folds(Axis)} << Axis;

    // Out of order, only the last of the folded axes can go first.
    if (const unsigned Ready = Bits & (O.Commutative ? Folded : bit_floor(Folded))) {
      const unsigned Axis = Log2_32(Ready);
      SmallVector<ValueId> Parts = prefixes(O, Axis);
      if (O.Kind == OpKind::Scan) {
        std::rotate(Parts.begin(), Parts.end() - O.Exclusive, Parts.end());
        return stack(O, Axis, Parts);
      }
      if (has_single_bit(Folded))
        return Parts.back();
      O.Operands[0] = Parts.back();
      if (O.rank() > 0)
        O.setFolded(withoutBit(Folded, Axis), Rank - 1);
      return fold(O, withoutBit(Bits, Axis));
    }
    if ((Bits & ~Folded) == 0)
      return New.emit(O);

    const unsigned Axis = Log2_32(Bits & ~Folded);
    const unsigned InResult =
        O.Kind == OpKind::Scan ? Axis : popcount(~Folded & ((1u << Axis) - 1));
    Op Part = O;
    Part.Extents = without(O.Extents, InResult);
    Part.setFolded(withoutBit(Folded, Axis), Rank - 1);
    SmallVector<ValueId> Parts;
    for (int64_t Place : placesAlong(O.Operands[0], Axis)) {
      Part.Operands[0] = pick(O.Operands[0], Axis, Place);
      Parts.push_back(fold(Part, withoutBit(Bits, Axis)));
    }
    return stack(O, InResult, Parts);
  }

  ValueId store(const Op &O, unsigned Bits) {
    if (Bits == 0)
      return New.emit(O);
    const unsigned Axis = Log2_32(Bits);
    const Shape Domain = K[O.Operands[1]].Extents;
    Op Part = O;
    for (int64_t Place : placesAlong(O.Operands[1], Axis)) {
      Part.Operands[1] = pick(O.Operands[1], Axis, Place);
      Part.Map = compose(K.Sizes, O.Map, pickMap(Domain.size(), Axis, K.Sizes.constant(Place)),
                         without(Domain, Axis));
      Part.Operands[0] = store(Part, withoutBit(Bits, Axis));
    }
    return Part.Operands[0];
  }

  Kernel &K;
  Rewriter New;
  const ShortAxes Axes;
};

} // namespace

void unrollShortAxes(Kernel &K) {
  if (K.Ops.size() * 4 <= limits::Operations)
    Unroller(K).run();
}

} // namespace axlec
