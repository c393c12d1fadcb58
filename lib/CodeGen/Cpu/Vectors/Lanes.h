// A stage's own work on neighbouring elements along one axis, with one in each lane.
//
// A walk writes its loop's body twice. The *plain* one builds on all lanes having an element and on
// the operands lying as they usually do, so it is straight vector code. The *general* one takes the
// rest, under a mask and at any strides.
#pragma once

#include "BlockCode.h"

namespace axlec::cpu {

/// Along what the lanes lie.
struct Course {
  size_t Axis = 0;       // of the index space
  unsigned Usual = 0;    // the stage's axis that this is when all arrays are row-major
  unsigned Possible = 0; // a bit for each that it may be
  unsigned Width = 1;
};

class Lanes {
public:
  using Visitor = llvm::function_ref<Values(Lanes &, const Values &)>;

  /// One element, or with fewer positions one line.
  Lanes(BlockCode &Code, llvm::SmallVector<Int, 3> Position);

  BlockCode &Code;
  llvm::SmallVector<Int, 3> Position; // of the first lane
  Course Way;
  bool IsPlain = false;
  Int Count; // of the lanes that have an element, which are the first
  llvm::Value *Mask;

  /// Visits the places from `Begin` to `End` in order, of which there must be one. The visitor may
  /// need the operands of `Users`, and what they write. If those just store, it may see a place
  /// twice.
  Values walk(const Course &Along, Int Begin, Int End, llvm::ArrayRef<NodeId> Users,
              const Values &Carried, Visitor Visit, std::optional<Int> MayBePlain = {}) const;
  /// Whether such a walk would take plain vectors, as far as the host can tell.
  static HostInt isPlain(const Stage &S, const IndexSpace &Space, const Course &Along,
                         llvm::ArrayRef<NodeId> Users);

  /// Computes those inputs of the nodes that are the same along these axes of the stage.
  void hoist(llvm::ArrayRef<NodeId> Users, unsigned Axes);
  /// Those that are the same along a line.
  void hoistForLine(llvm::ArrayRef<NodeId> Users);

  /// The same lanes at another place along an axis that they do not lie along.
  Lanes movedTo(size_t Axis, Int Place) const;

  /// A scalar if all lanes share it. A value is kept, so make a copy for use in a branch.
  llvm::Value *evaluate(NodeId Id);
  llvm::Value *wide(NodeId Id);
  bool knows(NodeId Id) const { return Known.contains(Id); }
  /// The first operand of each, wide.
  Values subjects(llvm::ArrayRef<NodeId> Users);
  void bind(llvm::ArrayRef<NodeId> Nodes, const Values &Results);
  /// The node's function, for the lanes in `Among`. It is wide if an argument is.
  llvm::Value *call(const Node &N, const Values &Arguments, llvm::Value *Among);

  /// Of a node's operand.
  llvm::Value *load(NodeId Id);
  void store(NodeId Id, llvm::Value *Wide);
  /// Computes every value and then writes them.
  void commit(llvm::ArrayRef<NodeId> Effects);

  Access access(llvm::Type *Element) const { return {M, Code.Target, Element, Way.Width}; }

private:
  /// Integers that are evenly spaced across the lanes.
  struct Run {
    Int First, Step;
  };

  /// The stage's axes along which the lanes may differ.
  unsigned axes() const { return IsPlain ? 1u << Way.Usual : Way.Possible; }
  bool isFixed(NodeId Id, unsigned Axes) const;
  bool isWide(NodeId Id) { return evaluate(Id)->getType() != S.Nodes[Id].Type; }
  llvm::Value *compute(NodeId Id);
  llvm::Value *computeScalar(NodeId Id);

  /// Whether the operand's quotients may differ between the lanes.
  bool bends(NodeId Id) const;
  Int strideOf(NodeId Id, size_t Axis);
  /// In elements.
  Int offsetOf(NodeId Id, Int Lane);
  llvm::Value *offsetsOf(NodeId Id);
  llvm::Value *addressOf(NodeId Id);
  /// Of a gather's or a scatter's pairs of a stride and an index: their sum, in elements.
  std::optional<Run> runOfIndices(llvm::ArrayRef<NodeId> Pairs, llvm::ArrayRef<Int> Strides);
  llvm::Value *sumOfIndices(llvm::ArrayRef<NodeId> Pairs, llvm::ArrayRef<Int> Strides);
  llvm::SmallVector<Int, 2> stridesIn(llvm::ArrayRef<NodeId> Pairs);
  std::optional<Run> runOf(NodeId Id);
  llvm::Value *maskOf(NodeId Flag);
  llvm::Value *gather(NodeId Id);

  /// Takes for granted what mostly holds within a vector, and returns whether it does.
  Int guess(llvm::ArrayRef<NodeId> Nodes);
  Int staysStraight(llvm::ArrayRef<Quotient> Quotients);

  void scatter(NodeId Id);
  void compact(NodeId Id);

  KernelWriter &M;
  const Stage &S;
  llvm::DenseMap<NodeId, llvm::Value *> Known;
  // What has been guessed.
  std::map<NodeId, Run> Runs;
  llvm::DenseSet<NodeId> Straight, Dense;
};

/// The operand from which this one lies a constant distance in a plain vector, if any.
const Operand *leaderOf(const Stage &S, const Course &Along, const Operand &O);

/// The stores that fill the gaps between each other's elements in a plain vector, in order. It is
/// empty unless this one is the first of such a group.
NodeIds interleavedWith(const Stage &S, const Course &Along, NodeId Store);

/// Elements from one lane to the next in a plain vector, unless only the launch tells.
std::optional<int64_t> pitchOf(const Stage &S, const IndexSpace &Space, const Course &Along,
                               const Operand &O);

} // namespace axlec::cpu
