// The set-up of LLVM's passes, for those who keep it between runs. Others call `runPasses`.
#pragma once

#include "llvm/Passes/PassBuilder.h"

namespace axlec {

/// What passes need in order to run.
struct Analyses {
  explicit Analyses(llvm::TargetMachine *Machine = nullptr);

  llvm::PassBuilder Builder;
  llvm::LoopAnalysisManager OfLoops;
  llvm::FunctionAnalysisManager OfFunctions;
  llvm::CGSCCAnalysisManager OfCallGraph;
  llvm::ModuleAnalysisManager OfModules;
};

} // namespace axlec
