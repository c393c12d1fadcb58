// A team of threads folds a tile of results, and leaves it in shared memory. From there the rest of
// the stage takes it: stores by coalesced rows, and a further fold with a thread for each row.
//
// With too few tiles to fill a GPU, the folded axis is cut into parts, or the columns that are
// folded further into bands. A second pass folds what those have left, in order.
#include "Contracted.h"

#include "CodeGen/Packing.h"

using namespace llvm;

namespace axlec {
namespace {

using Part = Contraction::Part;

class ContractedSkeleton {
public:
  ContractedSkeleton(StageCode &Code, const TileShape &Shape, const ContractionGrid &Grid,
                     unsigned TeamBytes)
      : Code(Code), M(Code.M), S(Code.S), Form(S, Code.Space), Shape(Shape), Grid(Grid),
        Effects(effectsOf(S, false)),
        Batch{nullptr, SmallVector<Int, 3>(S.Extents.size() - 1, M.i64(0))},
        Fold(Code, nodesOf(S, NodeKind::Reduce), Batch),
        Further(Code, nodesOf(S, NodeKind::Across), Batch), Thread(M.thread() % Shape.Threads),
        Memory(M.offset(M.allocateShared(M.Threads / Shape.Threads * TeamBytes),
                        M.thread() / Shape.Threads * TeamBytes)) {}

  void emit(function_ref<void(const TileWork &)> FoldTile) {
    const Int IsFirstPass = M.word(format::PassWord) == 0;
    M.when(IsFirstPass, [&] { foldBand(FoldTile); });
    M.when(!IsFirstPass, [&] { foldPartials(); });
  }

private:
  Int extent(Part Which) { return M.fromHost(Form.extent(Which)); }
  Value *scratch() { return M.pointerWord(format::ScratchWord); }

  void foldBand(function_ref<void(const TileWork &)> FoldTile) {
    Int Index = M.block() * (M.Threads / Shape.Threads) + M.thread() / Shape.Threads;
    const Int InGroup = Code.peel(Index, Grid.RowsInGroup), Band = Code.peel(Index, Grid.Bands);
    const Int FirstRow =
        (Code.peel(Index, Grid.Groups) * M.fromHost(Grid.RowsInGroup) + InGroup) * Shape.Sides[0];
    const Int OwnPart = Code.peel(Index, Grid.Parts), OwnBatch = Index;
    M.when((OwnBatch < extent(Part::Batches)) & (FirstRow < extent(Part::Rows)), [&] {
      Frame OfBatch = Batch;
      Form.place(Code, Part::Batches, OwnBatch, OfBatch);
      const Int Begin = OwnPart * M.fromHost(Grid.PartLength);
      const Int End = min(Begin + M.fromHost(Grid.PartLength), Code.length());
      const Int BandLength = M.fromHost(Grid.TilesInBand) * Shape.Sides[1],
                First = Band * BandLength;
      auto Tile = [&](Int FirstColumn, const Values &Before) {
        M.when(Begin < End, [&] {
          Frame Hoisted = OfBatch;
          for (NodeId Id : inputsOf(S, Fold.Nodes))
            if (S.Nodes[Id].Varies == Scope::Uniform)
              Code.evaluate(Id, Hoisted);
          FoldTile({Code,
                    Form,
                    Shape,
                    Fold,
                    Hoisted,
                    {FirstRow, FirstColumn},
                    Begin,
                    End,
                    Thread,
                    Memory});
        });
        const TileWork Work{Code,  Form, Shape,  Fold,  OfBatch, {FirstRow, FirstColumn},
                            Begin, End,  Thread, Memory};
        Work.synchronise();
        const Values After =
            S.foldsAcross() ? foldAcross(Work, FirstColumn > First, Before) : Before;
        storeTile(Work, OwnPart * extent(Part::Batches) + OwnBatch);
        if (S.foldsAcross())
          Work.synchronise();
        return After;
      };
      if (!S.foldsAcross()) {
        Tile(First, {});
        return;
      }
      const Values Totals = M.loop(First, min(First + BandLength, extent(Part::Columns)),
                                   M.i64(Shape.Sides[1]), Further.blank(), Tile);
      const Int Row = FirstRow + Thread;
      M.when((Thread < Shape.Sides[0]) & (Row < extent(Part::Rows)), [&] {
        const Int IsOnly = M.fromHost(Grid.Bands) == 1;
        M.when(IsOnly, [&] { storeAcross(Totals, resultAt(OfBatch, Row, M.i64(0))); });
        M.when(!IsOnly, [&] {
          Further.store(Totals, scratch(),
                        (Band * extent(Part::Batches) + OwnBatch) * extent(Part::Rows) + Row);
        });
      });
    });
  }

