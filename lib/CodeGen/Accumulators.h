// Several reductions or scans, carried out as one over a tuple of accumulators.
//
// No operator has an identity here. Which threads hold a value follows from their positions, and it
// is always the first few, so an operator only ever sees real data, in order.
#pragma once

#include "ElementCode.h"

namespace axlec {

class Accumulators {
public:
  /// Evaluates the operators' captures in `Shared`.
  Accumulators(ElementCode &Code, NodeIds Nodes, Frame &Shared);

  const NodeIds Nodes;
  bool SwapsOperands = false; // only to show that the tests notice

  /// Stands in where a thread has nothing.
  Values blank() const;
  unsigned bytes() const;
  /// Whether all operators add floating numbers, or structs of them field by field.
  bool onlyAdds() const;

  Values combine(const Values &Left, const Values &Right);
  /// `Right`, after `Left` if there is one.
  Values append(Int HasLeft, const Values &Left, const Values &Right);
  /// Pairwise, which rounds better than a chain and has more instructions in flight.
  Values overFrames(llvm::MutableArrayRef<Frame> Items);

  /// Adds one element. A product goes into a sum with one rounding.
  Values accumulate(const Values &Sum, Frame &F);

  /// For a thread that holds several sets of accumulators, one after another in a list.
  Values blanks(size_t Sets) const;
  Values setOf(const Values &All, size_t Index) const;
  Values combineSets(const Values &Left, const Values &Right);

  /// Takes a scan past one element, whose frame gets the results. Returns the new running value.
  Values advance(Int HasRunning, const Values &Running, Frame &F);

  /// An array of accumulators, in memory.
  Values load(llvm::Value *Array, Int Index);
  void store(const Values &Own, llvm::Value *Array, Int Index);

  /// Lets the rest of the stage see these results.
  void bind(const Values &Results, Frame &F) const;

private:
  llvm::Value *addFused(llvm::Value *Total, NodeId Term, Frame &F);

  ElementCode &Code;
  KernelWriter &M;
  std::vector<Values> Captures;
};

/// A `mean` adds a value, and beside it a constant multiple. For such a fold these are the fields'
/// factors, with null for 1, and the value is the operand of its term. Others have none.
llvm::SmallVector<llvm::Value *> multiplesAdded(const Stage &S, NodeId Fold);

Values zerosFor(const Stage &S, llvm::ArrayRef<NodeId> Nodes);

} // namespace axlec
