// Lifts the markers of a `Flow` into blocks and steps, and brings sizes from the data to the host.
#pragma once

#include "Lift/Control/Blocks.h"
#include "Lift/Control/Flow.h"
#include "ScalarLifter.h"
#include "Selections.h"
#include "SizeLifter.h"

namespace axlec {

class FlowLifter {
public:
  FlowLifter(const Flow &Ways, Kernel &K, FunctionPool &Pool, ArrayBuilder &Arrays,
             Selections &Selected, ScalarLifter &Scalars, SizeLifter &Host,
             llvm::DenseMap<llvm::Value *, Array> &Handles, Diagnoser &Problems);

  void enter(llvm::CallInst &Call);
  void leave(llvm::CallInst &Call);

  /// If the device has a part in the integer, the launch waits here for that part.
  SizeId onHost(llvm::Value *V, llvm::CallInst &User);
  /// A selection as an array of its own length, which the launch waits for; any other as it is.
  Array compacted(const Array &X);

  /// The number of the block that operations go to.
  unsigned block() const { return Blocks.All.size() - 1; }
  /// Nothing if all is one block.
  std::optional<LiftedBlocks> finish();

private:
  /// What holds only as long as a scope lasts.
  struct Knowledge {
    std::vector<format::Check> Assumed{};
    /// Whether the scope runs, if the arguments alone say so.
    std::optional<SizeId> Runs = SizeTable::One;
    std::map<ValueId, SizeId> Fetched{};
    std::map<std::pair<ValueId, ValueId>, Array> Compacted{};
  };
  struct OpenScope {
    format::Step Step;
    Knowledge Known;
  };
  /// A join, as far as its edges have been lifted.
  struct Meeting {
    std::optional<unsigned> Variable;
    std::optional<Array> First;
    llvm::Type *Element = nullptr;
    unsigned Stretching = ~0U;
    /// By edge: the integer, or the array's extents.
    std::map<size_t, Shape> Sizes;
  };

  void endBlock();
  void startBlock(llvm::ArrayRef<unsigned> Predecessors);
  bool isOfArguments(SizeId Id);
  void open(unsigned Scope);
  void close(unsigned Scope);
  void signal(unsigned Scope, ValueId Holds);
  SizeId isTaken(unsigned To, size_t Edge);
  SizeId chosen(unsigned To, const Meeting &Met, size_t Position);
  void define(const Stretch::Join &Join, bool IsLoop);
  void contribute(const Stretch::Join &Join, unsigned To, size_t Edge);
  void contributeArray(const Stretch::Join &Join, unsigned To, size_t Edge);
  Shape agreed(Shape Extents, const Shape &Wanted);

  unsigned addArray(Role What, llvm::Type *Element, size_t Rank);
  unsigned addInteger();
  SizeId integer(unsigned Variable) { return K.Sizes.leaf(SizeOp::Argument, Variable, 0, 8); }
  ValueId read(unsigned Variable, llvm::Type *Element, Shape Extents = {});
  void assign(unsigned Variable, ValueId Value);
  ValueId converted(ValueId Integer, llvm::Type *To);
  Shape fetch(llvm::ArrayRef<ValueId> Integers);
  std::vector<format::Step> &steps() { return Open.back().Step.Body; }
  Knowledge &known() { return Open.back().Known; }

  const Flow &Ways;
  Kernel &K;
  FunctionPool &Pool;
  ArrayBuilder &Arrays;
  Selections &Selected;
  ScalarLifter &Scalars;
  SizeLifter &Host;
  llvm::DenseMap<llvm::Value *, Array> &Handles;
  Diagnoser &Problems;

  LiftedBlocks Blocks;
  std::vector<OpenScope> Open; // the first is the whole kernel
  int Current = -1;            // the stretch
  std::vector<unsigned> FirstBlocks, LastBlocks;
  std::map<const llvm::Value *, Meeting> Meetings;
  std::map<std::pair<unsigned, const llvm::Value *>, ValueId> Values; // that a block hands on
  std::map<std::pair<unsigned, unsigned>, SizeId> Conditions; // of the edges that the host knows
  std::map<unsigned, SizeId> Guards;                          // of its scopes that are no loops
  std::map<unsigned, unsigned> Signals;                       // of the device's scopes
  /// For each variable that stays in memory: the array that takes it from stretch to stretch.
  llvm::SmallVector<std::pair<llvm::AllocaInst *, unsigned>> InMemory;
  std::vector<bool> OfArguments;
};

} // namespace axlec
