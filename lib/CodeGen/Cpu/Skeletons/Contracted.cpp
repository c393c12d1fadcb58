// Contractions. A block takes a tile of results, and goes along the folded axis a slab at a time.
// It computes what each side hands to the function of both, once, into a panel that stays in the
// cache. From the two panels it folds a few vectors of results at a time, in registers.
//
// The lanes lie along the columns, or along the rows if the columns are folded further. With few
// tiles the folded axis is cut into parts, and a second pass folds what those have left, in order.
#include "Skeletons.h"

#include "CodeGen/Contraction.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

using Part = Contraction::Part;

/// Of a tile: along the side whose values all lanes share, and along that of the lanes.
enum Direction : uint8_t { Down, Across };

/// A thread's memory holds a panel for each direction, and then these.
enum Region : uint8_t { OfResults = 2, OfTotals, Regions };

struct ContractionPlan {
  Part Sides[2];
  /// A tile's extents, and how many tiles cover each side.
  HostInt Tile[2], Tiles[2];
  HostInt Slab, Pitch, PartLength, Parts;
  /// Of the panels, the results and the totals of a further fold: places, and where they start.
  HostInt Capacities[Regions], Offsets[Regions + 1];
};

class ContractedSkeleton {
public:
  ContractedSkeleton(BlockCode &Code, const ContractionPlan &Plan)
      : Code(Code), M(Code.M), S(Code.S), Plan(Plan), Form(S, Code.Space),
        Fold(S, nodesOf(S, NodeKind::Reduce)), Further(S, nodesOf(S, NodeKind::Across)),
        Effects(effectsOf(S, false)), Native(widthFor(Code, false)),
        Registers(Code.Target.VectorBytes == 64 ? 32 : 16), Width(Native),
        Batch(Code, SmallVector<Int, 3>(S.Extents.size() - 1, M.i64(0))),
        Pitch(M.fromHost(Plan.Pitch)), Corner{Pitch, Pitch}, Count{Pitch, Pitch} {
    // Three quarters of the registers hold results.
    unsigned Leaves = 0;
    for (NodeId Id : Fold.Nodes)
      Leaves += leavesOf(M.GetInsertBlock()->getDataLayout(), S.Nodes[Id].Type).size();
    const unsigned Vectors = std::min(Registers / 2 / Leaves, 256 / elementCost(S));
    Width = Native > 1 && Native < MostLanes && Vectors >= 12 ? 2 * Native : Native;
    Height = std::clamp(Vectors * Native / Width, 1u, 8u);
    if (Registers == 16 && Leaves == 1 && Native > 1 && elementCost(S) <= 8)
      std::tie(Width, Height) =
          std::pair(std::min(2 * Native, MostLanes), Code.Target.hasFma() ? 6 : 3);
  }

  void emit() {
    Int Index = Code.block();
    Corner[Across] = Code.peel(Index, Plan.Tiles[Across]) * M.fromHost(Plan.Tile[Across]);
    const Int FirstTile = S.foldsAcross() ? M.i64(0) : Code.peel(Index, Plan.Tiles[Down]);
    const Int OwnBatch = Code.peel(Index, Form.extent(Part::Batches)), OwnPart = Index;
    place(Batch, Part::Batches, OwnBatch);
    Count[Across] = countFrom(Across);

    const Int IsSplit = M.fromHost(Plan.Parts) > 1, IsFirstPass = Code.pass() == 0;
    auto InScratch = [&](Int Block) {
      return M.offset(Code.scratch(),
                      Block * M.fromHost(Plan.Offsets[OfTotals] - Plan.Offsets[OfResults]));
    };
    Value *Memory = M.CreateSelect(IsSplit, InScratch(Code.block()), ownMemory(OfResults));
    const Table Results = resultsIn(Memory);
    const Int EndTile = S.foldsAcross() ? M.fromHost(Plan.Tiles[Down]) : FirstTile + 1;
    M.forEach(FirstTile, EndTile, M.i64(1), [&](Int Tile) {
      Corner[Down] = Tile * M.fromHost(Plan.Tile[Down]);
      Count[Down] = countFrom(Down);
      M.when(IsFirstPass, [&] { foldPart(OwnPart, Results); });
      M.when(IsSplit & !IsFirstPass, [&] {
        const Int Step =
            M.fromHost(Plan.Tiles[Down] * Plan.Tiles[Across] * Form.extent(Part::Batches));
        M.forEach(Code.block() + Step, M.word(format::BlocksWord), Step,
                  [&](Int Other) { addPart(Results, resultsIn(InScratch(Other))); });
      });
      M.when((!IsSplit) | (!IsFirstPass), [&] { finishTile(Results); });
    });
    if (S.foldsAcross())
      alongSide(
          Batch, Across, {},
          [&](Lanes &At, Int Place) {
            for (auto [Id, Total] :
                 zip_equal(Further.Nodes, furtherTotals().load(Place, At.Way.Width)))
              At.store(Id, Total);
          },
          /*IsUsual=*/false);
  }

private:
  Value *ownMemory(size_t Index) {
    return M.offset(Code.ownMemory(), M.fromHost(Plan.Offsets[Index]));
  }
  Table resultsIn(Value *Memory) {
    return Code.table(Fold.Nodes, Memory, M.fromHost(Plan.Capacities[OfResults]));
  }
  Table furtherTotals() {
    return Code.table(Further.Nodes, ownMemory(OfTotals), M.fromHost(Plan.Capacities[OfTotals]));
  }
  const NodeIds &handed(Direction Way) const { return Form.Handed[Plan.Sides[Way]]; }
  Table panel(Direction Way) {
    return Code.table(handed(Way), ownMemory(Way), M.fromHost(Plan.Capacities[Way]));
  }

