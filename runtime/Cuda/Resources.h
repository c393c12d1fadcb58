// What a block needs of a GPU, against what there is.
#pragma once

#include "Device.h"

namespace axle::runtime {

struct BlockShape {
  std::uint64_t Threads;
  std::uint64_t SharedBytes; // dynamic
};

/// Needs a `ContextScope`.
class FunctionLimits {
public:
  FunctionLimits(const Device &Gpu, CUfunction Function);

  /// Throws `errc::out_of_resources` unless such a block can run, and opts in to its shared memory.
  void admit(BlockShape Block);

  std::string explainThreads(BlockShape Block) const;
  std::string explainSharedMemory(BlockShape Block) const;
  std::uint32_t attribute(CUfunction_attribute Which) const;

  const Device &Gpu;
  CUfunction Function;
  const std::uint32_t MaxThreads, Registers, StaticSharedBytes;

private:
  std::uint64_t AdmittedSharedBytes;
};

/// For a failed `cuLaunchKernel`.
[[noreturn]] void failLaunch(const Device &Gpu, CUresult Result, CUfunction Function,
                             BlockShape Block);

} // namespace axle::runtime
