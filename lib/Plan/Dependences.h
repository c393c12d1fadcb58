// Who reads what. A *root* is an operation that needs a place in a stage: a fold, a Materialize, a
// writer or a Guard. All else is computed on the way to the roots that use it.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// The operand over whose elements a root runs.
inline ValueId subjectOf(const Op &Root) { return Root.Operands[Root.is(op::Writer)]; }

/// Some elements of a root or a version: `Map` of each position in `Domain`.
struct Footprint {
  Shape Domain;
  std::optional<IndexMap> Map; // none if the indices are computed
  /// Whether each position certainly has the same element in both.
  bool operator==(const Footprint &Other) const {
    return Map && Map == Other.Map && Domain == Other.Domain;
  }
};

struct Read {
  ValueId Source;
  Footprint Where;
  ValueId By; // the operation that stands for it
};

/// The reads that `Id`, which is a root, a version, or a view, gather or table of one, stands for.
Read readAt(const Kernel &K, ValueId Id);

/// All that is read on the way to a root, each once. A store does not read the version it replaces.
std::vector<Read> readsOf(const Kernel &K, ValueId Root);

/// All that is read to compute these values.
std::vector<Read> readsBehind(const Kernel &K, llvm::ArrayRef<ValueId> Values);

Footprint writtenBy(const Kernel &K, ValueId Store);

/// False only if the two certainly share no element.
bool mayOverlap(const SizeTable &Sizes, const Footprint &A, const Footprint &B);

/// Whether two footprints that share any element have the same one at each position, as two rows
/// do.
bool isSameOrApart(const Footprint &A, const Footprint &B);

/// Whether two writers of one buffer may run in any order.
bool areApart(const Kernel &K, ValueId Store, ValueId Other);

/// The last operation that may have written what is read: the source, unless that is a store to
/// other elements.
ValueId producerOf(const Kernel &K, const Read &R);

} // namespace axlec
