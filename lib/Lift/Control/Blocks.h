// A kernel with control flow, between lifting it and splitting it into straight-line kernels.
//
// Its operations are one list, in which a block may use the values of any that dominates it. What
// must lie in memory anyway is a *variable*, numbered on from the parameters. A Parameter stands
// for what its array holds when the block starts.
#pragma once

#include "IR/IR.h"

namespace axlec {

struct LiftedBlock {
  ValueId FirstOp = 0;
  llvm::SmallVector<unsigned, 2> Predecessors{};
  std::vector<format::Check> Checks{}, Assumed{};
};

enum class Role : uint8_t {
  Place,    // an array that the kernel's own stores write
  Carried,  // is assigned whole, at the ends of blocks, and keeps its extents
  Reshaped, // likewise, but with the extents of each value
  Signal,   // is assigned for a step to read
};

struct LiftedBlocks {
  /// The first has only checks.
  std::vector<LiftedBlock> All;
  /// For each parameter and variable.
  std::vector<Role> Roles;
  /// The variable of each Scratch that lives to the end of its block.
  llvm::DenseMap<ValueId, unsigned> Locals;

  unsigned blockOf(ValueId Id) const {
    return llvm::partition_point(All, [&](const LiftedBlock &B) { return B.FirstOp <= Id; }) -
           All.begin() - 1;
  }
};

/// Returns its number.
unsigned addVariable(Kernel &K, LiftedBlocks &Blocks, Role What, format::Access Use,
                     llvm::Type *Element, size_t Rank);

/// Moves the operations of a kernel, whose steps run these blocks, into `Kernel::Blocks`.
void splitBlocks(Kernel &K, LiftedBlocks Blocks);

/// Gives an array that a round reads at other places than it writes two buffers, which change
/// places.
void alternateBuffers(Kernel &K, LiftedBlocks &Blocks);

} // namespace axlec
