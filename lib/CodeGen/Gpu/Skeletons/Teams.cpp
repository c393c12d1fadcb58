// Reductions and scans along one axis, and the maps between them, for any shape.
//
// A team of threads sweeps each line once for every phase: softmax takes its maximum, then its sum,
// then stores. A line that fits in the team's registers is loaded only once. When there are too few
// lines to fill a GPU, the host cuts them into parts; each sweep is then a launch of its own,
// which leaves the parts' totals in scratch memory for the later ones.
#include "CodeGen/Gpu/Parts/Parking.h"
#include "CodeGen/Gpu/Parts/Team.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {

namespace {

/// The reductions, or the scans, of one phase.
struct FoldGroup {
  Folds Fold;
  unsigned Depth;
  bool IsScan, InAnyOrder;
  unsigned ScratchOffset;
  Values BeforePart{}; // of scans: the fold of the line's earlier parts
};

/// A thread's share of one row of a step: a vector, which exists if its place is below `Valid`.
struct Item {
  Frames Elements;
  Int Valid;
};

/// What a sweep carries from one step to the next.
struct SweepState {
  Values AtHand;               // what the sweep before kept, for the first step
  Values Kept;                 // for the next sweep, item by item
  std::vector<Values> Running; // of each group that is scanned again
  std::vector<Values> Totals;  // of each group that is folded

  Values flattened() const {
    Values All = joined(AtHand, Kept);
    for (const Values &Each : concat<const Values>(Running, Totals))
      append_range(All, Each);
    return All;
  }

  /// A state of the same form, from what `flattened` gave for one.
  SweepState refilled(ArrayRef<Value *> All) const {
    SweepState New = *this;
    New.AtHand = take(All, AtHand.size());
    New.Kept = take(All, Kept.size());
    for (Values &Each : concat<Values>(New.Running, New.Totals))
      Each = take(All, Each.size());
    return New;
  }
};

/// How the threads share the lines.
struct TeamGeometry {
  HostInt Spacing; // between the members of a team
  HostInt Size;    // of a team
  HostInt Parts;   // blocks that share a line
  HostInt Steps;   // for each part
};

class TeamsSkeleton {
public:
  /// If `HandsOn`, a line that takes one step stays in registers from sweep to sweep.
  TeamsSkeleton(StageCode &Code, const Variant &Shape, const TeamGeometry &Teams, bool HandsOn)
      : Code(Code), M(Code.M), S(Code.S), Width(Shape.Width), Rows(Shape.Items / Width),
        Effects(effectsOf(S, true)), Sweeps(planSweeps(S, HandsOn)),
        Members(M, Teams.Spacing, Teams.Size, Rows * largestFoldGroup(S)), Lines(Code.count()),
        Parts(M.fromHost(Teams.Parts).narrow()), Pass(M.word(format::PassWord).narrow()),
        IsSplit(Parts > 1), Steps(M.fromHost(Teams.Steps).narrow()), Part(M.i32(0)), Line(Lines),
        Start(Lines), Length(Lines) {
    // Neighbouring blocks take neighbouring lines, which matters when those are columns.
    const Values Where = M.update(IsSplit, {M.block(), Part}, [&] {
      const Int Each = M.word(format::BlocksWord).narrow() / Parts, Block = M.block().narrow();
      return Values{(Block % Each).wide(), Block / Each};
    });
    Part = M.wrap(Where[1]);
    Line = M.wrap(Where[0]) * Members.linesInBlock() + Members.lineInBlock();
    const Int PartLength = Steps * Members.size() * Shape.Items;
    Start = Part.wide() * PartLength;
    Length = select(Line < Lines, min(Code.length() - Start, PartLength), M.i64(0)).narrow();
    Shared.Position = Code.unravel(Line, S.Extents.size() - 1);
  }

  void emit() {
    unsigned Offset = 0;
    for (const NodeIds &Nodes : foldGroups(S)) {
      const Node &First = S.Nodes[Nodes.front()];
      const bool Commutes = all_of(Nodes, [&](NodeId Id) { return S.Nodes[Id].Commutative; });
      Groups.push_back({Folds(Code, Nodes, Shared), First.Depth, First.Kind == NodeKind::Scan,
                        Commutes, Offset});
      Offset += alignTo(Groups.back().Fold.bytes(), 16);
    }

    const unsigned Phases = S.Phases;
    for (unsigned Phase = 0; Phase < Phases; ++Phase)
      foldPhase(Phase);
    const Int IsLastPass = select(IsSplit, Pass == Phases, M.truth(true));
    if (!Effects.empty())
      sweep(Phases, {}, IsLastPass);
    M.when(IsLastPass & (Line < Lines) & ((Part | Members.place()) == 0),
           [&] { Code.commit(effectsOf(S, false), Shared); });
  }

private:
  Values blanks(ArrayRef<NodeId> Nodes, unsigned Copies) const {
    Values Zeros;
    for (NodeId Id : Nodes)
      Zeros.append(Copies, Constant::getNullValue(S.Nodes[Id].Type));
    return Zeros;
  }