  Frame resultAt(const Frame &OfBatch, Int Row, Int Column) {
    Frame F{&OfBatch, OfBatch.Position};
    Form.place(Code, Part::Rows, Row, F);
    Form.place(Code, Part::Columns, Column, F);
    return F;
  }

  Int validAlong(const TileWork &Work, Part Side) {
    return clampedCount(extent(Side) - Work.Corner[Side], Shape.Sides[Side]);
  }

  void storeAcross(const Values &Totals, const Frame &At) {
    for (auto [Id, Total] : zip_equal(Further.Nodes, Totals))
      Code.store(Id, At, {Total});
  }

  Values foldAcross(const TileWork &Work, Int HasBefore, const Values &Before) {
    constexpr unsigned Run = 4;
    const Int Valid = validAlong(Work, Part::Columns), Whole = Valid / Run * Run;
    auto Add = [&](Int Begin, Int End, unsigned Count, const Values &Initial) {
      return M.loop(Begin, End, M.i32(Count), Initial, [&](Int Column, const Values &Total) {
        Value *Address = M.offset(Memory, (Thread * Shape.pitch() + Column) * Fold.bytes());
        const Values Results =
            fromWords(M,
                      loadVector(M, M.getInt32Ty(), Count * Fold.bytes() / 4,
                                 [&](unsigned At) { return M.offset(Address, At); }),
                      Fold.blanks(Count));
        Frames Items;
        for (unsigned Item : seq(Count)) {
          Items.push_back(
              resultAt(Work.Batch, Work.Corner[0] + Thread, Work.Corner[1] + Column + Item));
          Fold.bind(Fold.setOf(Results, Item), Items.back());
        }
        return Further.append(HasBefore | (Column > 0), Total, Further.overFrames(Items));
      });
    };
    return M.update(Thread < validAlong(Work, Part::Rows), Before,
                    [&] { return Add(Whole, Valid, 1, Add(M.i32(0), Whole, Run, Before)); });
  }

  /// The frame of a result of the tile, with all that its stores load.
  Frame loadedAt(const TileWork &Work, Int Row, Int Column) {
    Frame F = resultAt(Work.Batch, Work.Corner[0] + Row, Work.Corner[1] + Column);
    Fold.bind(Fold.load(Memory, Row * Shape.pitch() + Column), F);
    Code.load(Effects, F);
    return F;
  }

  void storeVectors(const TileWork &Work) {
    const unsigned Across = Shape.Sides[1] / ResultsInVector;
    const Int Column = Thread % Across * ResultsInVector;
    const Int Rows =
        select(Column < validAlong(Work, Part::Columns), validAlong(Work, Part::Rows), M.i32(0));
    M.forEach(Thread / Across, Rows, M.i32(Shape.Threads / Across), [&](Int Row) {
      Frames Vector;
      for (unsigned Lane : seq(ResultsInVector))
        Vector.push_back(loadedAt(Work, Row, Column + Lane));
      Code.commit(Effects, Vector);
    });
  }

