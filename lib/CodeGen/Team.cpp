#include "Team.h"
#include "axle/Format/Geometry.h"

using namespace llvm;

namespace axlec {

static Int lowBits(Int Value, Int Count) { return Value & ((Value.like(1) << Count) - 1); }

Team::Team(Machine &M, bool AlongRows, unsigned Bytes)
    : M(M), SpacingBits(AlongRows ? M.i32(0) : M.word(format::SpacingBitsWord).narrow()),
      SizeBits(M.word(format::TeamBitsWord).narrow()), Size(M.i32(1) << SizeBits),
      Place(lowBits(M.thread() >> SpacingBits, SizeBits)),
      Line(M.thread() >> (SpacingBits + SizeBits) << SpacingBits |
           lowBits(M.thread(), SpacingBits)),
      InWarpBits(min(SizeBits, max(M.i32(Log2_32(WarpSize)) - SpacingBits, 0))),
      PlaceInWarp(lowBits(Place, InWarpBits)), Exchange(M.allocateShared(M.Threads * Bytes)) {}

void Team::scanInWarps(Folds &Fold, MutableArrayRef<Row> Rows) {
  Values All;
  for (const Row &R : Rows)
    append_range(All, R.Own);
  const size_t Width = Fold.Nodes.size();
  auto Part = [&](const Values &Whole, size_t Index) {
    return Values(ArrayRef(Whole).slice(Index * Width, Width));
  };
  All = M.loop(M.i32(0), InWarpBits, M.i32(1), All, [&](Int Bit, const Values &Mine) {
    const Int Distance = M.i32(1) << Bit;
    const Values Before = M.shuffleUp(Mine, Distance << SpacingBits);
    Values Next;
    for (auto [Index, R] : enumerate(Rows))
      append_range(Next, Fold.append((PlaceInWarp >= Distance) & (Place < R.Valid),
                                     Part(Before, Index), Part(Mine, Index)));
    return Next;
  });
  for (auto [Index, R] : enumerate(Rows))
    R.Own = Part(All, Index);
}

Values Team::scan(Folds &Fold, MutableArrayRef<Row> Rows, Int HasCarry, Values Carry) {
  scanInWarps(Fold, Rows);

  // A piece is the part of a row that one warp holds.
  const Int InWarp = M.i32(1) << InWarpBits, Piece = Place >> InWarpBits;
  const Int SpansWarps = InWarpBits < SizeBits;
  const Int FirstMember = M.thread() - (Place << SpacingBits);
  auto SlotOf = [&](size_t Index, Int Of) {
    return FirstMember + (Of << (InWarpBits + SpacingBits)) + Index * M.Threads;
  };
  std::vector<Values> PieceTotals;
  for (const Row &R : Rows) {
    const Int Last = max(min(R.Valid - (Place - PlaceInWarp), InWarp) - 1, 0);
    PieceTotals.push_back(M.shuffleFrom(R.Own, M.lane() + ((Last - PlaceInWarp) << SpacingBits)));
  }
  M.when(SpansWarps, [&] {
    M.barrier(); // the previous exchange has been read
    M.when(PlaceInWarp == 0, [&] {
      for (auto [Index, Total] : enumerate(PieceTotals))
        Fold.store(Total, Exchange, SlotOf(Index, Piece));
    });
    M.barrier();
  });

  for (auto [Index, R] : enumerate(Rows)) {
    const Int HasEarlier = Index ? M.truth(true) : HasCarry;
    const Values BeforeLane = M.shuffleUp(R.Own, M.i32(1) << SpacingBits);
    auto AddPieces = [&](Int Begin, Int End, const Values &Sum) {
      return M.loop(Begin, End, M.i32(1), Sum, [&](Int Next, const Values &SoFar) {
        return Fold.append(HasEarlier | (Next > 0), SoFar,
                           Fold.load(Exchange, SlotOf(Index, Next)));
      });
    };
    const Values Both = M.choose(
        SpansWarps,
        [&] {
          const Int Pieces = (R.Valid + InWarp - 1) >> InWarpBits, Own = min(Piece, Pieces);
          const Values BeforePiece = AddPieces(M.i32(0), Own, Carry);
          return joined(BeforePiece, AddPieces(Own, Pieces, BeforePiece));
        },
        [&] {
          return joined(Carry, M.update(R.Valid > 0, Carry, [&] {
            return Fold.append(HasEarlier, Carry, PieceTotals[Index]);
          }));
        });
    const Values BeforePiece(ArrayRef(Both).take_front(Carry.size()));
    Carry = Values(ArrayRef(Both).take_back(Carry.size()));
    R.Own = M.update((PlaceInWarp > 0) & (Place < R.Valid), BeforePiece, [&] {
      return Fold.append(HasEarlier | (Piece > 0), BeforePiece, BeforeLane);
    });
  }
  return Carry;
}

} // namespace axlec
