// A stage's axes, ordered and merged to suit the actual strides.
#pragma once

#include "Stage.h"
#include <axle/index.h>

#include <array>
#include <span>

namespace axle::format1 {

class IndexSpace {
public:
  /// Writes the operands' strides, the divisors and `CountWord` to `Words`, which has the
  /// addresses.
  IndexSpace(const format1::Stage &Stage, std::span<const std::int64_t> Sizes,
             std::span<std::uint64_t> Words);

  /// Elements, or for a stage along an axis, lines.
  std::uint64_t count() const { return Words[CountWord]; }

  /// Whether the operands can move in aligned vectors along the last axis.
  bool allowsVectors(std::uint32_t Width) const;

  /// Along an axis: the same across neighbouring lines.
  bool allowsVectorsOfLines(std::uint32_t Width) const;

  /// Whether the stage's own axis runs through memory faster than its lines do.
  bool hasRows() const;

  /// If a loaded operand would be read across its rows, puts the axis along which it runs before
  /// the last, makes those two count tiles, and returns the number of tiles. Else returns 0.
  std::uint64_t tileIfTransposed(std::uint32_t Side);

  /// Into how many parts of about this size a row falls, or 1 if there are few rows.
  std::uint64_t partsInRow(std::uint64_t Part) const;

  /// Along an axis: how many lines are neighbours along the fastest of the other axes.
  std::uint64_t neighbours() const { return Rank ? Axes[Rank - 1].Extent : 1; }

  /// Whether neighbouring lines have elements of their own in memory.
  bool linesDiffer() const;

  /// Makes that axis count groups of lines, and returns how many there are in all.
  std::uint64_t groupLines(std::uint64_t Abreast);

private:
  struct Axis {
    std::int64_t Extent;
    std::size_t Source; // the stage's axis whose strides it has
  };

  std::int64_t strideOf(const Operand &O, const Axis &Along) const {
    return O.Strides.empty() ? 0 : Sizes[O.Strides[Along.Source]];
  }
  /// How many bytes of memory a step along the axis touches anew: over all operands, or over those
  /// that differ both along a line and between lines.
  std::uint64_t stepCost(const Axis &Along, bool OfElementsOnly = false) const;
  /// Whether every vector along the axis in this slot is contiguous and aligned.
  bool hasVectors(const Operand &O, std::size_t Slot, std::uint32_t Width) const;
  void order();
  void merge();
  void writeWords();

  const format1::Stage &Stage;
  std::span<const std::int64_t> Sizes;
  std::span<std::uint64_t> Words;
  /// Outermost first, with none of extent 1. A stage's own axis is not among them.
  std::array<Axis, detail::max_rank> Axes{};
  std::size_t Rank = 0;
};

} // namespace axle::format1
