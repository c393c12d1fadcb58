// Writes a stage's own work: loading, computing and storing single elements and vectors of them.
// The skeletons decide which thread does so for which element, and when.
#pragma once

#include "IndexSpace.h"
#include "KernelWriter.h"
#include "Nodes.h"

namespace axlec {

/// The values of one element, or those that many share. The code that computed a frame's values
/// must dominate wherever the frame is used.
struct Frame {
  const Frame *Shared = nullptr;
  /// Along each axis, in the order of the index space.
  llvm::SmallVector<Int, 3> Position{};
  llvm::DenseMap<NodeId, llvm::Value *> Known{};
  /// How far past `Position` the element lies along the last axis. Frames that differ only in this
  /// share their address arithmetic.
  unsigned Ahead = 0;
};

using Frames = std::vector<Frame>;

class ElementCode {
public:
  using FunctionImporter = llvm::function_ref<llvm::Function *(llvm::Function *)>;

  /// With `Vectors` the kernel is `Dense`: its operands lie as that plan says.
  ElementCode(KernelWriter &M, const Stage &S, const IndexSpace &Space,
              const std::optional<VectorPlan> &Vectors, bool FastMath, FunctionImporter Import);
  /// For a part of a joint stage.
  ElementCode(const ElementCode &Whole, const Stage &Part, const IndexSpace &Space,
              const std::optional<VectorPlan> &Vectors)
      : ElementCode(Whole.M, Part, Space, Vectors, Whole.FastMath, Whole.Import) {}
  virtual ~ElementCode() = default;

  KernelWriter &M;
  const Stage &S;
  const IndexSpace &Space;
  const bool Dense;

  /// Elements, or along an axis, lines.
  Int count() { return M.fromHost(Space.count()); }
  Int length() { return M.fromHost(Space.length()); }

  const Operand &operandOf(NodeId Id) const { return S.Operands[S.Nodes[Id].Index]; }

  /// Of a number that is not negative. A divisor below 1 counts as 1.
  Int divide(Int Dividend, HostInt Divisor);
  /// Divides the number, and returns the remainder.
  Int peel(Int &Number, HostInt Divisor);
  /// The position along the first `Rank` axes of the element that comes at `Index` among them.
  llvm::SmallVector<Int, 3> unravel(Int Index, size_t Rank);
  Frame frameAt(Int Index, const Frame &Shared) {
    return {&Shared, unravel(Index, S.Extents.size())};
  }
  /// Of the element `Ahead` places after that at `Index`.
  Frame frameAt(Int Index, unsigned Ahead, const Frame &Shared);
  /// Of the operand's element at the origin.
  llvm::Value *baseOf(NodeId Id) { return M.pointerWord(wordOf(Id)); }
  llvm::Value *baseOf(const Operand &O) {
    return M.pointerWord(M.Parameters.Addresses[S.FirstOperand + (&O - S.Operands.data())].Word);
  }
  /// The same for one that is a number.
  Int numberOf(NodeId Id) { return M.word(wordOf(Id)); }
  llvm::Value *addressOf(NodeId Id, const Frame &At);
  Int strideBytes(NodeId Id, size_t Axis);
  Int sumOf(llvm::ArrayRef<Quotient> Quotients, const Frame &At);

  llvm::Value *evaluate(NodeId Id, Frame &F);
  /// The first operand of each node: what it folds, stores or guards. Computes masks and indices
  /// too.
  Values subjects(llvm::ArrayRef<NodeId> Consumers, Frame &F);
  llvm::Value *call(const Node &N, const Values &Arguments);

  /// Computes those inputs that do not change from element to element.
  void hoist(llvm::ArrayRef<NodeId> Inputs, Frame &Shared);
  /// Frames for `Width` elements from `First` on along the last axis.
  static Frames vectorAt(const Frame &First, unsigned Width);
  /// Issues the loads among the inputs for such elements. They are zeros unless `Exists` holds.
  Frames fetch(llvm::ArrayRef<NodeId> Inputs, const Frame &First, unsigned Width,
               std::optional<Int> Exists = {});
  /// Whether a loose operand's vector is in one aligned piece.
  Int isWhole(NodeId Id, llvm::Value *Address, unsigned Width);

  /// On the way to these nodes, computes what costs less for a whole vector than for its elements.
  void evaluateTogether(llvm::ArrayRef<NodeId> Wanted, llvm::MutableArrayRef<Frame> Vector);
  /// Whether the node has one value throughout each vector along the last axis.
  bool isSameInVector(NodeId Id) const {
    return Shortcuts[Id] == Shortcut::Share || S.Nodes[Id].Varies != Scope::Element;
  }

  /// To a node's operand, which shares its vectors with no other.
  void store(NodeId Id, llvm::ArrayRef<Frame> Vector, const Values &Elements);
  /// Computes every value and then stores them, as vectors if there are several frames.
  void commit(llvm::ArrayRef<NodeId> Effects, llvm::MutableArrayRef<Frame> Vector);

private:
  /// Carries out a Scatter or a Compact for each frame.
  virtual void commitIndexed(NodeId Id, llvm::MutableArrayRef<Frame> Vector) = 0;

  enum class Shortcut : uint8_t { None, Share, Gather, Shifted, Divide, Compare };
  unsigned wordOf(NodeId Id) const {
    return M.Parameters.Addresses[S.FirstOperand + S.Nodes[Id].Index].Word;
  }
  Shortcut shortcutFor(const Node &N) const;
  bool isShiftedPosition(NodeId Id) const;
  Values gatherTogether(NodeId Id, llvm::MutableArrayRef<Frame> Vector);
  Values loadShifted(NodeId Id, llvm::MutableArrayRef<Frame> Vector);
  void divideTogether(NodeId Id, llvm::MutableArrayRef<Frame> Vector);
  void compareTogether(NodeId Id, llvm::MutableArrayRef<Frame> Vector);

  class VectorLoads;
  const Pattern &patternOf(NodeId Id) const;
  /// Of a load or a gather, as `toUnits` has them.
  Values loadLoosely(NodeId Id, llvm::MutableArrayRef<Frame> Vector);
  /// The stores' operands have one leader.
  void storeTogether(llvm::ArrayRef<NodeId> Stores, llvm::MutableArrayRef<Frame> Vector);

  llvm::Value *known(NodeId Id, const Frame &F) const;
  /// Of what a load or a gather reads.
  llvm::Value *sourceOf(NodeId Id, Frame &F);
  /// Whether it reads at all. This computes all that its address takes.
  Int isWanted(NodeId Id, Frame &F);
  Int strideOf(const Operand &O, size_t Axis);
  Int offsetOf(const Operand &O, const Frame &At);
  Int offsetAhead(const Operand &O, const Frame &At);
  llvm::Value *compute(NodeId Id, Frame &F);
  llvm::Value *argument(const Node &N);

  const std::optional<VectorPlan> &Vectors;
  const bool FastMath;
  FunctionImporter Import;
  std::vector<Shortcut> Shortcuts; // by node
};

} // namespace axlec
