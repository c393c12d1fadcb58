// A contraction's stage as batches of matrices, and its nodes by the side that they belong to.
#pragma once

#include "ElementCode.h"

namespace axlec {

class Contraction {
public:
  enum Part : uint8_t { Rows, Columns, Batches };

  /// The space's axes must be as the stage has them.
  Contraction(const Stage &S, const IndexSpace &Space);

  /// Each part is some axes of the result, in row-major order.
  HostInt extent(Part Which) const { return Extents[Which]; }
  size_t fastestAxis(Part Side) const { return Axes[Side].back(); }
  /// Sets the frame's position along a part's axes.
  void place(ElementCode &Code, Part Which, Int Index, Frame &F) const;

  /// What a side hands to the function of both. The rows also have what belongs to neither.
  NodeIds Handed[2];
  /// The loads behind those that change both along the side and along the folded axis. A step along
  /// that moves each place by as much.
  NodeIds Streamed[2];

private:
  llvm::SmallVector<size_t, 2> Axes[3];
  llvm::SmallVector<HostInt, 3> Extents;
};

} // namespace axlec
