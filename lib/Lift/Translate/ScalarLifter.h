// Lifts the scalar code between a kernel's array operations into operations of rank 0.
#pragma once

#include "ArrayBuilder.h"
#include "Lift/Outline/Outliner.h"
#include "Lift/Provenance.h"

namespace axlec {

/// Splits blocks so that all scalar code which branches or touches variables lies in regions: block
/// sets whose only markers are queries. Returns the first block of each, and what the region holds.
llvm::DenseMap<llvm::BasicBlock *, Region> formScalarRegions(llvm::Function &Entry);

/// It must be given the code in order. A variable that stays in memory is passed from one region to
/// the next by value.
class ScalarLifter {
public:
  ScalarLifter(ArrayBuilder &Arrays, FunctionPool &Pool, Diagnoser &Problems)
      : Arrays(Arrays), Pool(Pool), Problems(Problems) {}

  /// For an instruction outside the regions that is no marker.
  void lift(llvm::Instruction &I);
  /// Its markers must have been lifted.
  void lift(const Region &Code);

  void define(llvm::Value *V, ValueId Id) { Lifted[V] = Id; }
  bool has(llvm::Value *V) const { return llvm::isa<llvm::Constant>(V) || Lifted.contains(V); }
  ValueId valueOf(llvm::Value *V);

private:
  Outliner startFunction(llvm::Instruction &At);
  ValueId finishFunction(Outliner &Copy, llvm::ArrayRef<llvm::Value *> Results,
                         llvm::Instruction &At);
  ValueId field(ValueId Struct, unsigned Index);
  /// Whether `I` has a value of its own. Addresses have none, but for those in constant data that
  /// cannot be worked out again.
  bool hasValue(llvm::Instruction &I);

  ArrayBuilder &Arrays;
  FunctionPool &Pool;
  Diagnoser &Problems;
  std::optional<Provenance> Origins;
  /// For an alloca, its latest contents.
  llvm::DenseMap<llvm::Value *, ValueId> Lifted;
};

} // namespace axlec
