// How passes change a kernel: they build its operations again, in order.
#pragma once

#include "IR/IR.h"

#include <unordered_map>

namespace axlec {

/// Of quotients in an index. Each level multiplies their number by the rank.
inline constexpr unsigned MostDepth = 2;

class Rewriter {
public:
  /// Leaves `K` with no operations.
  explicit Rewriter(Kernel &K) : Old(std::exchange(K.Ops, {})), K(K), Replacements(Old.size()) {}

  /// Replaces each old operation by what `Rewrite(old id, copy with new operands)` returns, and
  /// then removes what is dead.
  void rewriteEach(llvm::function_ref<ValueId(ValueId, Op)> Rewrite);

  /// Appends an operation, unless an equal one is there.
  ValueId emit(Op New);
  /// Composes with a view that `Source` may be, and drops an identity.
  ValueId view(ValueId Source, IndexMap Map, const Shape &Extents, const Location &Where);
  /// Gives a value of rank 0 a shape. Any other is returned as it is.
  ValueId broadcast(ValueId Value, const Shape &Extents);
  ValueId materialize(ValueId Value, std::string Reason);

  const std::vector<Op> Old;

private:
  Kernel &K;
  std::vector<ValueId> Replacements;
  std::unordered_multimap<size_t, ValueId> ByHash;
};

void removeDeadCode(Kernel &K);

std::vector<unsigned> countUses(llvm::ArrayRef<Op> Ops);

} // namespace axlec
