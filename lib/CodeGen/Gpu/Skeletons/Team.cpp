#include "Team.h"

using namespace llvm;

namespace axlec {

static Int lowBits(Int Value, Int Count) { return Value & ((Value.like(1) << Count) - 1); }

Team::Team(Machine &M, HostInt Spacing, HostInt Members, unsigned Bytes)
    : M(M), AlongRows(Spacing.asConstant() == 1),
      SpacingBits(M.fromHost(bitWidth(Spacing - 1)).narrow()),
      SizeBits(M.fromHost(bitWidth(Members - 1)).narrow()), Size(M.i32(1) << SizeBits),
      Place(lowBits(M.thread() >> SpacingBits, SizeBits)),
      Line(M.thread() >> (SpacingBits + SizeBits) << SpacingBits |
           lowBits(M.thread(), SpacingBits)),
      InWarpBits(min(SizeBits, max(M.i32(Log2_32(WarpSize)) - SpacingBits, 0))),
      PlaceInWarp(lowBits(Place, InWarpBits)), Exchange(M.allocateShared(M.Threads * Bytes)) {}

Int Team::piecesIn(const Row &R) const {
  return (R.Valid + (M.i32(1) << InWarpBits) - 1) >> InWarpBits;
}

Int Team::slotOf(Int RowIndex, Int Piece) {
  const Int FirstMember = M.thread() - (Place << SpacingBits);
  return FirstMember + (Piece << (InWarpBits + SpacingBits)) + RowIndex * M.Threads;
}

void Team::scanInWarps(Folds &Fold, MutableArrayRef<Row> Rows) {
  auto Step = [&](Int Bit, const Values &Mine) {
    const Int Distance = M.i32(1) << Bit;
    const Values Before = M.shuffleUp(Mine, Distance << SpacingBits);
    Values Next;
    for (auto [Index, R] : enumerate(Rows))
      append_range(Next, Fold.append((PlaceInWarp >= Distance) & (Place < R.Valid),
                                     Fold.setOf(Before, Index), Fold.setOf(Mine, Index)));
    return Next;
  };
  Values All;
  for (const Row &R : Rows)
    append_range(All, R.Own);
  if (AlongRows && (Fold.isSmall() || (Rows.size() == 1 && Fold.bytes() <= 16 && Fold.onlyAdds())))
    for (unsigned Bit = 0; Bit < Log2_32(WarpSize); ++Bit)
      All = Step(M.i32(Bit), All);
  else
    All = M.loop(M.i32(0), InWarpBits, M.i32(1), All, Step);
  for (auto [Index, R] : enumerate(Rows))
    R.Own = Fold.setOf(All, Index);
}

Values Team::chainPieces(Folds &Fold, ArrayRef<Row> Rows, ArrayRef<Values> Totals, Int HasCarry,
                         Values Carry) {
  Values All = Carry;
  for (size_t Index = 0; Index < Rows.size(); ++Index) {
    Carry = M.update(Rows[Index].Valid > 0, Carry, [&] {
      return Fold.append(Index ? M.truth(true) : HasCarry, Carry, Totals[Index]);
    });
    append_range(All, Carry);
  }
  return All;
}

Values Team::loopOverExchange(Folds &Fold, ArrayRef<Row> Rows, Int HasCarry, Values Carry) {
  Values All;
  for (size_t Index = 0; Index < Rows.size(); ++Index) {
    auto Add = [&](Int Next, const Values &Sum) {
      return Fold.append(Index ? M.truth(true) : HasCarry | (Next > 0), Sum,
                         Fold.load(Exchange, slotOf(M.i32(Index), Next)));
    };
    const Int Pieces = piecesIn(Rows[Index]), Own = min(piece(), Pieces);
    Carry = M.loop(M.i32(0), Own, M.i32(1), Carry, Add);
    append_range(All, Carry);
    Carry = M.loop(Own, Pieces, M.i32(1), Carry, Add);
  }
  return joined(All, Carry);
}

Values Team::scanExchangeInWarp(Folds &Fold, ArrayRef<Row> Rows, Int HasCarry,
                                const Values &Carry) {
  // Lane by lane, the pieces of one row after those of the row before. The whole warp is one
  // team's.
  const Int PieceBits = SizeBits - InWarpBits;
  Int Count = M.i32(0);
  for (const Row &R : Rows)
    Count = Count + piecesIn(R);
  const Int Own = select(M.lane() < Count, M.lane(), M.i32(0));
  Values Sums = Fold.load(Exchange, slotOf(Own >> PieceBits, lowBits(Own, PieceBits)));
  Sums = Fold.append(HasCarry & (M.lane() == 0) & (Count > 0), Carry, Sums);
  Sums = Fold.scanWarp(Sums, Count, bit_ceil(Rows.size() * M.warps()));

  Values All;
  auto AppendFoldOfFirst = [&](Int Pieces) {
    Values Last = M.shuffleFrom(Sums, max(Pieces - 1, 0));
    append_range(All, M.update(Pieces > 0, Carry, [&] { return Last; }));
  };
  for (size_t Index = 0; Index < Rows.size(); ++Index)
    AppendFoldOfFirst((M.i32(Index) << PieceBits) + piece());
  AppendFoldOfFirst(Count);
  return All;
}

Values Team::scan(Folds &Fold, MutableArrayRef<Row> Rows, Int HasCarry, const Values &Carry) {
  scanInWarps(Fold, Rows);
  auto LastInPiece = [&](const Row &R) {
    return max(min(R.Valid - (Place - PlaceInWarp), M.i32(1) << InWarpBits) - 1, 0);
  };
  const Values Prefixes = M.choose(
      InWarpBits < SizeBits,
      [&] {
        M.barrier(); // the previous exchange has been read
        for (size_t Index = 0; Index < Rows.size(); ++Index)
          M.when(PlaceInWarp == LastInPiece(Rows[Index]),
                 [&] { Fold.store(Rows[Index].Own, Exchange, slotOf(M.i32(Index), piece())); });
        M.barrier();
        return AlongRows && Rows.size() * M.warps() <= WarpSize
                   ? scanExchangeInWarp(Fold, Rows, HasCarry, Carry)
                   : loopOverExchange(Fold, Rows, HasCarry, Carry);
      },
      [&] {
        std::vector<Values> Totals;
        for (const Row &R : Rows)
          Totals.push_back(
              M.shuffleFrom(R.Own, M.lane() + ((LastInPiece(R) - PlaceInWarp) << SpacingBits)));
        return chainPieces(Fold, Rows, Totals, HasCarry, Carry);
      });

  for (auto [Index, R] : enumerate(Rows)) {
    const Int HasEarlier = Index ? M.truth(true) : HasCarry | (piece() > 0);
    const Values BeforePiece = Fold.setOf(Prefixes, Index);
    const Values BeforeLane = M.shuffleUp(R.Own, M.i32(1) << SpacingBits);
    R.Own = M.update((PlaceInWarp > 0) & (Place < R.Valid), BeforePiece,
                     [&] { return Fold.append(HasEarlier, BeforePiece, BeforeLane); });
  }
  return Fold.setOf(Prefixes, Rows.size());
}

} // namespace axlec
