// A stage's own work as a GPU's threads do it.
#pragma once

#include "CodeGen/ElementCode.h"
#include "Machine.h"

namespace axlec {

/// Shared memory that stands in for the target of a scatter: a row-major array of its view's
/// elements, with the copies of each side by side.
struct Bins {
  llvm::Value *First; // of this thread's copy
  Int CopyBits, AreUsed;
  llvm::SmallVector<Int, 2> Extents;
  bool AreOwn; // no other thread has that copy
};

class StageCode final : public ElementCode {
public:
  StageCode(Machine &M, const Stage &S, const IndexSpace &Space,
            const std::optional<VectorPlan> &Vectors, bool FastMath, FunctionImporter Import)
      : ElementCode(M, S, Space, Vectors, FastMath, Import), M(M) {}
  StageCode(const StageCode &Whole, const Stage &Part, const IndexSpace &Space,
            const std::optional<VectorPlan> &Vectors)
      : ElementCode(Whole, Part, Space, Vectors), M(Whole.M) {}

  Machine &M;
  std::map<NodeId, Bins> BinsOf;

  /// `commit` for several vectors, by all lanes. Terms for one element are summed across them.
  void commitVectors(llvm::ArrayRef<NodeId> Effects, llvm::MutableArrayRef<Frame> All,
                     unsigned Width);

  /// Visits the elements `First`, `First + Step`, ... before `End` in order, one by one, but with
  /// the loads of several in flight. `First` may be past the end.
  Values forEachElement(llvm::ArrayRef<NodeId> Inputs, const Frame &Shared, Int First, Int End,
                        unsigned Step, const Values &Initial,
                        llvm::function_ref<Values(Int, Frame &, const Values &)> Visit);

private:
  void commitIndexed(NodeId Id, llvm::MutableArrayRef<Frame> Vector) override;
};

} // namespace axlec
