// The two buffers between which the passes of a long sort move its items. The first is scratch. The
// second is the stage's own outputs if they have the room, since those are dead until the last
// pass.
#pragma once

#include "SortCode.h"

namespace axlec {

class SortBuffers {
public:
  SortBuffers(const Offers &Offered, unsigned ItemBytes);

  /// For each element of the stage.
  HostInt scratchBytes() const { return select(BorrowsOutputs, Stride, 2 * Stride); }

  /// One line of one buffer.
  class Line {
  public:
    Values load(Int Place) const;
    void store(Int Place, const Values &Words) const;
    /// Asks the cache for so many items.
    void prefetch(Int Place, unsigned Count) const;

  private:
    friend SortBuffers;
    struct Column {
      llvm::Value *First;
      unsigned Bytes;
    };

    explicit Line(Machine &M) : M(M) {}

    Machine &M;
    llvm::SmallVector<Column, 2> Columns;
  };

  /// `Scratch` is aligned to 8 bytes.
  Line line(SortCode &Sort, llvm::Value *Scratch, Int Index, Int IsSecond) const;

private:
  /// An item lies in pieces, each of whole words unless it is all.
  struct Piece {
    unsigned Bytes;
    std::optional<NodeId> Store{};
  };

  llvm::SmallVector<Piece, 2> Pieces;
  unsigned Stride;
  HostInt BorrowsOutputs;
};

/// Whether the stage writes an array that it reads.
Int sortsInPlace(StageCode &Code);

} // namespace axlec
