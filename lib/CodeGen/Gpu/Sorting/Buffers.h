// The two buffers between which the passes of a long sort move its items. The first is scratch. The
// second is the stage's own outputs if they have the room, since those are dead until the last
// pass.
#pragma once

#include "SortCode.h"

namespace axlec {

class SortBuffers {
public:
  SortBuffers(const Stage &S, unsigned ItemBytes);

  /// For each element of the stage.
  unsigned scratchBytes() const { return Stride * (BorrowsOutputs ? 1 : 2); }

  /// One line of one buffer.
  class Line {
  public:
    Values load(Int Place) const;
    void store(Int Place, const Values &Words) const;

  private:
    friend SortBuffers;
    struct Column {
      llvm::Value *First;
      Int Step;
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
    NodeId Store;
  };

  llvm::SmallVector<Piece, 2> Pieces;
  unsigned Stride;
  bool BorrowsOutputs;
};

/// Whether the stage writes an array that it reads.
Int sortsInPlace(StageCode &Code);

} // namespace axlec
