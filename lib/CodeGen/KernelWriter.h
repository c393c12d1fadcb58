// Writes the body of a function whose one argument is a stage's parameter block, on any target.
#pragma once

#include "Emitter.h"
#include "ParameterBlock.h"

namespace axlec {

class KernelWriter : public Emitter {
public:
  /// Arrays lie in `MemorySpace`.
  KernelWriter(llvm::Function &Kernel, ParameterBlock &Parameters, unsigned MemorySpace)
      : Emitter(llvm::BasicBlock::Create(Kernel.getContext(), "", &Kernel)), Parameters(Parameters),
        Kernel(Kernel), MemorySpace(MemorySpace) {}

  llvm::Value *parameterAddress(unsigned Word) { return offset(Kernel.getArg(0), 8 * Word); }
  Int word(unsigned Index) { return wrap(CreateLoad(getInt64Ty(), parameterAddress(Index))); }
  llvm::Value *pointerWord(unsigned Index) {
    return CreateLoad(getPtrTy(MemorySpace), parameterAddress(Index));
  }

  Int fromHost(HostInt Value) {
    const std::optional<int64_t> Known = Value.asConstant();
    return Known ? i64(*Known) : word(Parameters.wordOf(Value));
  }

  ParameterBlock &Parameters;

protected:
  llvm::Function &Kernel;

private:
  const unsigned MemorySpace;
};

} // namespace axlec
