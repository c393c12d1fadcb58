// A reshape becomes a view with quotients, and a reduction over several axes one along their
// product. A store may then run over any numbering of its elements. It takes that of the fold or
// the rearrangement before it, where the quotients of the two reshapes cancel and all fuses. A
// scan that is stored backwards is likewise stored in its own order.
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/ADT/DenseSet.h"

using namespace llvm;

namespace axlec {
namespace {

bool hasRunningValues(const Op &O) {
  return is_contained({OpKind::Scan, OpKind::Sweep, OpKind::Sort}, O.Kind);
}

/// What runs over `From` can run over `To`, where `Map` gives its indices.
struct Renumbering {
  Shape From, To;
  IndexMap Map;
  int Axis = AllAxes; // of `To`, if it stands for several that are folded
};

/// The merged axis takes the place of neighbouring ones, and else comes last.
Renumbering merging(SizeTable &Sizes, const Op &Fold, const Shape &From) {
  auto Order = to_vector(seq<unsigned>(From.size()));
  const unsigned Count = popcount(Fold.Axes);
  unsigned First = countr_zero(Fold.Axes);
  if (!isShiftedMask_32(Fold.Axes)) {
    sort(Order, [&](unsigned A, unsigned B) {
      return std::pair(Fold.folds(A), A) < std::pair(Fold.folds(B), B);
    });
    First = From.size() - Count;
  }
  Shape Ordered;
  for (unsigned Axis : Order)
    Ordered.push_back(From[Axis]);
  Renumbering Result{From, Fold.Extents, IndexMap(From.size()), int(First)};
  Result.To.insert(Result.To.begin() + First, Sizes.product(ArrayRef(Ordered).slice(First, Count)));
  for (auto [Axis, Index] : zip_equal(Order, reshapeMap(Sizes, Ordered, Result.To)))
    Result.Map[Axis] = Index;
  return Result;
}

class Resolver {
public:
  Resolver(Kernel &K, bool MergesAxes) : K(K), New(K), MergesAxes(MergesAxes) {
    for (const Op &O : New.Old)
      if (O.Kind == OpKind::Reshape) {
        const Shape &Source = New.Old[O.Operands[0]].Extents;
        Known.push_back({Source, O.Extents, reshapeMap(K.Sizes, Source, O.Extents)});
        Known.push_back({O.Extents, Source, reshapeMap(K.Sizes, O.Extents, Source)});
      } else if (MergesAxes && O.Axes) {
        Known.push_back(merging(K.Sizes, O, New.Old[O.Operands[0]].Extents));
      }
  }

  void run() {
    New.rewriteEach([&](ValueId, Op O) {
      if (O.Kind == OpKind::Reshape)
        return reshape(O.Operands[0], O.Extents, O.Where);
      if (O.Kind == OpKind::Store)
        renumberStore(O);
      return O.is(op::Fold) && MergesAxes ? fold(O) : New.emit(O);
    });
  }

private:
  ValueId renumbered(ValueId Value, const Renumbering &By) {
    return New.view(Value, By.Map, By.To, Location(K[Value].Where));
  }

  /// Calls `Visit` on all that is computed on the way to a value, and on what that reads.
  void walk(ValueId Start, function_ref<bool(const Op &)> Enters,
            function_ref<void(ValueId)> Visit) {
    DenseSet<ValueId> Seen;
    for (SmallVector<ValueId> Pending{Start}; !Pending.empty();)
      if (const ValueId Id = Pending.pop_back_val(); Seen.insert(Id).second) {
        Visit(Id);
        if (Enters(K[Id]))
          append_range(Pending, K[Id].Operands);
      }
  }

  static bool isMap(const Op &O) { return O.Kind == OpKind::Map; }

  ValueId reshape(ValueId Source, const Shape &Extents, const Location &Where) {
    const Shape From = K[Source].Extents;
    bool IsPlainMemory = true;
    walk(Source, isMap, [&](ValueId Id) {
      IsPlainMemory &= K[Id].rank() == 0 || isMap(K[Id]) || K[Id].is(op::Version);
    });
    const ValueId Result = New.view(Source, reshapeMap(K.Sizes, From, Extents), Extents, Where);
    if (!IsPlainMemory && K[Result].Kind == OpKind::View)
      Undoing[Result] = {Extents, From, reshapeMap(K.Sizes, Extents, From)};
    return Result;
  }