  /// Computes what the line's elements share, but not for a thread that has no elements.
  Frame lineValues(ArrayRef<NodeId> Inputs) {
    const NodeIds Own(
        make_filter_range(Inputs, [&](NodeId Id) { return S.Nodes[Id].Varies != Scope::Element; }));
    const Values Computed = M.update(Length > 0, blanks(Own, 1), [&] {
      Frame Guarded{&Shared, Shared.Position};
      return Values(map_range(Own, [&](NodeId Id) { return Code.evaluate(Id, Guarded); }));
    });
    Frame Result{&Shared, Shared.Position};
    for (auto [Id, Value] : zip_equal(Own, Computed))
      Result.Known[Id] = Value;
    return Result;
  }

  Values valuesOf(ArrayRef<NodeId> Nodes, Frames &Elements) {
    Values All;
    for (NodeId Id : Nodes)
      for (Frame &F : Elements)
        All.push_back(Code.evaluate(Id, F));
    return All;
  }

  /// The inverse of `valuesOf`.
  void define(ArrayRef<NodeId> Nodes, ArrayRef<Value *> All, Item &It) const {
    for (auto [Index, Value] : enumerate(All))
      It.Elements[Index % Width].Known[Nodes[Index / Width]] = Value;
  }

  /// Gives the items these nodes' values, and returns them item by item. All loads go first, those
  /// of `More` too.
  Values compute(ArrayRef<NodeId> Nodes, ArrayRef<NodeId> More, ArrayRef<NodeId> Given,
                 MutableArrayRef<Item> Items, bool DefersShared = false) {
    NodeIds Loads = loadsFor(S, to_vector(concat<const NodeId>(Nodes, More)), Given);
    // What all lines share comes from the cache, and is not worth its registers until it is used.
    if (DefersShared)
      erase_if(Loads, [&](NodeId Id) { return isSameForAllLines(S, S.Nodes[Id]); });
    for (Item &It : Items)
      define(Loads,
             whereItExists(It, blanks(Loads, Width),
                           [&](Frames &Elements) {
                             Frames Loaded = Code.fetch(Loads, Elements.front(), Width);
                             return valuesOf(Loads, Loaded);
                           }),
             It);
    Values All;
    for (Item &It : Items) {
      const bool AreAtHand =
          all_of(Nodes, [&](NodeId Id) { return It.Elements.front().Known.contains(Id); });
      const Values Own = AreAtHand ? valuesOf(Nodes, It.Elements)
                                   : whereItExists(It, blanks(Nodes, Width), [&](Frames &Elements) {
                                       return valuesOf(Nodes, Elements);
                                     });
      define(Nodes, Own, It);
      append_range(All, Own);
    }
    return All;
  }

  Int exists(const Item &It) const { return Members.place() < It.Valid; }

  /// Runs `Work` on a copy of the item's frames, where the item exists.
  Values whereItExists(const Item &It, const Values &Otherwise,
                       function_ref<Values(Frames &)> Work) {
    return M.update(exists(It), Otherwise, [&] {
      Frames Elements = It.Elements;
      return Work(Elements);
    });
  }

  std::vector<Team::Row> rowTotals(Folds &Fold, ArrayRef<Item> Items) {
    std::vector<Team::Row> Totals;
    for (const Item &It : Items)
      Totals.push_back(
          {whereItExists(It, Fold.blank(), [&](Frames &F) { return Fold.overFrames(F); }),
           It.Valid});
    return Totals;
  }

