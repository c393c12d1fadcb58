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

  /// The quotient and the remainder of two numbers below 2^16, with no division on the device.
  std::pair<Int, Int> divideSmall(Int Dividend, HostInt Divisor) {
    const Int Quotient = (Dividend * fromHost(ceilDiv(int64_t{1} << 32, Divisor)) >> 32).narrow();
    return {Quotient, Dividend - Quotient * fromHost(Divisor).narrow()};
  }

  ParameterBlock &Parameters;

protected:
  llvm::Function &Kernel;

private:
  const unsigned MemorySpace;
};

} // namespace axlec
