// Reductions and scans along one axis, and the maps between them, for any shape.
//
// A team of threads sweeps each line once for every phase: softmax takes its maximum, then its sum,
// then stores. A line that fits in the team's registers is loaded only once. When there are too few
// lines to fill a GPU, the host cuts them into parts; each sweep is then a launch of its own,
// which leaves the parts' totals in scratch memory for the later ones.
//
// A stage that also reduces columns gives each team a band of lines, of which it takes one step
// each. A thread thus stays in its columns, and keeps their totals.
#include "Teams.h"
#include "Team.h"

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

class TeamsSkeleton {
public:
  TeamsSkeleton(StageCode &Code, const Variant &Shape, const TeamGeometry &Teams, bool HandsOn)
      : Code(Code), M(Code.M), S(Code.S), Width(Shape.Width), Rows(Shape.Items / Width),
        Effects(effectsOf(S, true)), Sweeps(planSweeps(S, HandsOn)),
        Members(M, Teams.Spacing, Teams.Size, Rows * largestFoldGroup(S)), Lines(Code.count()),
        Parts(M.fromHost(Teams.Parts).narrow()), Pass(M.word(format::PassWord).narrow()),
        IsSplit(Parts > 1), Steps(M.fromHost(Teams.Steps).narrow()), Part(M.i32(0)), Line(Lines),
        Start(Lines), Length(Lines), PartLength(Steps * Members.size() * Shape.Items),
        Finishes(IsSplit) {
    // Neighbouring blocks take neighbouring lines, which matters when those are columns.
    const Values Where = M.update(IsSplit, {M.block(), Part}, [&] {
      const Int Each = M.word(format::BlocksWord).narrow() / Parts, Block = M.block().narrow();
      return Values{(Block % Each).wide(), Block / Each};
    });
    Part = M.wrap(Where[1]);
    Line = M.wrap(Where[0]) * Members.linesInBlock() + Members.lineInBlock();
    Start = Part.wide() * PartLength;
    Finishes = Part == 0;
  }

  void emit() { S.Bands ? sweepBand() : sweepLine(); }

private:
  void enterLine() {
    Length = select(Line < Lines, min(Code.length() - Start, PartLength), M.i64(0)).narrow();
    Shared = {nullptr, Code.unravel(Line, S.Extents.size() - 1)};
  }

  void sweepBand() {
    constexpr unsigned MostPartsOfThread = 32;
    const NodeIds Nodes = nodesOf(S, NodeKind::Bands);
    IRBuilder<> Entry(&*M.GetInsertBlock()->getParent()->front().begin());
    for (Value *Zero : blanks(Nodes, Rows * Width))
      Entry.CreateStore(Zero, ColumnTotals.emplace_back(Entry.CreateAlloca(Zero->getType())));

    // A last pass that only finishes the lines spreads them over all threads, or else all parts.
    const Int OnlyEnds =
        Sweeps.back().RunsOnWholeLines ? M.truth(false) : IsSplit & (Pass == S.Phases);
    const Int ByThread = S.Phases == 1 ? OnlyEnds & (Parts <= MostPartsOfThread) : M.truth(false);
    M.when(ByThread, [&] { finishLinesByThread(); });
    M.when(!ByThread, [&] {
      const Int Bands = M.fromHost(Code.Space.size(*S.Bands)), Band = Line;
      Finishes = Finishes | OnlyEnds;
      M.forEach(select(OnlyEnds, Part, M.i32(0)).wide() * Bands, Lines,
                select(OnlyEnds, Parts, M.i32(1)) * Bands, [&](Int First) {
                  Line = select(Band < Bands, First + Band, Lines);
                  HasColumnTotals = First > 0;
                  M.when((!OnlyEnds) & (Line + Bands < Lines), [&] { prefetchLine(Line + Bands); });
                  sweepLine();
                });
      Line = select((Band < Bands) & isPass(sweepOfBands(S)), Band, Lines);
      enterLine();
      for (auto [Row, It] : enumerate(itemsAt(M.i32(0), Shared)))
        whereItExists(It, {}, [&](Frames &Elements) {
          for (auto [Index, Id] : enumerate(Nodes))
            Code.store(Id, Elements, Values(map_range(seq(Width), [&](unsigned Lane) {
                         return loadColumnTotal(Index, Row, Lane);
                       })));
          return Values{};
        });
    });
  }

  /// A team has one line in flight at a time, so it asks the cache for its next.
  void prefetchLine(Int Next) {
    for (unsigned Row : seq(Rows)) {
      const Int Place = Start + (Members.size() * Row + Members.place()) * Width;
      M.when(Place < Code.length(), [&] {
        for (auto [Id, N] : enumerate(S.Nodes))
          if (N.Kind == NodeKind::Load && Code.operandOf(Id).IsVector && !isSameForAllLines(S, N))
            M.prefetch(Code.addressOf(Id, {nullptr, {Next, Place}}));
      });
    }
  }