  ValueId fold(Op &O) {
    const Shape Domain = K[O.Operands[0]].Extents;
    if (O.Axes) {
      const Renumbering By = merging(K.Sizes, O, Domain);
      O.Operands[0] = renumbered(O.Operands[0], By);
      O.setFolded(1u << By.Axis, By.To.size());
      return New.emit(O);
    }
    // Beside a reduction over all the other axes, the lines become the rows of its matrix.
    const auto Matrix = find_if(Known, [&](const Renumbering &Each) {
      return Each.From == Domain && Each.Axis == 0 && Each.To.size() == 2;
    });
    if (Matrix == Known.end() || size_t(O.Axis) + 1 != Domain.size())
      return New.emit(O);
    O.Operands[0] = renumbered(O.Operands[0], *Matrix);
    O.Axis = 1;
    const Shape Extents =
        std::exchange(O.Extents, O.Kind == OpKind::Scan ? Matrix->To : Shape{Matrix->To[0]});
    return reshape(New.emit(O), Extents, O.Where);
  }

  /// Whether a view only runs some axes of a scan, a sweep or a sort backwards, or of a map of one.
  /// Doing so again undoes it.
  bool flipsRunningValues(const Op &View) {
    if (View.Kind != OpKind::View)
      return false;
    const Op &Source = K[View.Operands[0]];
    const IndexMap Identity = identityMap(View.rank());
    auto KeepsAxis = [&](size_t Axis) {
      return dependsOn({View.Map[Axis]}, Axis) && View.Map[Axis].Quotients.empty();
    };
    bool HasRunning = false;
    walk(View.Operands[0], isMap, [&](ValueId Id) { HasRunning |= hasRunningValues(K[Id]); });
    return HasRunning && Source.Extents == View.Extents && all_of(seq(View.rank()), KeepsAxis) &&
           compose(K.Sizes, View.Map, View.Map, View.Extents) == Identity;
  }

  void renumberStore(Op &Store) {
    const ValueId Value = Store.Operands[1];
    const Shape Domain = K[Value].Extents;
    std::optional<Renumbering> Best, Flip;
    bool ReadsForwards = false;
    walk(Value, isMap, [&](ValueId Id) {
      if (const auto Found = Undoing.find(Id); Found != Undoing.end() && K[Id].Extents == Domain)
        Best = Found->second;
      if (K[Id].Extents == Domain && flipsRunningValues(K[Id]))
        Flip = {Domain, Domain, K[Id].Map};
      ReadsForwards |= hasRunningValues(K[Id]);
    });
    bool SuitsFold = false;
    walk(
        Value, [](const Op &O) { return O.is(op::Lazy); },
        [&](ValueId Id) {
          if (!K[Id].is(op::Fold) || K[Id].rank() == 0)
            return;
          const Shape &Folded = K[K[Id].Operands[0]].Extents;
          SuitsFold |= Folded == Domain;
          for (const Renumbering &Each : Known)
            if (Each.From == Domain && Each.To == Folded)
              Best = Each;
        });
    if (!Best || SuitsFold)
      Best = ReadsForwards ? std::nullopt : Flip;
    if (!Best)
      return;
    Store.Operands[1] = renumbered(Value, *Best);
    Store.Map = compose(K.Sizes, Store.Map, Best->Map, Best->To);
  }

  Kernel &K;
  Rewriter New;
  const bool MergesAxes;
  std::vector<Renumbering> Known;
  std::map<ValueId, Renumbering> Undoing; // for the reshapes of all but plain memory
};

} // namespace

void resolveReshapes(Kernel &K) {
  if (any_of(K.Ops, [](const Op &O) { return O.Kind == OpKind::Reshape || hasRunningValues(O); }))
    Resolver(K, /*MergesAxes=*/false).run();
}

void mergeAxes(Kernel &K) {
  if (any_of(K.Ops, [](const Op &O) { return O.Axes != 0; }))
    Resolver(K, /*MergesAxes=*/true).run();
}

} // namespace axlec