  Int countFrom(Direction Way) {
    const Int Left = M.fromHost(Form.extent(Plan.Sides[Way])) - Corner[Way];
    return min(Left, M.fromHost(Plan.Tile[Way]));
  }

  void place(Lanes &At, Part Which, Int Index) {
    Frame Moved{.Position = At.Position};
    Form.place(Code, Which, Index, Moved);
    At.Position = Moved.Position;
  }

  /// Walks the tile's places along a side, which may cross from one run of its axes to the next.
  void alongSide(const Lanes &From, Direction Way, ArrayRef<NodeId> Users,
                 function_ref<void(Lanes &, Int)> Visit, bool IsUsual = true) {
    const size_t Axis = Form.fastestAxis(Plan.Sides[Way]);
    const unsigned OfStage = Axis + (int(Axis) >= S.Axis);
    M.repeat(
        {M.i64(0)}, [&](const Values &Done) { return M.wrap(Done[0]) < Count[Way]; },
        [&](const Values &Before) {
          const Int Done = M.wrap(Before[0]);
          Lanes Start = From;
          place(Start, Plan.Sides[Way], Corner[Way] + Done);
          const Int Begin = Start.Position[Axis], Wanted = Begin + Count[Way] - Done;
          const Int End = min(Wanted, M.fromHost(Code.Space.extent(Axis)));
          Start.walk({Axis, OfStage, 1u << OfStage, IsUsual ? Native : 1}, Begin, End, Users, {},
                     [&](Lanes &At, const Values &) {
                       Visit(At, At.Position[Axis] - Begin + Done);
                       return Values{};
                     });
          return Values{Done + End - Begin};
        });
  }

  /// Whether the panel that goes down has the folded axis last, as its arrays usually do.
  bool runsAlongSlab() const {
    return any_of(Form.Streamed[Plan.Sides[Down]],
                  [&](NodeId Id) { return Code.operandOf(Id).Usual.Pitch == 1; });
  }

  void fillPanel(Direction Way, Int Begin, Int End) {
    const Table Panel = panel(Way);
    auto Fill = [&](Lanes &At, Int Index) {
      Panel.store(Index, Values(map_range(handed(Way), [&](NodeId Id) { return At.wide(Id); })));
    };
    if (Way == Down && runsAlongSlab())
      return M.forEach(M.i64(0), Count[Way], M.i64(1), [&](Int Row) {
        Lanes Start = Batch;
        place(Start, Plan.Sides[Way], Corner[Way] + Row);
        Start.Position.push_back(Begin);
        Start.walk({S.Extents.size() - 1, unsigned(S.Axis), 1u << S.Axis, Native}, Begin, End,
                   handed(Way), {}, [&](Lanes &At, const Values &) {
                     Fill(At, indexDown(Row, At.Position.back() - Begin));
                     return Values{};
                   });
      });
    M.forEach(Begin, End, M.i64(1), [&](Int Step) {
      Lanes Start = Batch;
      Start.Position.push_back(Step);
      alongSide(Start, Way, handed(Way), [&](Lanes &At, Int Place) {
        Fill(At, Way == Down ? indexDown(Place, Step - Begin) : (Step - Begin) * Pitch + Place);
      });
    });
  }