  /// Gives the items' frames the scans' results, and returns the carry for the next step.
  Values scanItems(Folds &Fold, MutableArrayRef<Item> Items, Int HasCarry, const Values &Carry) {
    std::vector<Team::Row> Before = rowTotals(Fold, Items);
    const Values Next = Members.scan(Fold, Before, HasCarry, Carry);
    for (auto [Row, It] : enumerate(Items)) {
      const Values Results = whereItExists(It, blanks(Fold.Nodes, Width), [&](Frames &Elements) {
        Values Running = Before[Row].Own;
        for (auto [Lane, F] : enumerate(Elements))
          Running = Fold.advance(Row || Lane ? M.truth(true) : HasCarry | (Members.place() > 0),
                                 Running, F);
        return valuesOf(Fold.Nodes, Elements);
      });
      define(Fold.Nodes, Results, It);
    }
    return Next;
  }

  /// Adds a step to a total: the thread's own if the order is free, else the team's.
  Values foldItems(FoldGroup &G, ArrayRef<Item> Items, Int HasSum, const Values &Sum) {
    std::vector<Team::Row> Totals = rowTotals(G.Fold, Items);
    if (!G.InAnyOrder)
      return Members.scan(G.Fold, Totals, HasSum, Sum);
    Values OfStep = Totals.front().Own;
    for (auto [It, Row] : drop_begin(zip_equal(Items, Totals)))
      OfStep = M.update(exists(It), OfStep, [&] { return G.Fold.combine(OfStep, Row.Own); });
    return M.update(exists(Items.front()), Sum, [&] { return G.Fold.append(HasSum, Sum, OfStep); });
  }

  /// A step's items, with the values that the sweep is given: those at hand if the line is
  /// resident, else computed again.
  std::vector<Item> beginStep(Int Step, const Frame &OfLine, const Sweep &Plan,
                              const Values &AtHand) {
    std::vector<Item> Items;
    for (unsigned Row = 0; Row < Rows; ++Row) {
      const Int First = (Step * Rows + Row) * Members.size();
      Item &It = Items.emplace_back(Item{Frames(Width, Frame{&OfLine, OfLine.Position}),
                                         min(max(Length / Width - First, 0), Members.size())});
      for (auto [Lane, F] : enumerate(It.Elements))
        F.Position.push_back(Start + (First + Members.place()) * Width + Lane);
    }
    const Values Given = M.update(IsSplit | (Steps > 1), AtHand, [&] {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): compute changes it
      std::vector<Item> Again = Items;
      return compute(Plan.Given, {}, {}, Again);
    });
    ArrayRef<Value *> Rest = Given;
    for (Item &It : Items)
      define(Plan.Given, take(Rest, Plan.Given.size() * Width), It);
    return Items;
  }

  /// Loads what the stores still lack, and carries them out.
  void commitItems(ArrayRef<Item> Items, ArrayRef<NodeId> Subjects, ArrayRef<NodeId> Given) {
    for (const Item &It : Items)
      whereItExists(It, {}, [&](Frames &Elements) {
        const NodeIds Late(make_filter_range(loadsFor(S, Subjects, Given), [&](NodeId Id) {
          return !Elements.front().Known.contains(Id);
        }));
        for (auto [F, Loaded] : zip_equal(Elements, Code.fetch(Late, Elements.front(), Width)))
          for (NodeId Id : Late)
            F.Known[Id] = Loaded.Known.at(Id);
        Code.commit(Effects, Elements);
        return Values{};
      });
  }

  /// If `Runs` holds, goes through the thread's part once, and returns each of `Folded`'s totals.
  std::vector<Values> sweep(unsigned Phase, ArrayRef<FoldGroup *> Folded, Int Runs) {
    const Sweep &Plan = Sweeps[Phase];
    const bool IsLast = Phase == S.Phases;
    const NodeIds Subjects(
        map_range(Plan.Consumers, [&](NodeId Id) { return S.Nodes[Id].Operands[0]; }));
    SmallVector<FoldGroup *> Scanned;
    SweepState First;
    First.AtHand = Plan.RunsOnWholeLines ? Resident : Values{};
    for (unsigned Row = 0; Row < Rows; ++Row)
      append_range(First.Kept, blanks(Plan.Kept, Width));
    for (FoldGroup &G : Groups)
      if (G.IsScan && G.Depth <= Phase) {
        Scanned.push_back(&G);
        First.Running.push_back(G.BeforePart);
      }
    for (FoldGroup *G : Folded)
      First.Totals.push_back(G->Fold.blank());

    SweepState Last = First.refilled(M.update(Runs, First.flattened(), [&] {
      const Frame OfLine = lineValues(Plan.Inputs);
      return M.loop(M.i32(0), Steps, M.i32(1), First.flattened(), [&](Int Step, const Values &All) {
        SweepState State = First.refilled(All);
        std::vector<Item> Items = beginStep(Step, OfLine, Plan, State.AtHand);
        // A second step never uses what is at hand, so its registers are free from here on.
        for (Value *&Each : State.AtHand)
          Each = UndefValue::get(Each->getType());
        State.Kept = compute(Plan.Kept, Subjects, Plan.Given, Items, IsLast && Scanned.empty());
        for (auto [G, Running] : zip_equal(Scanned, State.Running))
          Running = scanItems(G->Fold, Items, (Step | Part) > 0, Running);
        for (auto [G, Total] : zip_equal(Folded, State.Totals))
          Total = foldItems(*G, Items, Step > 0, Total);
        if (IsLast)
          commitItems(Items, Subjects, Plan.Given);
        return State.flattened();
      });
    }));
    if (Plan.RunsOnWholeLines)
      Resident = Last.Kept;
    return std::move(Last.Totals);
  }

