// Adds the code for the CPU to images.
#pragma once

#include "CodeGen/CompilerPool.h"
#include "X86/Backend.h"

#include <deque>

namespace axlec::cpu {

class ImageBuilder {
public:
  explicit ImageBuilder(const CodeGenOptions &Options);

  /// The image and this must stay where they are until the pool has finished.
  void start(const Plan &P, llvm::LLVMContext &Context, size_t Kernel, format::Image &Into,
             CompilerPool &Pool);

  /// As assembly, for the last instruction set.
  void print(const Plan &P, llvm::LLVMContext &Context, llvm::raw_ostream &Out);

private:
  const CodeGenOptions &Options;
  std::deque<Backend> Backends;
};

} // namespace axlec::cpu
