// Copies part of a kernel's code into a function that takes and returns plain values.
#pragma once

#include "Lift/Diagnoser.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace axlec {

/// Blocks that are entered at the first one and, unless they trap, left at the end of `Last`.
struct Region {
  Region(llvm::BasicBlock *First, llvm::function_ref<bool(llvm::BasicBlock *)> IsLast);

  bool contains(const llvm::Value *V) const;

  /// Each after its dominators.
  llvm::SmallSetVector<llvm::BasicBlock *, 4> Blocks;
  /// Null if the end cannot be reached.
  llvm::BasicBlock *Last = nullptr;
};

/// Whether `I` yields an address that each function works out again, rather than capturing it.
bool isRecomputedAddress(const llvm::Value *V);

/// The type in which a variable's contents are passed.
llvm::Type *contentsType(const llvm::AllocaInst &Variable);

/// Makes one function. It leaves the original code as it is.
class Outliner {
public:
  using PointerFilter = std::function<bool(llvm::Value *)>;

  /// A variable for which `IsPassed` holds is captured whole; any other starts out undefined.
  /// Another pointer for which it holds leads into constants, and is captured as an integer.
  /// Problems are reported at `At`.
  Outliner(llvm::Instruction &At, PointerFilter IsPassed, Diagnoser &Problems);

  /// What stands for `Outer` in the function. Unless it has been copied, it becomes a parameter.
  llvm::Value *import(llvm::Value *Outer);

  /// Appends a copy of an instruction.
  llvm::Value *copy(llvm::Instruction &I);

  /// Appends a copy of a region without its markers, whose results are captured.
  void copy(const Region &Code);

  /// Appends a load of the whole of a variable.
  llvm::Value *contents(llvm::AllocaInst &Variable);

  /// Returns one value as it is, several as a struct, and a pointer as an integer. Must be called
  /// exactly once.
  llvm::Function *finish(llvm::ArrayRef<llvm::Value *> Values);

  /// What to pass for each parameter. An alloca stands for its contents.
  llvm::ArrayRef<llvm::Value *> captures() const { return Captures; }

private:
  llvm::Value *addParameter(llvm::Value *Outer, llvm::Type *Type);
  llvm::Value *importVariable(llvm::AllocaInst &Variable);
  bool checkSize(llvm::AllocaInst &Variable);
  void importOperands(llvm::Instruction &Copy);

  llvm::Instruction &At;
  PointerFilter IsPassed;
  Diagnoser &Problems;
  /// Holds the code until the function's type is known.
  llvm::Function *Draft;
  /// `Prologue` appends to the first block, and `Body` to the one that returns.
  llvm::IRBuilder<> Prologue, Body;
  llvm::DenseMap<llvm::Value *, llvm::Value *> Inner;
  llvm::SmallVector<llvm::Value *> Captures;
  llvm::SmallVector<std::unique_ptr<llvm::Argument>> Placeholders;
};

} // namespace axlec
