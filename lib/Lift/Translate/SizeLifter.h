// Lifts a kernel's integer code into expressions that the host evaluates.
#pragma once

#include "Lift/Check/Spine.h"

#include "llvm/IR/IntrinsicInst.h"

namespace axlec {

/// An `i1` is held as 0 or 1, and any other integer sign-extended to 64 bits.
class SizeLifter {
public:
  SizeLifter(SizeTable &Sizes, const Spine &Control) : Sizes(Sizes), Control(Control) {}

  /// Nothing if the value depends on more than integer arguments and extents, or on a loop.
  std::optional<SizeId> lift(llvm::Value *V);

  void define(llvm::Value *V, SizeId Size) { Known[V] = Size; }

  /// What the host should learn next in order to lift a value: of the values that the device has,
  /// those nearest to the data, which other sizes are likely to need too. None if nothing helps.
  llvm::SmallVector<llvm::Value *> missing(llvm::Value *V,
                                           llvm::function_ref<bool(llvm::Value *)> IsOnDevice);
  /// Defines a value that could not be lifted.
  void learn(llvm::Value *V, SizeId Size);
  /// What is learnt between these two is forgotten.
  void enterScope() { Outer.push_back(Known); }
  void leaveScope() { Known = Outer.pop_back_val(); }

private:
  using Maybe = std::optional<SizeId>;

  llvm::SmallVector<llvm::Value *> dependencies(llvm::Value *V);
  llvm::SmallVector<llvm::BasicBlock *> blocksBetween(llvm::BasicBlock *Join);

  /// These require that all dependencies have been lifted.
  Maybe compute(llvm::Value *V);
  Maybe liftBinary(llvm::BinaryOperator &I);
  Maybe liftCompare(llvm::ICmpInst &I);
  Maybe liftCompare(llvm::FCmpInst &I);
  Maybe liftIntrinsic(llvm::IntrinsicInst &I);
  SizeId liftBitCount(llvm::IntrinsicInst &I);
  SizeId liftPhi(llvm::PHINode &Phi);
  SizeId edgeCondition(llvm::BasicBlock *From, llvm::BasicBlock *To);
  llvm::Value *decidingValue(llvm::BasicBlock *Block);

  SizeId held(llvm::Value *V) { return *Known.lookup(V); }
  SizeId asSigned(llvm::Value *V);
  SizeId asUnsigned(llvm::Value *V);
  SizeId wrap(SizeId Size, llvm::Type *Integer);
  SizeId negate(SizeId Truth) { return Sizes.apply(SizeOp::Equal, Truth, SizeTable::Zero); }

  SizeTable &Sizes;
  const Spine &Control;
  llvm::DenseMap<llvm::Value *, Maybe> Known;
  llvm::SmallVector<decltype(Known), 0> Outer;
};

} // namespace axlec
