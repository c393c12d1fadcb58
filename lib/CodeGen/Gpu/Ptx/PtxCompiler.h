// LLVM's optimiser and NVPTX backend, set up for one target.
#pragma once

#include "CodeGen/CodeGen.h"

#include "llvm/Target/TargetMachine.h"

namespace axlec {

class PtxCompiler {
public:
  /// The target must be supported. Kernels may have parameter blocks of up to `Words` words.
  PtxCompiler(unsigned Target, unsigned Words, const CodeGenOptions &Options);

  /// Leaves what a simulated device can run: libdevice is not linked yet.
  llvm::Error optimize(llvm::Module &Code);
  llvm::Expected<std::string> emitPtx(llvm::Module &Code);

private:
  void runPasses(llvm::Module &Code, llvm::StringRef Pipeline);

  const unsigned Target;
  const CodeGenOptions &Options;
  std::unique_ptr<llvm::TargetMachine> Machine;
};

} // namespace axlec
