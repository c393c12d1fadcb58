// LLVM's optimiser and NVPTX backend, set up for one target.
#pragma once

#include "CodeGen/CodeGen.h"

#include "llvm/Target/TargetMachine.h"

namespace axlec {

/// Marks code that needs PTX 8.1, as vector atomics and parameters beyond 4 KiB do.
void requireNewerPtx(llvm::Module &Code);

/// Marks code that runs on GPUs of its target alone, as that for sm_90a does.
void requireExactTarget(llvm::Module &Code);

class PtxCompiler {
public:
  /// The target must be supported.
  PtxCompiler(unsigned Target, const llvm::Module &Code, const CodeGenOptions &Options);

  /// Leaves what a simulated device can run: libdevice is not linked yet.
  void optimize(llvm::Module &Code);
  llvm::Expected<std::string> emitPtx(llvm::Module &Code);

private:
  const unsigned Target;
  const CodeGenOptions &Options;
  std::unique_ptr<llvm::TargetMachine> Machine;
};

} // namespace axlec
