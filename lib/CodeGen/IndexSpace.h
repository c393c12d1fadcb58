// A stage's axes, which the host orders and merges at each launch to suit the actual strides.
//
// A kernel always has the stage's rank. What is left after merging comes last, and the axes before
// it have extent 1 and stride 0. A stage along an axis has that axis last, and moves only the
// others.
#pragma once

#include "VectorPlan.h"

namespace axlec {

/// The least that a GPU's memory moves.
inline constexpr unsigned SectorBytes = 32;

class IndexSpace {
public:
  /// Without `Rearranges` the axes stay as they are, but that the stage's own comes last.
  IndexSpace(const Stage &S, StageProgram &Host, bool Rearranges = true);

  /// Elements, or for a stage along an axis, lines.
  HostInt count() const { return Count; }
  HostInt extent(size_t Axis) const { return Axes[Axis].Extent; }
  HostInt size(SizeId Id) const { return Host->size(Id); }
  /// What has become of an operand's strides, or of the steps in one of its quotients.
  HostInt step(const Shape &Steps, size_t Axis) const { return stepAlong(Steps, Axes[Axis]); }
  HostInt stride(const Operand &O, size_t Axis) const { return step(O.Strides, Axis); }
  /// Of the last axis.
  HostInt length() const { return Axes.back().Extent; }
  /// The extent of the fastest axis that is not the stage's own.
  HostInt neighbours() const { return Movable > 0 ? extent(Movable - 1) : Count.like(1); }

  /// Whether the operands can move as planned, in vectors along the last axis.
  HostInt allowsVectors(const VectorPlan &Plan, unsigned Width) const;
  /// Whether the operand is made of aligned vectors along an axis.
  HostInt hasVectors(const Operand &O, size_t Along, unsigned Width,
                     const Pattern &Like = {}) const;
  HostInt hasVectors(uint32_t Operand, size_t Along, unsigned Width) const {
    return hasVectors(S->Operands[Operand], Along, Width);
  }
  /// Whether each of the quotients is the same throughout a vector. The vectors start at multiples
  /// of their width, if the last argument holds.
  HostInt staysInVector(llvm::ArrayRef<Quotient> Quotients, size_t Along, unsigned Width,
                        std::optional<HostInt> StartsAligned = {}) const;
  HostInt isAffine(const Operand &O) const;
  /// Whether all operands are that usually are.
  HostInt isAffineAsUsual() const;
  /// Along an axis: the same across neighbouring lines.
  HostInt allowsVectorsOfLines(unsigned Width) const;
  /// Whether the stage's own axis runs through memory faster than its lines do.
  HostInt hasRows() const;
  /// Whether neighbouring lines have elements of their own in memory.
  HostInt linesDiffer() const;

  /// Makes an axis count groups of this many places, and returns how many groups there are in all,
  /// over the axes that are not the stage's own. Strides and `count` stay.
  HostInt group(size_t Axis, HostInt Places);
  /// Moves the first axis for which this holds to `To`, if there is one up to there, and says so.
  HostInt bringTo(size_t To, llvm::function_ref<HostInt(size_t)> IsWanted);

private:
  struct Axis {
    HostInt Extent;
    std::vector<HostInt> Strides; // for each of `StrideSets`
  };

  void addStrideSets(const Shape &Steps, llvm::ArrayRef<Quotient> Quotients);
  HostInt stepAlong(const Shape &Steps, const Axis &Along) const;
  /// From the first element to the next, with what the quotients add.
  HostInt firstStep(const Shape &Steps, llvm::ArrayRef<Quotient> Quotients,
                    const Axis &Along) const;
  HostInt strideAlong(const Operand &O, const Axis &Along) const {
    return firstStep(O.Strides, O.Quotients, Along);
  }
  /// The bits of all that moves an index but for a step along this axis.
  HostInt otherSteps(const Shape &Steps, llvm::ArrayRef<Quotient> Quotients, size_t Along) const;
  /// How many bytes of memory a step along the axis touches anew: over all operands, or over those
  /// that differ both along a line and between lines.
  HostInt stepCost(const Axis &Along, bool OfElementsOnly) const;
  Axis unitAxis() const;
  static Axis either(HostInt Condition, const Axis &Then, const Axis &Else);
  void swapIf(HostInt Condition, size_t Outer);
  void order();
  void merge();

  const Stage *S;
  StageProgram *Host;
  std::map<Shape, size_t> StrideSets;
  std::vector<Axis> Axes; // outermost first
  size_t Movable;         // all but the stage's own
  HostInt Count;
};

} // namespace axlec
