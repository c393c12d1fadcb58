// Takes LLVM modules through a back end on several cores. What comes out does not depend on how
// many there are.
#pragma once

#include "CodeGen.h"

#include "llvm/Support/ThreadPool.h"
#include "llvm/Target/TargetMachine.h"

#include <list>

namespace axlec {

class CompilerPool {
public:
  using Compiler = std::function<llvm::Error(llvm::Module &)>;

  CompilerPool();

  /// Has another thread call `Compile` on a copy of the module.
  void start(const llvm::Module &Code, size_t Kernel, Compiler Compile);

  /// Waits, and returns the failure that comes first in the order of the calls to `start`.
  std::optional<CodeGenFailure> finish();

private:
  struct Job {
    size_t Kernel;
    std::string Bitcode; // a context serves one thread, so modules cross over in this form
    Compiler Compile;
    std::string Problem{};
  };

  static llvm::Error compile(Job &Work);

  std::list<Job> Jobs;
  llvm::DefaultThreadPool Threads; // last, since it waits for the jobs as it is destroyed
};

std::string bitcodeOf(const llvm::Module &Code, bool KeepsOrderOfUses);

llvm::Error verifyGenerated(const llvm::Module &Code);

} // namespace axlec