  void foldPhase(unsigned Phase) {
    SmallVector<FoldGroup *> Folded;
    for (FoldGroup &G : Groups)
      if (G.Depth == Phase + 1)
        Folded.push_back(&G);
    const Int Runs = select(IsSplit, Pass == Phase, M.truth(Sweeps[Phase].RunsOnWholeLines));
    std::vector<Values> Totals = sweep(Phase, Folded, Runs);

    for (auto [G, Total] : zip_equal(Folded, Totals)) {
      if (G->InAnyOrder) {
        Team::Row Each{Total, min(Length / Width, Members.size())};
        Total = M.update(Runs, Total, [&] {
          return Members.scan(G->Fold, Each, M.truth(false), G->Fold.blank());
        });
      }
      Total = M.update(IsSplit, G->IsScan ? G->Fold.blank() : Total,
                       [&] { return exchangeParts(*G, Total, Phase); });
      if (G->IsScan)
        G->BeforePart = Total;
      else
        G->Fold.bind(Total, Shared);
    }
  }

  /// In its own pass a part leaves its total. In later ones it folds the totals that it needs.
  Values exchangeParts(FoldGroup &G, const Values &Total, unsigned Phase) {
    Value *Totals = M.offset(M.pointerWord(format::ScratchWord), Lines * Parts * G.ScratchOffset);
    M.when((Pass == Phase) & (Line < Lines) & (Members.place() == 0),
           [&] { G.Fold.store(Total, Totals, Lines * Part + Line); });

    const Int Count = select(Pass > Phase, G.IsScan ? Part : Parts, M.i32(0));
    const unsigned Batch = std::min(Rows, 4u);
    return M.loop(
        M.i32(0), Count, Members.size() * Batch, G.Fold.blank(), [&](Int First, const Values &Sum) {
          std::vector<Team::Row> Batched;
          for (unsigned Row = 0; Row < Batch; ++Row) {
            const Int From = First + Members.size() * Row;
            const Int Valid =
                select(Line < Lines, min(max(Count - From, 0), Members.size()), M.i32(0));
            Batched.push_back(
                {M.update(
                     Members.place() < Valid, G.Fold.blank(),
                     [&] { return G.Fold.load(Totals, Lines * (From + Members.place()) + Line); }),
                 Valid});
          }
          return Members.scan(G.Fold, Batched, First > 0, Sum);
        });
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const unsigned Width, Rows;
  const NodeIds Effects;
  const std::vector<Sweep> Sweeps;
  Team Members;
  const Int Lines, Parts, Pass, IsSplit, Steps;
  Int Part, Line, Start, Length; // this thread's part of its line; empty past the last line
  Frame Shared;
  std::vector<FoldGroup> Groups;
  Values Resident; // what the last sweep kept, if it took one step
};

/// Columns lie side by side in the lanes: a sector's worth if they are few, and a block's if they
/// are very many, or if a team would have to scan them.
HostInt columnsAbreast(const Offers &Offered, unsigned Threads) {
  constexpr unsigned ManyColumns = 1 << 17;
  const HostInt Lines = Offered.Space.count();
  const HostInt Most =
      select(Lines <= Offered.Tuned.FewColumns, 8,
             select(Lines < ManyColumns && !Offered.S.KeepsOrder, WarpSize, Threads));
  return min(bitCeil(max(Lines, 1)), Most);
}

HostInt partsOfLine(const Offers &Offered, HostInt LineBlocks, HostInt Steps) {
  constexpr unsigned MostParts = 1024;
  const Tuning &Tuned = Offered.Tuned;
  const HostInt ForSpeed = select(
      LineBlocks >= (Offered.WrittenBytes ? Tuned.EnoughStoringBlocks : Tuned.EnoughTeamBlocks), 1,
      min(min(ceilDiv(Tuned.WantedTeamBlocks, LineBlocks), Steps / Tuned.LeastSteps), MostParts));
  return ceilDiv(Steps, ceilDiv(Steps, max(ForSpeed, ceilDiv(Steps, MostSteps))));
}

/// Gives the variant its grid.
TeamGeometry formTeams(const Offers &Offered, Variant &V, HostInt Spacing) {
  const Stage &S = Offered.S;
  const HostInt Lines = V.Space.count(), Length = max(V.Space.length(), 1);
  const HostInt Size = min(V.Threads / Spacing, bitCeil(ceilDiv(Length, V.Items)));
  const HostInt LineBlocks = ceilDiv(Lines, V.Threads / Size),
                Steps = ceilDiv(Length, Size * V.Items);
  const HostInt Parts = partsOfLine(Offered, LineBlocks, Steps);

  unsigned PartialBytes = 0;
  for (const NodeIds &Nodes : foldGroups(S))
    PartialBytes += alignTo(accumulatorBytes(S, Nodes), 16);
  V.Blocks = select(Offered.hasLines(), LineBlocks * Parts, 0);
  V.Passes = select(Parts > 1, S.Phases + 1, 1);
  if (effectsOf(S, true).empty())
    V.IdleInLastPass = LineBlocks * (Parts - 1);
  V.ScratchBytes = select(Parts > 1, Lines * Parts * PartialBytes, 0);
  return {Spacing, Size, Parts, ceilDiv(Steps, Parts)};
}

void emitWith(Variant &V, const TeamGeometry &Teams, bool HandsOn) {
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    TeamsSkeleton(Code, Shape, Teams, HandsOn).emit();
  };
}

