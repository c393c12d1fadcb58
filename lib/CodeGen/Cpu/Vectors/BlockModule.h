// An LLVM module with a kernel's code for one instruction set.
#pragma once

#include "CodeGen/Cpu/X86/Processor.h"
#include "CodeGen/Scalars/ScalarImports.h"

#include "llvm/ADT/SmallBitVector.h"

namespace axlec::cpu {

class BlockModule {
public:
  BlockModule(llvm::LLVMContext &Context, const Processor &Target);

  /// A function whose first parameter is a block of so many words. Without a name it is internal.
  llvm::Function *declare(llvm::StringRef Name, llvm::Type *Result,
                          llvm::ArrayRef<llvm::Type *> MoreParameters,
                          std::vector<format::ValueWords> Values);

  /// These take a function of the array IR.
  llvm::Function *scalar(llvm::Function *Foreign);
  llvm::Function *widened(llvm::Function *Foreign, const llvm::SmallBitVector &Varying,
                          unsigned Width);

  llvm::Module &finish();

  const Processor &Target;

private:
  const std::unique_ptr<llvm::Module> Code;
  ScalarImports Imports;
  llvm::DenseSet<llvm::Function *> Lowered;
  llvm::DenseMap<std::tuple<llvm::Function *, llvm::SmallBitVector, unsigned>, llvm::Function *>
      Wide;
  std::vector<std::pair<llvm::Function *, std::vector<format::ValueWords>>> Declared;
};

} // namespace axlec::cpu
