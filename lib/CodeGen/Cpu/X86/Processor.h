// What the generator needs to know of each instruction set.
#pragma once

#include "Format/CpuCode.h"
#include "IR/IR.h"

namespace axlec::cpu {

struct Processor {
  format::InstructionSet Set;
  llvm::StringLiteral Level; // as LLVM names it
  unsigned VectorBytes;
  char LetterInLibmvec;

  /// Fused multiply-adds, and conversions of `half`.
  bool hasFma() const { return Set != format::InstructionSet::Baseline; }
  /// Whether loads and stores of such elements can leave out lanes.
  bool masks(unsigned ElementBytes) const {
    return Set == format::InstructionSet::Avx512 || (hasFma() && ElementBytes >= 4);
  }
};

inline constexpr Processor Processors[] = {{format::InstructionSet::Baseline, "x86-64", 16, 'b'},
                                           {format::InstructionSet::Avx2, "x86-64-v3", 32, 'd'},
                                           {format::InstructionSet::Avx512, "x86-64-v4", 64, 'e'}};

/// No vector has more, and all widths divide it.
inline constexpr unsigned MostLanes = 64;

} // namespace axlec::cpu
