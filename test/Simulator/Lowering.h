// Rewrites an nvptx64 module to run on the host.

#pragma once

#include "Kernel.h"

#include <string_view>

namespace llvm {
class Module;
} // namespace llvm

namespace axle::sim {

/// The exported name of a kernel's Kernel::Entry is this and the kernel's name.
inline constexpr std::string_view EntryPrefix = "entry.";

struct LoweredModule {
  /// Complete but for their addresses.
  std::vector<Kernel> Kernels;
  /// The exported name and the size of each constant global.
  std::vector<std::pair<std::string, uint64_t>> Constants;
  /// A line for each thing that cannot be simulated. If there is one, the module is unusable.
  std::string Errors;
};

/// Swaps the primitives of \p M, which targets sm_\p Arch, and routes its accesses through checks.
LoweredModule lowerForHost(llvm::Module &M, unsigned Arch);

} // namespace axle::sim
