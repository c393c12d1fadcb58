// From optimised array IR to what the runtime loads.
#pragma once

#include "Gpu/Tuning.h"
#include "Plan/Plan.h"

namespace axlec {

struct CodeGenOptions {
  std::vector<uint32_t> Targets = {75, 80, 90}; // ascending
  /// For which there is code for the CPU.
  std::vector<format::InstructionSet> InstructionSets = {format::InstructionSet::Baseline,
                                                         format::InstructionSet::Avx2,
                                                         format::InstructionSet::Avx512};
  std::string LibdevicePath;
  bool FastMath = false;
  /// Puts the user's lines in the PTX, and changes no instruction.
  bool LineInfo = false;
  /// Prefixes to replace in the paths of those lines. The last that matches wins.
  std::vector<std::pair<std::string, std::string>> PrefixMap;
  Tuning Tuned;
  /// For tests: appends each kernel's LLVM IR to its PTX, for the simulated device.
  bool EmbedIR = false;
  /// For tests: shrinks tiles and the scan's tree, so that small inputs reach every level.
  bool SmallTiles = false;
  /// For tests: names a fault to plant in the skeletons, which the tests must then catch.
  std::string Sabotage;
};

/// Whether LLVM's NVPTX backend knows the target, as in 90 for sm_90, and it is at least 75.
bool isSupportedTarget(uint32_t Target);

struct CodeGenFailure {
  size_t Kernel; // among the plans
  std::string Message;
};

/// Makes an image of each plan, with code for each variant, target and instruction set.
std::optional<CodeGenFailure> buildImages(llvm::ArrayRef<Plan> Plans, const Module &Program,
                                          const CodeGenOptions &Options,
                                          std::vector<format::Image> &Images);

enum class Listing : uint8_t { LLVM, Ptx, Assembly };

/// These plans' GPU kernels for the highest target, or their CPU code for the best instruction set.
llvm::Error printListing(llvm::ArrayRef<Plan> Plans, const Module &Program,
                         const CodeGenOptions &Options, Listing What, llvm::raw_ostream &Out);

} // namespace axlec