  Int indexDown(Int Row, Int Step) {
    return runsAlongSlab() ? Row * M.fromHost(roundUp(Plan.Slab, MostLanes) + MostLanes / 4) + Step
                           : Step * M.fromHost(Plan.Tile[Down]) + Row;
  }

  /// Visits each vector along a row of the tile. The lanes know only what all elements share.
  void forEachVector(const Lanes &Shared, unsigned InVector,
                     function_ref<void(Lanes &, Int)> Visit) {
    M.forEach(M.i64(0), Count[Across], M.i64(InVector), [&](Int Place) {
      Lanes At = Shared;
      At.Way.Width = InVector;
      At.Count = min(Count[Across] - Place, InVector);
      At.Mask = InVector > 1 ? firstLanes(M, At.Count, InVector) : M.getTrue();
      Visit(At, Place);
    });
  }

  void foldPart(Int OwnPart, const Table &Results) {
    const Int First = OwnPart * M.fromHost(Plan.PartLength),
              Whole = First + M.fromHost(Plan.PartLength);
    const Int Last = min(Whole, Code.length()), Slab = M.fromHost(Plan.Slab);
    M.forEach(First, Last, Slab, [&](Int Begin) {
      const Int End = min(Begin + Slab, Last);
      for (Direction Way : {Down, Across})
        fillPanel(Way, Begin, End);
      Lanes Shared = Batch;
      for (NodeId Id : inputsOf(S, Fold.Nodes))
        if (S.Nodes[Id].Varies == Scope::Uniform)
          Shared.evaluate(Id);
      forEachVector(Shared, Width, [&](Lanes &At, Int Place) {
        M.forEach(M.i64(0), Count[Down], M.i64(Height), [&](Int Top) {
          const Values Sums = foldSlab(At, Top, Place, End - Begin);
          ArrayRef<Value *> Rest = Sums;
          // Rows past the tile's end have room of their own.
          for (unsigned Row : seq(Height)) {
            const Int Index = (Top + Row) * Pitch + Place;
            const Values Own = take(Rest, Fold.Nodes.size());
            Results.store(Index, Fold.append(At, (Begin > First) & (Top + Row < Count[Down]),
                                             Results.load(Index, Width), Own, At.Mask));
          }
        });
      });
    });
  }

  Values foldSlab(const Lanes &Vector, Int Top, Int Place, Int Steps) {
    const Table Panels[] = {panel(Down), panel(Across)};
    const SmallVector<Int> Rows(
        map_range(seq(Height), [&](unsigned Row) { return min(Top + Row, Count[Down] - 1); }));
    auto Take = [&](Int Step, ArrayRef<Value *> Sums) {
      const bool HasSums = !Sums.empty();
      const Values OfLanes = Panels[Across].load(Step * Pitch + Place, Width);
      Values Next;
      for (const Int Row : Rows) {
        Lanes At = Vector;
        At.bind(handed(Across), OfLanes);
        At.bind(handed(Down), Panels[Down].load(indexDown(Row, Step), 1));
        append_range(Next, HasSums
                               ? Fold.accumulate(At, M.truth(true), take(Sums, Fold.Nodes.size()))
                               : At.subjects(Fold.Nodes));
      }
      return Next;
    };
    return M.loop(M.i64(1), Steps, M.i64(1), Take(M.i64(0), {}), Take);
  }

  void addPart(const Table &Results, const Table &Other) {
    M.forEach(M.i64(0), Count[Down], M.i64(1), [&](Int Row) {
      forEachVector(Batch, Native, [&](Lanes &At, Int Place) {
        const Int Index = Row * Pitch + Place;
        const Values Left = Results.load(Index, Native);
        Results.store(Index, Fold.combine(At, Left, Other.load(Index, Native), At.Mask));
      });
    });
  }

  void finishTile(const Table &Results) {
    NodeIds Users = Effects;
    append_range(Users, Further.Nodes);
    M.forEach(M.i64(0), Count[Down], M.i64(1), [&](Int Row) {
      Lanes Start = Batch;
      place(Start, Plan.Sides[Down], Corner[Down] + Row);
      alongSide(Start, Across, Users, [&](Lanes &At, Int Place) {
        At.bind(Fold.Nodes, M.update(Code.length() > 0, Fold.blank(Native),
                                     [&] { return Results.load(Row * Pitch + Place, Native); }));
        if (S.foldsAcross()) {
          const Table Totals = furtherTotals();
          const Values Old = Totals.load(Place, Native);
          Totals.store(Place, blendAll(M, At.Mask,
                                       Further.accumulate(At, Corner[Down] + Row > 0, Old), Old));
        }
        At.commit(Effects);
      });
    });
  }

