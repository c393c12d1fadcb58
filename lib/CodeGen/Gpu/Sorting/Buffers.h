// The two buffers between which the passes of a long sort move its items. The first is scratch. The
// second is the stage's own outputs if they have the room, since those are dead until the last
// pass.
#pragma once

#include "SortCode.h"

namespace axlec {

class SortBuffers {
public:
  /// Unless the last pass always reads the first buffer, each item must lie where its result goes.
  SortBuffers(const Offers &Offered, unsigned ItemBytes, bool EndsWithFirst);

  HostInt scratchBytes() const;

  /// One line of one buffer.
  class Line {
  public:
    Values load(Int Place) const;
    void store(Int Place, const Values &Words) const;
    /// Asks the cache for so many items.
    void prefetch(Int Place, unsigned Count) const;

  private:
    friend SortBuffers;
    /// From a place on, a column's pieces lie where they would if its first were at `Origin`.
    struct Stretch {
      Int From;
      llvm::Value *Origin;
    };
    struct Column {
      unsigned Bytes;
      llvm::SmallVector<Stretch, 3> Stretches;
    };

    explicit Line(Machine &M) : M(M) {}
    llvm::Value *addressOf(const Column &Of, Int Place) const;

    Machine &M;
    llvm::SmallVector<Column, 2> Columns;
  };

  /// `Scratch` is aligned to 8 bytes.
  Line line(SortCode &Sort, llvm::Value *Scratch, Int Index, Int IsSecond) const;

private:
  /// An item lies in pieces, each of whole words unless it is all. Wide pieces make longer runs in
  /// memory, so two outputs of 4-byte elements may each take half a line of 8-byte pieces.
  struct Piece {
    unsigned Bytes;
    llvm::SmallVector<NodeId, 2> Stores{};
  };

  HostInt secondLength() const;

  llvm::SmallVector<Piece, 2> Pieces;
  unsigned Stride;
  HostInt Lines, Length, BorrowsOutputs;
};

/// Whether the stage writes an array that it reads.
Int sortsInPlace(StageCode &Code);

} // namespace axlec
