// How each operand of a stage moves when a thread takes neighbouring elements along the last axis.
#pragma once

#include "HostInt.h"

namespace axlec {

enum class Motion : uint8_t {
  Same,   // all have one element, as far as its quotients allow
  Packed, // a constant apart, at a known alignment
  Loose,  // anywhere: the code looks, and moves a vector if it can
};

struct Pattern {
  Motion How = Motion::Same;
  /// These are as in `UsualLayout`.
  int64_t Pitch = 1, Place = 0;
  std::optional<uint32_t> Leader{}; // none for one aligned vector
};

class VectorPlan {
public:
  /// Each operand that changes is one aligned vector.
  static VectorPlan plain(const Stage &S);
  /// The same, but that what is written may lie anywhere.
  static VectorPlan ofInputs(const Stage &S);
  /// Each lies as it would in row-major arrays.
  static VectorPlan usual(const Stage &S);
  /// Vectors start wherever they are aligned for one operand, which is the start of each line if
  /// `StartsAligned` holds.
  static VectorPlan ragged(const Stage &S, uint32_t Aligned, HostInt StartsAligned);

  const Pattern &operator[](uint32_t Operand) const { return Patterns[Operand]; }

  std::optional<HostInt> StartsAligned;

private:
  std::vector<Pattern> Patterns;
};

} // namespace axlec
