// An LLVM module of GPU kernels, with the scalar code that they call inlined.
#pragma once

#include "CodeGen/Scalars/LineTable.h"
#include "CodeGen/Scalars/ScalarImports.h"
#include "Variants.h"

namespace axlec {

class KernelModule {
public:
  KernelModule(llvm::LLVMContext &Context, unsigned Target, const CodeGenOptions &Options);

  /// Writes a variant's kernel, and returns how many bytes of shared memory it needs.
  unsigned add(llvm::StringRef Entry, const Stage &S, const Variant &Shape, ParameterBlock &Block);

  std::unique_ptr<llvm::Module> finish();

  /// The first later target for which the kernels would be different.
  unsigned NextTarget = UINT_MAX;

private:
  std::unique_ptr<llvm::Module> Code;
  ScalarImports Imports;
  const unsigned Target;
  const CodeGenOptions &Options;
  std::optional<LineTable> Lines;
  llvm::SmallVector<std::pair<llvm::Function *, std::vector<format::ValueWords>>> Kernels;
};

} // namespace axlec
