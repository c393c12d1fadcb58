// Writes a stage's own work: loading, computing and storing single elements and vectors of them.
// The skeletons decide which thread does so for which element, and when.
#pragma once

#include "CodeGen/Gpu/Machine.h"
#include "Plan/Plan.h"

namespace axlec {

using NodeIds = llvm::SmallVector<NodeId, 8>;

/// The values of one element, or those that many share. The code that computed a frame's values
/// must dominate wherever the frame is used.
struct Frame {
  const Frame *Shared = nullptr;
  /// Along each axis, in the chooser's order.
  llvm::SmallVector<Int, 3> Position{};
  llvm::DenseMap<NodeId, llvm::Value *> Known{};
  /// How far past `Position` the element lies along the last axis. Frames that differ only in this
  /// share their address arithmetic.
  unsigned Ahead = 0;
};

using Frames = std::vector<Frame>;

NodeIds selectNodes(const Stage &S, llvm::function_ref<bool(const Node &)> Wanted);

/// The stores and guards that run for each element, or else those that run once for each line.
NodeIds effectsOf(const Stage &S, bool PerElement);

/// All that must be computed for these nodes' operands, in order. It stops at folds.
NodeIds inputsOf(const Stage &S, llvm::ArrayRef<NodeId> Consumers);

/// Whether the node is a load that, in a stage along an axis, changes only along that axis.
bool isSameForAllLines(const Stage &S, const Node &N);

/// A rough count of instructions for each element.
unsigned elementCost(const Stage &S);

class StageCode {
public:
  using FunctionImporter = llvm::function_ref<llvm::Function *(llvm::Function *)>;

  /// In a `Dense` kernel every vector operand has stride 1 along the last axis.
  StageCode(Machine &M, const Stage &S, bool Dense, FunctionImporter Import)
      : M(M), S(S), Dense(Dense), Import(Import) {}

  Machine &M;
  const Stage &S;
  const bool Dense;
  /// Shared memory that stands in for the targets of some scatters.
  llvm::DenseMap<NodeId, llvm::Value *> Bins;

  const format::Operand &operandOf(NodeId Id) const { return S.Layout.Operands[S.Nodes[Id].Index]; }

  /// The position along the first `Rank` axes of the element that comes at `Index` among them.
  llvm::SmallVector<Int, 3> unravel(Int Index, size_t Rank);
  Frame frameAt(Int Index, const Frame &Shared) {
    return {&Shared, unravel(Index, S.Layout.Extents.size())};
  }
  /// Of the element `Ahead` places after that at `Index`.
  Frame frameAt(Int Index, unsigned Ahead, const Frame &Shared);
  llvm::Value *addressOf(NodeId Id, const Frame &At);
  Int strideBytes(NodeId Id, size_t Axis);

  llvm::Value *evaluate(NodeId Id, Frame &F);
  /// The first operand of each node: what it folds, stores or guards. Computes masks and indices
  /// too.
  Values subjects(llvm::ArrayRef<NodeId> Consumers, Frame &F);
  llvm::Value *call(const Node &N, const Values &Arguments);

  /// Computes those inputs that do not change from element to element.
  void hoist(llvm::ArrayRef<NodeId> Inputs, Frame &Shared);
  /// Issues the loads among the inputs for `Width` elements from `First` on along the last axis.
  Frames fetch(llvm::ArrayRef<NodeId> Inputs, const Frame &First, unsigned Width);
  /// Computes every value and then stores them, as vectors if there are several frames.
  void commit(llvm::ArrayRef<NodeId> Effects, llvm::MutableArrayRef<Frame> Vector);

  /// The same for several vectors, with all lanes. Terms for one element are summed across them.
  void commitVectors(llvm::ArrayRef<NodeId> Effects, llvm::MutableArrayRef<Frame> All,
                     unsigned Width);

  /// Visits the elements `First`, `First + Step`, ... before `End` in order, one by one, but with
  /// the loads of several in flight. `First` may be past the end.
  Values forEachElement(llvm::ArrayRef<NodeId> Inputs, const Frame &Shared, Int First, Int End,
                        unsigned Step, const Values &Initial,
                        llvm::function_ref<Values(Int, Frame &, const Values &)> Visit);

private:
  Int strideOf(const format::Operand &O, size_t Axis);
  Int offsetOf(const format::Operand &O, const Frame &At);
  Int offsetAhead(const format::Operand &O, const Frame &At);
  llvm::Value *compute(NodeId Id, Frame &F);
  llvm::Value *argument(const Node &N);

  FunctionImporter Import;
};

} // namespace axlec
