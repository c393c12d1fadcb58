// Fusion: which roots share a pass over memory.
#pragma once

#include "Dependences.h"
#include "Plan.h"
#include "Shards/Divisions.h"

namespace axlec {

/// The roots of one stage.
struct Group {
  Shape Domain;
  /// What its folds run along, if it has any. The one axis of a vector counts as all axes.
  std::optional<int> Axis{};
  bool HasReduction = false;
  /// Sweep or Sort if it has that in place of folds. Its axis then has a number even in a vector.
  std::optional<OpKind> Along{};
  /// If it has nothing but a sort that gives only so many elements of each line.
  std::optional<SizeId> Window{};
  unsigned AccumulatorBytes = 0;
  std::vector<ValueId> Roots{}; // each after those it reads

  std::optional<Sides> Contraction{};
  /// Of the accumulators that fold a contraction's results further.
  unsigned AcrossBytes = 0;

  Division AmongRanks{};

  /// The shape of its reductions' results.
  Shape lineShape() const;
};

struct Placement {
  unsigned Group = 0;
  /// Runs once for each line, after the reductions, and not for each element.
  bool PerLine = false;
  unsigned FoldsBefore = 0; // one after another, in this stage
};

struct Schedule {
  std::vector<Group> Groups; // in the order in which they run
  llvm::DenseMap<ValueId, Placement> Places;
  llvm::DenseMap<ValueId, std::vector<Read>> Reads;
  std::vector<std::pair<unsigned, Remark>> Missed; // why a group was started

  /// Whether a root sees the old value if it reads what the store writes. Within a stage each
  /// thread loads before it stores, but threads run in any order.
  bool readsBeforeStore(const Kernel &K, ValueId Root, const Read &R, ValueId Store,
                        Placement StoreAt) const;
};

/// Adds a Materialize to `K` wherever no order of stages could keep statement order without one.
/// Those come last in `K.Ops`, whoever uses them. Stops short once past `limits::Stages`.
Schedule schedule(Kernel &K, const llvm::DataLayout &Layout);

} // namespace axlec
