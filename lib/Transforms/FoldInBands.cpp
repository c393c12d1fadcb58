// A stage sweeps lines along one axis. To reduce the columns of the same matrix in that pass, each
// team of threads takes a band of rows and keeps its columns' totals. A small stage folds those.
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/ADT/DenseSet.h"

using namespace llvm;

namespace axlec {

static DenseSet<ValueId> behind(ArrayRef<Op> Ops, ValueId Start, bool OnlyThroughMaps) {
  DenseSet<ValueId> Seen;
  for (auto Pending = Ops[Start].Operands; !Pending.empty();)
    if (const ValueId Id = Pending.pop_back_val();
        Seen.insert(Id).second && (!OnlyThroughMaps || Ops[Id].Kind == OpKind::Map))
      append_range(Pending, Ops[Id].Operands);
  return Seen;
}

/// Whether a fold of rows reads a whole matrix that this one does, and need not wait for it.
static bool hasPartner(ArrayRef<Op> Ops, ValueId Columns) {
  const Shape &Domain = Ops[Ops[Columns].Operands[0]].Extents;
  const DenseSet<ValueId> Own = behind(Ops, Columns, true);
  auto IsSharedMatrix = [&](ValueId Id) {
    const Op &O = Ops[Id];
    return O.rank() == 2 && Own.contains(Id) &&
           (O.Kind == OpKind::View ? dependsOn(O.Map, 0) && dependsOn(O.Map, 1) : !O.is(op::Lazy));
  };
  return any_of(seq<ValueId>(Ops.size()), [&](ValueId Id) {
    return Ops[Id].is(op::Fold) && Ops[Id].Axis == 1 &&
           Ops[Ops[Id].Operands[0]].Extents == Domain &&
           any_of(behind(Ops, Id, true), IsSharedMatrix) &&
           !behind(Ops, Id, false).contains(Columns);
  });
}

/// The totals fill the registers of a large GPU about once. Each has enough rows to be worth its
/// trip through memory, but not so many that its sum is one long chain.
static SizeId countOfBands(SizeTable &Sizes, const Shape &Domain, uint64_t ColumnBytes) {
  constexpr int64_t TotalBytes = 6 << 20, LeastRows = 4, MostRows = 1024;
  auto BandsOf = [&](int64_t Rows) {
    return Sizes.apply(SizeOp::UDiv, Sizes.add(Domain[0], Sizes.constant(Rows - 1)),
                       Sizes.constant(Rows));
  };
  const SizeId Filling =
      Sizes.apply(SizeOp::UDiv, Sizes.constant(TotalBytes / ColumnBytes), Domain[1]);
  return Sizes.apply(SizeOp::SMin, Sizes.apply(SizeOp::SMax, BandsOf(MostRows), Filling),
                     BandsOf(LeastRows));
}

void foldInBands(Kernel &K) {
  constexpr uint64_t MostBytes = 32; // of a column's totals, which a thread holds for several
  std::map<Shape, uint64_t> Bytes;
  DenseSet<ValueId> Chosen;
  for (auto [Id, O] : enumerate(K.Ops)) {
    if (O.Kind != OpKind::Reduce || O.Axis != 0 || O.rank() != 1 || !O.Commutative)
      continue;
    uint64_t &Taken = Bytes[K[O.Operands[0]].Extents];
    if (const uint64_t Total = Taken + O.Function->getDataLayout().getTypeAllocSize(O.Type);
        Total <= MostBytes && hasPartner(K.Ops, Id)) {
      Taken = Total;
      Chosen.insert(Id);
    }
  }

  Rewriter New(K);
  New.rewriteEach([&](ValueId Id, Op O) {
    if (!Chosen.contains(Id))
      return New.emit(O);
    const Shape Domain = K[O.Operands[0]].Extents;
    Op Bands = O;
    Bands.Kind = OpKind::Bands;
    Bands.Axis = 1;
    Bands.Extents = {countOfBands(K.Sizes, Domain, Bytes.at(Domain)), Domain[1]};
    O.Operands[0] = New.emit(Bands);
    return New.emit(O);
  });
}

} // namespace axlec
