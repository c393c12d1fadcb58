// Writes the body of a function whose one argument is a stage's parameter block, on any target.
#pragma once

#include "Emitter.h"

namespace axlec {

class KernelWriter : public Emitter {
public:
  /// Arrays lie in `MemorySpace`.
  KernelWriter(llvm::Function &Kernel, unsigned MemorySpace)
      : Emitter(llvm::BasicBlock::Create(Kernel.getContext(), "", &Kernel)), Kernel(Kernel),
        MemorySpace(MemorySpace) {}

  llvm::Value *parameterAddress(unsigned Word) { return offset(Kernel.getArg(0), 8 * Word); }
  Int word(unsigned Index) { return wrap(CreateLoad(getInt64Ty(), parameterAddress(Index))); }
  llvm::Value *pointerWord(unsigned Index) {
    return CreateLoad(getPtrTy(MemorySpace), parameterAddress(Index));
  }

protected:
  llvm::Function &Kernel;

private:
  const unsigned MemorySpace;
};

} // namespace axlec
