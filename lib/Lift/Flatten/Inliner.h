// Inlines every call, from the bottom up.
#pragma once

#include "Simplifier.h"

#include "llvm/IR/Instructions.h"

namespace axlec {

/// Each function is flattened once, for all kernels. What cannot be inlined becomes a refusal.
class Inliner {
public:
  explicit Inliner(Simplifier &Passes) : Passes(Passes) {}

  /// Renews the budget.
  void startKernel() { Copied = 0; }

  /// Inlines the calls whose targets are known by now. Returns whether there were any.
  bool inlineCalls(llvm::Function &Caller);

private:
  void flatten(llvm::Function &F);
  bool flattenCallee(llvm::CallInst &Call);

  static constexpr unsigned InProgress = ~0U;

  Simplifier &Passes;
  /// The number of instructions in each flat function.
  llvm::DenseMap<llvm::Function *, unsigned> Sizes;
  uint64_t Copied = 0;
  unsigned Depth = 0;
};

} // namespace axlec
