// What becomes of a stage when ranks share it: it covers one piece of an axis, and sees split
// buffers through windows.
#pragma once

#include "Homes.h"
#include "Schedule.h"
#include "Trial.h"

namespace axlec {

class Windows {
public:
  /// Adds the windows to the buffers of \p Outline.
  Windows(Kernel &K, const Schedule &S, const Homes &Memory, unsigned GroupIndex,
          format::Image &Outline);

  /// The buffer that shows these rows to the stage, and the index among its own.
  std::pair<uint32_t, Affine> open(const Home &Source, const RowAccess &Rows, bool IsWritten);
  /// Call for each buffer that is written but by way of a window.
  void noteWritten(uint32_t Buffer);

  /// Each takes a thing of the whole domain, and gives that of the piece.
  Affine inPiece(Affine Formula) const;
  Shape pieceExtents() const;

  format::Split take() { return std::move(Result); }

private:
  format::Owner chooseOwner(const Schedule &S) const;
  bool widen(format::Window &Known, const format::RowMap &Wanted);
  SizeId fact(format::PieceFact What) const;

  Kernel &K;
  const Group &G;
  format::Image &Outline;
  unsigned OwnCut = 0;
  format::Split Result;
};

/// The size that says so much of the rows that a buffer holds.
inline SizeId shardFact(SizeTable &Sizes, size_t Buffer, format::ShardFact What) {
  return Sizes.leaf(SizeOp::OfShard, Buffer, unsigned(What));
}

/// Gives each `SizeOp::OfPiece` the number of a stage in place of its cut's.
void resolveCuts(const Kernel &K, const Schedule &S, format::SizeProgram &Sizes);

} // namespace axlec
