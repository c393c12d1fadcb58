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

  /// Issues the loads that these nodes need and the frame lacks.
  void load(llvm::ArrayRef<NodeId> Consumers, Frame &F);

private:
  void commitIndexed(NodeId Id, llvm::MutableArrayRef<Frame> Vector) override;
};

} // namespace axlec
