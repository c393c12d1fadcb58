// The threads of a block that share one line of a stage along an axis.
//
// From its lowest bits up, a thread's index holds: which of some neighbouring lines it has, its
// place in the team, and which further lines. The host sets the first two widths, so one kernel
// has its lanes along rows, along columns, or across a few narrow columns and down them, and always
// reads neighbouring addresses.
#pragma once

#include "CodeGen/Gpu/Parts/Folds.h"

namespace axlec {

class Team {
public:
  /// Sets aside shared memory for scans of up to `Bytes` for each thread.
  Team(Machine &M, HostInt Spacing, HostInt Members, unsigned Bytes);

  Int size() const { return Size; }
  Int place() const { return Place; }
  Int lineInBlock() const { return Line; }
  Int linesInBlock() const { return M.i32(M.Threads) >> SizeBits; }

  /// One value from each of the first `Valid` members.
  struct Row {
    Values Own;
    Int Valid;
  };

  /// Scans the rows, one after another, on top of `Carry`, and returns the new carry to every
  /// member. Each `Own` becomes the fold of all before it, if there is anything. All threads must
  /// call this.
  Values scan(Folds &Fold, llvm::MutableArrayRef<Row> Rows, Int HasCarry, const Values &Carry);

private:
  /// A piece is the part of a row that one warp holds.
  Int piece() const { return Place >> InWarpBits; }
  Int piecesIn(const Row &R) const;
  Int slotOf(Int RowIndex, Int Piece);

  void scanInWarps(Folds &Fold, llvm::MutableArrayRef<Row> Rows);

  // Each of these returns, for each row, the fold of all before this thread's piece, and then the
  // new carry. They differ in where the pieces' totals are.
  Values chainPieces(Folds &Fold, llvm::ArrayRef<Row> Rows, llvm::ArrayRef<Values> Totals,
                     Int HasCarry, Values Carry);
  Values loopOverExchange(Folds &Fold, llvm::ArrayRef<Row> Rows, Int HasCarry, Values Carry);
  Values scanExchangeInWarp(Folds &Fold, llvm::ArrayRef<Row> Rows, Int HasCarry,
                            const Values &Carry);

  Machine &M;
  const bool AlongRows;
  const Int SpacingBits, SizeBits, Size, Place, Line;
  const Int InWarpBits, PlaceInWarp; // of the members that share a warp
  llvm::Value *Exchange;
};

} // namespace axlec