/// Sweeps that store would spill a few bytes for one more block.
bool isLightStore(const Offers &Offered) {
  constexpr unsigned MostCost = 160, MostParkedBytes = 12;
  const Stage &S = Offered.S;
  return !effectsOf(S, true).empty() && Offered.Cost <= MostCost && Offered.FoldedBytes <= 8 &&
         Parking(S).BytesPerElement <= MostParkedBytes &&
         none_of(S.Nodes, [](const Node &N) { return N.Adds; });
}

} // namespace

void offerTeams(Offers &Offered) {
  const Tuning &Tuned = Offered.Tuned;
  const HostInt One = Offered.Host.number(1), HasRows = Offered.Space.hasRows();
  // Each thread exchanges one accumulator for each of its rows, through 32 KiB in all.
  const unsigned Largest = largestFoldGroup(Offered.S);
  const unsigned Threads = Largest <= 128 ? Tuned.TeamThreads : WarpSize;
  const unsigned Rows = std::min(Offered.Options.SmallTiles ? 2 : Tuned.TeamElements,
                                 (32u << 10) / Threads / Largest);

  Variant &Strided = Offered.add("strided", Threads, Offered.copies(128 / Offered.Widest, Rows));
  const HostInt Abreast = min(columnsAbreast(Offered, Strided.Threads), Strided.Threads);
  emitWith(Strided, formTeams(Offered, Strided, select(HasRows, 1, Abreast)), /*HandsOn=*/true);
  Strided.BlocksToFit = isLightStore(Offered) ? 3 : 0;

  const unsigned Width = Offered.vectorWidth();
  if (Width == 1)
    return;
  const unsigned Items = Offered.copies(Width * std::min(Rows, Tuned.TeamVectors), 64);
  Variant &Vector = Offered.add("vector", Threads, std::max(Width, Items), Width);
  Vector.requireVectors();
  Vector.IsPreferred = HasRows;
  const TeamGeometry Teams = formTeams(Offered, Vector, One);
  emitWith(Vector, Teams, /*HandsOn=*/false);

  // With one step no loop is left, so the registers are free for the line.
  if (any_of(planSweeps(Offered.S, true), [](const Sweep &Each) { return !Each.Kept.empty(); })) {
    Variant &Resident = Offered.All.emplace_back(Vector);
    Resident.Name = "resident";
    Resident.Applies = Vector.Applies && Teams.Parts * Teams.Steps == 1;
    emitWith(Resident, {One, Teams.Size, One, One}, /*HandsOn=*/true);
  }
  Vector.BlocksToFit = isLightStore(Offered) ? 4 : 0;
}

} // namespace axlec
