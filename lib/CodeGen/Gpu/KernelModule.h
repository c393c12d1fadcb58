// An LLVM module of GPU kernels, with the scalar code that they call inlined.
#pragma once

#include "CodeGen/LineTable.h"
#include "Variants.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace axlec {

class KernelModule : llvm::ValueMaterializer {
public:
  KernelModule(llvm::LLVMContext &Context, unsigned Target, const CodeGenOptions &Options);
  virtual ~KernelModule() = default;

  /// Writes a variant's kernel, and returns how many bytes of shared memory it needs.
  unsigned add(llvm::StringRef Entry, const Stage &S, const Variant &Shape, ParameterBlock &Block);

  std::unique_ptr<llvm::Module> finish();

  /// The first later target for which the kernels would be different.
  unsigned NextTarget = UINT_MAX;

private:
  /// Copies a scalar function, or a constant that one uses, from the array IR's module.
  llvm::Value *materialize(llvm::Value *Foreign) override;
  llvm::Function *import(llvm::Function *Foreign);

  std::unique_ptr<llvm::Module> Code;
  const unsigned Target;
  const CodeGenOptions &Options;
  std::optional<LineTable> Lines;
  llvm::ValueToValueMapTy Imported;
  llvm::SmallVector<const llvm::GlobalObject *> Unfinished;
  llvm::SmallVector<std::pair<llvm::Function *, std::vector<format::ValueWords>>> Kernels;
};

} // namespace axlec
