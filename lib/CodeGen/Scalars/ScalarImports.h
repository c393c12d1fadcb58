// Brings scalar functions from the array IR's module into one that a back end compiles.
#pragma once

#include "IR/IR.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace axlec {

class ScalarImports final : llvm::ValueMaterializer {
public:
  explicit ScalarImports(llvm::Module &Into) : Code(Into) {}

  /// The copy of a function, with those of the constants that it uses.
  llvm::Function *import(llvm::Function *Foreign);

private:
  llvm::Value *materialize(llvm::Value *Foreign) override;

  llvm::Module &Code;
  llvm::ValueToValueMapTy Imported;
  llvm::SmallVector<const llvm::GlobalObject *> Unfinished;
};

llvm::SmallVector<llvm::CallInst *> callsIn(llvm::Function &Caller,
                                            llvm::function_ref<bool(llvm::Function &)> Wanted);

/// Inlines the calls of those defined functions that are wanted.
void inlineCalls(llvm::Function &Caller, llvm::function_ref<bool(llvm::Function &)> Wanted);

/// Points the inlined code's reads of value parameters at the parameter block, the first argument.
void bindArguments(llvm::Function &Kernel, llvm::ArrayRef<format::ValueWords> Values);

} // namespace axlec
