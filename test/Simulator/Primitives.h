// The host functions that lowered kernels call in place of the machine's primitives.

#pragma once

#include <string_view>

namespace axle::sim {

/// The calls that lowering adds. Primitives.cpp documents them.
namespace hook {
inline constexpr std::string_view Access = "sim.access";
inline constexpr std::string_view LocalAccess = "sim.access.local";
inline constexpr std::string_view AtomicDone = "sim.atomic.done";
inline constexpr std::string_view Fence = "sim.fence";
inline constexpr std::string_view Unreachable = "sim.unreachable";
} // namespace hook

/// An intrinsic's stand-in has its name with this in place of `llvm.`.
inline constexpr std::string_view PrimitivePrefix = "sim.";

/// These stand-ins get the addresses of two records, for the operands and for the results.
inline bool takesRecords(std::string_view Intrinsic) {
  return Intrinsic.starts_with("llvm.nvvm.mma.") || Intrinsic.starts_with("llvm.nvvm.ldmatrix.") ||
         Intrinsic.starts_with("llvm.nvvm.tex.");
}

struct Primitive {
  std::string_view Name;
  void *Address;
  unsigned MinArch;

  template <typename Function>
  Primitive(std::string_view Name, Function *Address, unsigned MinArch = 0)
      : Name(Name), Address(reinterpret_cast<void *>(Address)), MinArch(MinArch) {}
};

const Primitive *findPrimitive(std::string_view Name);

} // namespace axle::sim
