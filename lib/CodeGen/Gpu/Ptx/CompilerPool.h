// Takes GPU kernels through the backend on several cores. What comes out does not depend on how
// many there are.
#pragma once

#include "CodeGen/CodeGen.h"

#include "llvm/Support/ThreadPool.h"

#include <list>

namespace axlec {

class CompilerPool {
public:
  /// Makes a variant's code for one target, and names the first later one that needs other code.
  using Generator =
      llvm::function_ref<std::pair<std::unique_ptr<llvm::Module>, uint32_t>(uint32_t Target)>;

  explicit CompilerPool(const CodeGenOptions &Options);

  /// Will fill in the PTX of `Shape`, which must stay where it is until `finish` returns. The
  /// generator is done when this returns.
  void start(format::Variant &Shape, size_t Kernel, Generator Generate);

  /// Waits, and returns the failure that comes first in the order of the calls to `start`.
  std::optional<CodeGenFailure> finish();

private:
  /// Neighbouring targets for which a variant has the same LLVM IR.
  struct Job {
    format::Variant &Shape;
    size_t Kernel, FirstTarget, EndTarget;
    bool IsLarge;
    std::string Bitcode; // a context serves one thread, so modules cross over in this form
    std::string Problem{};
  };

  llvm::Error compile(Job &Work) const;

  const CodeGenOptions &Options;
  std::list<Job> Jobs;
  llvm::DefaultThreadPool Threads; // last, since it waits for the jobs as it is destroyed
};

} // namespace axlec
