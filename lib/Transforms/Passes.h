// The passes over the array IR. Each keeps a kernel's meaning, bit for bit unless it says
// otherwise.
#pragma once

#include "IR/IR.h"

namespace axlec {

/// Gives extents that the checks prove equal one id.
void unifyExtents(Kernel &K);

/// Folds constants into functions, drops unused operands, identities, dead stores and dead code,
/// and computes equal values once.
void simplify(Kernel &K);

/// Adds copies of the kernel for some values of an extent, where knowing it saves a large
/// temporary.
void specialise(Kernel &K);

/// Adds a copy of the kernel for large matrix products, in which their factors are stored first.
void keepFactors(Kernel &K);

/// Fuses a product that has one use into the sum that uses it. Changes rounding, so it runs before
/// anything is duplicated.
void contract(Kernel &K);

/// Where no single instruction can store a scatter's element, masks all but one of the elements
/// that share an index.
void electWriters(Kernel &K, llvm::Module &Scalars);

/// Adds up integers in 32 bits where only so many of a scan's are used.
void narrowScans(Kernel &K, llvm::Module &Scalars);
/// Turns reshapes into views, and lets stores run over the shape that fuses. Requires
/// `unifyExtents`.
void resolveReshapes(Kernel &K);

/// Gives each place along a short axis its own values. Changes the order of folds along it.
void unrollShortAxes(Kernel &K);

/// Turns each reduction over several axes into one along their product.
void mergeAxes(Kernel &K);

/// Moves views and gathers down to memory, iotas and folds. Requires `resolveReshapes`.
void sinkViews(Kernel &K, llvm::Module &Scalars);

/// Turns a reduction of an outer product, whose result is only reduced further, into a map with a
/// loop, so that the result is never stored. Changes the order of that fold. Requires `sinkViews`.
/// Like the next, it returns whether it has left views to be sunk.
bool nestReductions(Kernel &K);

/// Reads single elements of each line of a scan through reductions. Requires `sinkViews`.
bool pickFromScans(Kernel &K);

/// Lets a reduction of columns share a pass with folds of rows. Changes its order.
void foldInBands(Kernel &K);

/// Materialises values that would be costly to compute again in later stages.
void limitRecomputation(Kernel &K);

struct Pass {
  llvm::StringLiteral Name, Summary;
  void (*Run)(Kernel &, llvm::Module &Scalars);
};

llvm::ArrayRef<Pass> allPasses();

/// Runs a pass on each kernel and verifies the result. An error is a bug in the compiler.
llvm::Error runPass(const Pass &P, Module &Program);

/// Runs the passes that `planKernel` requires, in their order.
llvm::Error optimize(Module &Program);

} // namespace axlec