  AllocaInst *columnTotal(size_t Node, size_t Row, size_t Lane) const {
    return ColumnTotals[(Node * Rows + Row) * Width + Lane];
  }
  Value *loadColumnTotal(size_t Node, size_t Row, size_t Lane) {
    return M.CreateLoad(columnTotal(Node, Row, Lane)->getAllocatedType(),
                        columnTotal(Node, Row, Lane));
  }

  void addToColumns(ArrayRef<Item> Items) {
    Folds Fold(Code, nodesOf(S, NodeKind::Bands), Shared);
    for (auto [Row, It] : enumerate(Items))
      whereItExists(It, {}, [&](Frames &Elements) {
        Code.evaluateTogether(Fold.Nodes, Elements);
        Values Old, Own;
        for (auto [Lane, F] : enumerate(Elements)) {
          append_range(Own, Fold.overFrames(F));
          for (size_t Index : seq(Fold.Nodes.size()))
            Old.push_back(loadColumnTotal(Index, Row, Lane));
        }
        for (auto [At, Total] :
             enumerate(M.update(*HasColumnTotals, Own, [&] { return Fold.combineSets(Old, Own); })))
          M.CreateStore(Total, columnTotal(At % Fold.Nodes.size(), Row, At / Fold.Nodes.size()));
        return Values{};
      });
  }

  void finishLinesByThread() {
    M.forEach(M.block() * M.Threads + M.thread(), Lines, M.word(format::BlocksWord) * M.Threads,
              [&](Int Own) {
                Frame OfLine{nullptr, {Own}};
                if (const NodeIds Nodes = nodesOf(S, NodeKind::Reduce); !Nodes.empty()) {
                  Folds Fold(Code, Nodes, OfLine);
                  auto Load = [&](Int Index) {
                    return Fold.load(M.pointerWord(format::ScratchWord), Lines * Index + Own);
                  };
                  Fold.bind(Fold.overLoaded(M.i32(0), Parts, 1, Fold.isSmall() ? 8 : 1, Load),
                            OfLine);
                }
                Code.commit(effectsOf(S, false), OfLine);
              });
  }

  Int isPass(unsigned Phase) { return select(IsSplit, Pass == Phase, M.truth(true)); }

  void sweepLine() {
    enterLine();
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
    const Int IsLastPass = isPass(Phases);
    if (Sweeps.back().RunsOnWholeLines)
      sweep(Phases, {}, IsLastPass);
    M.when(IsLastPass & (Line < Lines) & Finishes & (Members.place() == 0),
           [&] { Code.commit(effectsOf(S, false), Shared); });
  }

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
    Code.evaluateTogether(Nodes, Elements);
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
    for (Item &It : Items) {
      Frames Loaded = Code.fetch(Loads, It.Elements.front(), Width, exists(It));
      define(Loads, valuesOf(Loads, Loaded), It);
    }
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
      Totals.push_back({whereItExists(It, Fold.blank(),
                                      [&](Frames &F) {
                                        Code.evaluateTogether(Fold.Nodes, F);
                                        return Fold.overFrames(F);
                                      }),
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

  std::vector<Item> itemsAt(Int Step, const Frame &OfLine) {
    std::vector<Item> Items;
    for (unsigned Row = 0; Row < Rows; ++Row) {
      const Int First = (Step * Rows + Row) * Members.size();
      Frame Front{&OfLine, OfLine.Position};
      Front.Position.push_back(Start + (First + Members.place()) * Width);
      Items.push_back({ElementCode::vectorAt(Front, Width),
                       min(max(Length / Width - First, 0), Members.size())});
    }
    return Items;
  }

  /// A step's items, with the values that the sweep is given: those at hand if the line is
  /// resident, else computed again.
  std::vector<Item> beginStep(Int Step, const Frame &OfLine, const Sweep &Plan,
                              const Values &AtHand) {
    std::vector<Item> Items = itemsAt(Step, OfLine);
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
        State.Kept =
            compute(Plan.Kept, Subjects, Plan.Given, Items, IsLast && Scanned.empty() && !S.Bands);
        for (auto [G, Running] : zip_equal(Scanned, State.Running))
          Running = scanItems(G->Fold, Items, (Step | Part) > 0, Running);
        for (auto [G, Total] : zip_equal(Folded, State.Totals))
          Total = foldItems(*G, Items, Step > 0, Total);
        if (S.Bands && Phase == sweepOfBands(S))
          addToColumns(Items);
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
  const Int PartLength;
  Int Finishes; // whether this part stores the line's results
  Frame Shared;
  std::vector<FoldGroup> Groups;
  std::vector<AllocaInst *> ColumnTotals;
  std::optional<Int> HasColumnTotals;
  Values Resident; // what the last sweep kept, if it took one step
};

} // namespace

void emitTeams(StageCode &Code, const Variant &Shape, const TeamGeometry &Teams, bool HandsOn) {
  TeamsSkeleton(Code, Shape, Teams, HandsOn).emit();
}

} // namespace axlec
