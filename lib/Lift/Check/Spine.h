// The part of a kernel's code that always runs, and runs once.
#pragma once

#include "Lift/Diagnoser.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"

namespace axlec {

/// A path that ends in a trap does not count, or `assert` would put all that follows it under a
/// condition. Instructions may be added to the function, but its branches must stay as they are.
class Spine {
public:
  explicit Spine(llvm::Function &Entry);

  /// The blocks that are outside loops and on every path to the return, in order.
  llvm::ArrayRef<llvm::BasicBlock *> blocks() const { return Blocks.getArrayRef(); }
  bool contains(llvm::BasicBlock *Block) const { return Blocks.contains(Block); }

  bool isInLoop(const llvm::BasicBlock *Block) const { return InLoops.contains(Block); }
  bool canReturn(const llvm::BasicBlock *Block) const { return Returning.contains(Block); }
  llvm::BasicBlock *dominator(llvm::BasicBlock *Block) const {
    return Dominators.getNode(Block)->getIDom()->getBlock();
  }

private:
  llvm::DominatorTree Dominators;
  llvm::SmallSetVector<llvm::BasicBlock *, 8> Blocks;
  llvm::DenseSet<const llvm::BasicBlock *> InLoops, Returning;
};

} // namespace axlec