  BlockCode &Code;
  KernelWriter &M;
  const Stage &S;
  const ContractionPlan &Plan;
  const Contraction Form;
  const Folds Fold, Further;
  const NodeIds Effects;
  const unsigned Native, Registers;
  unsigned Width, Height = 1; // of the results in registers
  Lanes Batch;
  const Int Pitch;
  Int Corner[2], Count[2];
};

} // namespace

void offerContraction(Offers &Offered) {
  constexpr int64_t EnoughBlocks = 16, RowsUnit = 24;
  const Stage &S = Offered.S;
  Variant &V = Offered.add("contraction", IndexSpace(S, Offered.Host, /*Rearranges=*/false));
  const Contraction Form(S, V.Space);
  const HostInt One = Offered.Host.number(1), Length = V.Space.length();
  ContractionPlan Plan{{Part::Rows, Part::Columns},
                       {One, One},
                       {One, One},
                       One,
                       One,
                       One,
                       One,
                       {One, One, One, One},
                       {One.like(0), One, One, One, One}};
  if (S.foldsAcross())
    std::swap(Plan.Sides[Down], Plan.Sides[Across]);
  const int64_t Bytes[] = {Offered.bytesOf(Form.Handed[Plan.Sides[Down]]),
                           Offered.bytesOf(Form.Handed[Plan.Sides[Across]]),
                           Offered.bytesOf(nodesOf(S, NodeKind::Reduce)),
                           Offered.bytesOf(nodesOf(S, NodeKind::Across))};

  // The panels and the results share the second cache, and a strip of one panel has the first.
  const int64_t Widest = std::max({Bytes[Down], Bytes[Across], int64_t{4}});
  const int64_t Most[] = {Offered.sized(6 * RowsUnit, RowsUnit), Offered.sized(256, MostLanes)};
  for (Direction Way : {Down, Across}) {
    const HostInt Extent = max(Form.extent(Plan.Sides[Way]), 1);
    Plan.Tile[Way] =
        roundUp(ceilDiv(Extent, ceilDiv(Extent, Most[Way])), Way == Down ? RowsUnit : MostLanes);
    Plan.Tiles[Way] = ceilDiv(Form.extent(Plan.Sides[Way]), Plan.Tile[Way]);
  }
  Plan.Slab = max(min(Length, Offered.sized(std::max<int64_t>(768 / Widest, 32), 8)), 1);
  // An odd number of cache lines, so that a strip's rows spread over the cache.
  Plan.Pitch = Plan.Tile[Across] + MostLanes + MostLanes / 4;

  const HostInt Blocks = Form.extent(Part::Batches) * Plan.Tiles[Across] *
                         (S.foldsAcross() ? min(Plan.Tiles[Down], 1) : Plan.Tiles[Down]);
  const HostInt Wanted = S.foldsAcross() ? One : max(EnoughBlocks / max(Blocks, 1), 1);
  Plan.PartLength = roundUp(max(ceilDiv(Length, Wanted), Offered.sized(4096, 16)), Plan.Slab);
  Plan.Parts = S.foldsAcross() ? One : max(ceilDiv(Length, Plan.PartLength), 1);

  Plan.Capacities[Down] =
      Plan.Tile[Down] * (roundUp(Plan.Slab, MostLanes) + MostLanes / 4) + MostLanes;
  Plan.Capacities[Across] = Plan.Slab * Plan.Pitch;
  Plan.Capacities[OfResults] = (Plan.Tile[Down] + RowsUnit) * Plan.Pitch;
  Plan.Capacities[OfTotals] = Plan.Pitch;
  for (size_t Index : seq<size_t>(Regions))
    Plan.Offsets[Index + 1] =
        Plan.Offsets[Index] + roundUp(Plan.Capacities[Index] * Bytes[Index], MostLanes);

  const HostInt IsSplit = Plan.Parts > 1;
  V.Blocks = Blocks * Plan.Parts;
  V.Passes = IsSplit + 1;
  V.IdleInLastPass = V.Blocks - Blocks;
  V.ThreadBytes = Plan.Offsets[Regions];
  V.ScratchBytes =
      select(IsSplit, V.Blocks * (Plan.Offsets[OfTotals] - Plan.Offsets[OfResults]), 0);
  V.Emit = [Plan](BlockCode &Code) { ContractedSkeleton(Code, Plan).emit(); };
}

} // namespace axlec::cpu
