// Loads a module image: checks its PTX header and compiles the IR that follows for the host.

#pragma once

#include "Kernel.h"

#include <string_view>

namespace llvm::orc {
class JITDylib;
} // namespace llvm::orc

namespace axle::sim {

/// Not thread-safe: all modules share one JIT.
class HostModule {
public:
  HostModule() = default;
  HostModule(const HostModule &) = delete;
  HostModule &operator=(const HostModule &) = delete;
  ~HostModule();

  /// On failure, says why in \p Log.
  CUresult load(std::string_view Image, std::string &Log);

  const std::vector<Kernel> &kernels() const { return Kernels; }

private:
  /// Returns the errors, if any.
  std::string compile(std::string_view EncodedBitcode, unsigned Arch);

  llvm::orc::JITDylib *Code = nullptr;
  std::vector<Kernel> Kernels;
};

} // namespace axle::sim
