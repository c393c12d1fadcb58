// The LLVM passes that the lifter runs.
#pragma once

#include "llvm/IR/PassManager.h"

namespace axlec {

class Simplifier {
public:
  enum Level : uint8_t {
    /// Promotes variables and folds constants. Nothing moves or is shared across a marker, so the
    /// code of an element function stays between its fences.
    Callee,
    /// The same, with the folds that need a whole kernel.
    Fenced,
    /// For a kernel whose element functions have been cut out.
    Full,
    /// Puts loops in the form that unrolling needs.
    Loops,
    /// Only promotes variables, so every call stays.
    Promote,
    /// Leaves only branches of two ways, and loops with one way in and one way back.
    Reducible,
    /// Parts the ways that only meet to end lifetimes, and then go on by where they came from.
    Threaded,
  };

  Simplifier();
  ~Simplifier();

  void run(Level How, llvm::Function &F);

  /// Results must be dropped with `forget` once `F` has been changed.
  template <class Analysis> typename Analysis::Result &analysis(llvm::Function &F) {
    return analyses().getResult<Analysis>(F);
  }
  void forget(llvm::Function &F) { analyses().clear(F, F.getName()); }

private:
  llvm::FunctionAnalysisManager &analyses();

  struct Managers;
  std::unique_ptr<Managers> State;
};

} // namespace axlec