  /// A thread stays in its column, and has the loads of several rows in flight.
  void storeTile(const TileWork &Work, Int Matrix) {
    const unsigned Step = Shape.Threads / Shape.Sides[1];
    const Int Column = Thread % Shape.Sides[1], FirstRow = Thread / Shape.Sides[1];
    const Int Rows =
        select(Column < validAlong(Work, Part::Columns), validAlong(Work, Part::Rows), M.i32(0));

    const Int IsSplit = M.fromHost(Grid.Parts) > 1;
    M.when(IsSplit, [&] {
      M.forEach(FirstRow, Rows, M.i32(Step), [&](Int Row) {
        Fold.store(Fold.load(Memory, Row * Shape.pitch() + Column), scratch(),
                   (Matrix * extent(Part::Rows) + Work.Corner[0] + Row) * extent(Part::Columns) +
                       Work.Corner[1] + Column);
      });
    });
    if (Effects.empty())
      return;

    if (S.foldsAcross())
      Work.synchronise(); // it may have read what these overwrite
    const Int InVectors = M.fromHost(Grid.StoresVectors) != 0;
    if (Grid.StoresVectors.asConstant() != 0)
      M.when(InVectors & !IsSplit, [&] { storeVectors(Work); });
    const unsigned Together = inputsOf(S, Effects).size() <= 24 ? 4 : 1;
    const Int End = select(IsSplit | InVectors, M.i32(0), Rows);
    auto Visit = [&](Int Begin, Int Past, unsigned Count) {
      M.forEach(Begin, Past, M.i32(Step * Count), [&](Int First) {
        Frames Items;
        for (unsigned Item : seq(Count))
          Items.push_back(loadedAt(Work, First + Item * Step, Column));
        for (Frame &F : Items)
          Code.commit(Effects, F);
      });
    };
    const Int Rest =
        FirstRow + ceilDiv(max(End - FirstRow, 0), Step) / Together * (Together * Step);
    Visit(FirstRow, Rest, Together);
    if (Together > 1)
      Visit(Rest, End, 1);
  }

  /// Some neighbouring lanes take each result, and each of them a run of its partial ones.
  void foldPartials() {
    constexpr unsigned InFlight = 8;
    const bool IsAcross = S.foldsAcross();
    Folds &Joining = IsAcross ? Further : Fold;
    const HostInt Partials = IsAcross ? Grid.Bands : Grid.Parts;
    const HostInt Columns = IsAcross ? Partials.like(1) : Form.extent(Part::Columns);
    const Int Results = M.fromHost(Form.extent(Part::Batches) * Form.extent(Part::Rows) * Columns);
    const HostInt Each = ceilDiv(Partials, Grid.Lanes);
    const Int LaneBits = M.fromHost(bitWidth(Grid.Lanes - 1)).narrow();
    const Int Member = M.lane() & ((M.i32(1) << LaneBits) - 1);
    const Int First = Member * M.fromHost(Each),
              End = min(First + M.fromHost(Each), M.fromHost(Partials));
    M.forEach(M.block() * M.Threads + M.warp() * WarpSize, Results << LaneBits.wide(),
              M.word(format::BlocksWord) * M.Threads, [&](Int OfWarp) {
                const Int Own = (OfWarp + M.lane()) >> LaneBits.wide();
                Int Index = min(Own, Results - 1);
                Values Total = Joining.overLoaded(First, End, 1, InFlight, [&](Int At) {
                  return Joining.load(scratch(), At * Results + Index);
                });
                Total = M.update(LaneBits > 0, Total, [&] {
                  return Joining.overWarp(Total, M.lane() - Member +
                                                     M.fromHost(ceilDiv(Partials, Each)).narrow());
                });
                M.when((Member == 0) & (Own < Results), [&] {
                  const Int Column = Code.peel(Index, Columns),
                            Row = Code.peel(Index, Form.extent(Part::Rows));
                  Frame OfBatch = Batch;
                  Form.place(Code, Part::Batches, Index, OfBatch);
                  Frame F = resultAt(OfBatch, Row, Column);
                  if (IsAcross)
                    return storeAcross(Total, F);
                  Fold.bind(Total, F);
                  Code.commit(Effects, F);
                });
              });
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const Contraction Form;
  const TileShape &Shape;
  const ContractionGrid &Grid;
  const NodeIds Effects;
  Frame Batch;
  Folds Fold, Further;
  const Int Thread; // in its team
  Value *Memory;
};

} // namespace

void emitContraction(StageCode &Code, const TileShape &Shape, const ContractionGrid &Grid,
                     unsigned TeamBytes, function_ref<void(const TileWork &)> FoldTile) {
  ContractedSkeleton(Code, Shape, Grid, TeamBytes).emit(FoldTile);
}

} // namespace axlec
