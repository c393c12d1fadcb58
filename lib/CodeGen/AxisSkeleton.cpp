// Reductions and scans along one axis, and the maps between them, for any shape.
//
// A team of threads sweeps each line once for every phase: softmax takes its maximum, then its sum,
// then stores. A line that fits in the team's registers is loaded only once. When there are too few
// lines to fill a GPU, the chooser cuts them into parts; each sweep is then a launch of its own,
// which leaves the parts' totals in scratch memory for the later ones.
#include "Skeletons.h"
#include "Team.h"
#include "axle/Format/Geometry.h"

using namespace llvm;

namespace axlec {

std::vector<NodeIds> foldGroups(const Stage &S) {
  std::vector<NodeIds> Groups;
  for (unsigned Depth = 1; Depth <= S.Layout.Phases; ++Depth)
    for (NodeKind Kind : {NodeKind::Reduce, NodeKind::Scan})
      if (NodeIds Found =
              selectNodes(S, [&](const Node &N) { return N.Kind == Kind && N.Depth == Depth; });
          !Found.empty())
        Groups.push_back(Found);
  return Groups;
}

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

class AxisSkeleton {
public:
  explicit AxisSkeleton(const KernelRequest &Request)
      : Code(Request.Code), M(Code.M), S(Code.S), Width(Request.Shape.VectorWidth),
        Rows(Request.Shape.Items / Width), Effects(effectsOf(S, true)),
        Members(M, Code.Dense, Rows * largestGroup()), Lines(M.word(format::CountWord)),
        Parts(M.word(format::PartsWord).narrow()), Pass(M.word(format::PassWord).narrow()),
        IsSplit(Parts > 1), Steps(M.word(format::TilesWord).narrow()), Part(M.i32(0)), Line(Lines),
        Start(Lines), Length(Lines) {
    // Neighbouring blocks take neighbouring lines, which matters when those are columns.
    const Values Where = M.update(IsSplit, {M.block(), Part}, [&] {
      const Int Each = M.word(format::BlocksWord).narrow() / Parts, Block = M.block().narrow();
      return Values{(Block % Each).wide(), Block / Each};
    });
    Part = M.wrap(Where[1]);
    Line = M.wrap(Where[0]) * (M.i32(M.Threads) >> M.word(format::TeamBitsWord).narrow()) +
           Members.lineInBlock();
    const Int PartLength = Steps * Members.size() * Request.Shape.Items;
    Start = Part.wide() * PartLength;
    Length = select(Line < Lines, min(M.word(format::LengthWord) - Start, PartLength), M.i64(0))
                 .narrow();
    Shared.Position = Code.unravel(Line, S.Layout.Extents.size() - 1);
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
    findResidentLoads();

    const unsigned Phases = S.Layout.Phases;
    for (unsigned Phase = 0; Phase < Phases; ++Phase)
      foldPhase(Phase);
    const Int IsLastPass = (!IsSplit) | (Pass == Phases);
    if (!Effects.empty())
      sweep(Phases, {}, IsLastPass);
    M.when(IsLastPass & (Line < Lines) & ((Part | Members.place()) == 0),
           [&] { Code.commit(effectsOf(S, false), Shared); });
  }

private:
  unsigned largestGroup() const {
    unsigned Bytes = 0;
    for (const NodeIds &Nodes : foldGroups(S))
      Bytes = std::max(Bytes, accumulatorBytes(S, Nodes));
    return Bytes;
  }

  /// A sweep runs the scans of earlier phases again, and folds its own phase or else stores.
  NodeIds inputsOfSweep(unsigned Phase) const {
    NodeIds Consumers = Phase == S.Layout.Phases ? Effects : NodeIds{};
    for (const FoldGroup &G : Groups)
      if (G.Depth == Phase + 1 || (G.IsScan && G.Depth <= Phase))
        append_range(Consumers, G.Fold.Nodes);
    return inputsOf(S, Consumers);
  }

  bool isElementLoad(NodeId Id) const {
    return S.Nodes[Id].Kind == NodeKind::Load && S.Nodes[Id].Varies == Scope::Element;
  }

  /// Whether the sweep runs even when lines are whole. A scan needs totals only of parts.
  bool isAlwaysSwept(unsigned Phase) const {
    return Phase == S.Layout.Phases ? !Effects.empty() : any_of(Groups, [&](const FoldGroup &G) {
      return !G.IsScan && G.Depth == Phase + 1;
    });
  }

  void findResidentLoads() {
    std::map<NodeId, unsigned> Sweeps;
    for (unsigned Phase = 0; Phase <= S.Layout.Phases; ++Phase)
      for (NodeId Id : inputsOfSweep(Phase))
        Sweeps[Id] += isElementLoad(Id) && isAlwaysSwept(Phase);
    for (auto [Id, Count] : Sweeps)
      if (Count > 1)
        ResidentLoads.push_back(Id);
    for (unsigned Row = 0; Row < Rows; ++Row)
      append_range(Resident, blanks(ResidentLoads, Width));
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

  /// Loads into `It` if `Wanted` holds, and else gives it the `Old` values. Returns what it now
  /// has.
  Values load(Item &It, ArrayRef<NodeId> Loads, Int Wanted, const Values &Old) {
    const Values Loaded = M.update(Wanted & exists(It), Old, [&] {
      const Frames Fresh = Code.fetch(Loads, It.Elements.front(), Width);
      Values All;
      for (NodeId Id : Loads)
        for (const Frame &F : Fresh)
          All.push_back(F.Known.at(Id));
      return All;
    });
    for (auto [Index, Value] : enumerate(Loaded))
      It.Elements[Index % Width].Known[Loads[Index / Width]] = Value;
    return Loaded;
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
        Values All;
        for (NodeId Id : Fold.Nodes)
          for (const Frame &F : Elements)
            All.push_back(F.Known.at(Id));
        return All;
      });
      for (auto [Index, Value] : enumerate(Results))
        It.Elements[Index % Width].Known[Fold.Nodes[Index / Width]] = Value;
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

  /// Takes a step's items, with all loads under way. `Kept` are the resident ones, row by row.
  std::vector<Item> fetchStep(Int Step, const Frame &OfLine, ArrayRef<NodeId> Loads, Int Reloads,
                              Values &Kept) {
    std::vector<Item> Items;
    const size_t PerRow = Kept.size() / Rows;
    for (unsigned Row = 0; Row < Rows; ++Row) {
      const Int First = (Step * Rows + Row) * Members.size();
      Item &It = Items.emplace_back(Item{Frames(Width, Frame{&OfLine, OfLine.Position}),
                                         min(max(Length / Width - First, 0), Members.size())});
      for (auto [Lane, F] : enumerate(It.Elements))
        F.Position.push_back(Start + (First + Members.place()) * Width + Lane);
      const Values Old(ArrayRef(Kept).slice(Row * PerRow, PerRow));
      copy(load(It, ResidentLoads, Reloads, Old), Kept.begin() + Row * PerRow);
      load(It, Loads, M.truth(true), blanks(Loads, Width));
    }
    return Items;
  }

  /// If `Runs` holds, goes through the thread's part once, and returns each of `Folded`'s totals.
  std::vector<Values> sweep(unsigned Phase, ArrayRef<FoldGroup *> Folded, Int Runs) {
    const NodeIds Inputs = inputsOfSweep(Phase);
    const NodeIds Loads(make_filter_range(
        Inputs, [&](NodeId Id) { return isElementLoad(Id) && !is_contained(ResidentLoads, Id); }));
    SmallVector<FoldGroup *> Scanned;
    Values State = Resident;
    for (FoldGroup &G : Groups)
      if (G.IsScan && G.Depth <= Phase) {
        Scanned.push_back(&G);
        append_range(State, G.BeforePart);
      }
    for (FoldGroup *G : Folded)
      append_range(State, G->Fold.blank());

    const Int Reloads = HasSwept ? IsSplit | (Steps > 1) : M.truth(true);
    HasSwept |= isAlwaysSwept(Phase);
    State = M.update(Runs, State, [&] {
      const Frame OfLine = lineValues(Inputs);
      return M.loop(M.i32(0), Steps, M.i32(1), State, [&](Int Step, const Values &Carried) {
        ArrayRef<Value *> Rest = Carried;
        Values Next = take(Rest, Resident.size());
        std::vector<Item> Items = fetchStep(Step, OfLine, Loads, Reloads, Next);
        for (FoldGroup *G : Scanned)
          append_range(
              Next, scanItems(G->Fold, Items, (Step | Part) > 0, take(Rest, G->Fold.Nodes.size())));
        for (FoldGroup *G : Folded)
          append_range(Next, foldItems(*G, Items, Step > 0, take(Rest, G->Fold.Nodes.size())));
        for (const Item &It : Phase == S.Layout.Phases ? ArrayRef(Items) : ArrayRef<Item>())
          whereItExists(It, {}, [&](Frames &Elements) {
            Code.commit(Effects, Elements);
            return Values{};
          });
        return Next;
      });
    });

    ArrayRef<Value *> Rest = State;
    Resident = take(Rest, Resident.size());
    for (FoldGroup *G : Scanned)
      take(Rest, G->Fold.Nodes.size());
    std::vector<Values> Totals;
    for (FoldGroup *G : Folded)
      Totals.push_back(take(Rest, G->Fold.Nodes.size()));
    return Totals;
  }

  static Values take(ArrayRef<Value *> &From, size_t Count) {
    return Values(std::exchange(From, From.drop_front(Count)).take_front(Count));
  }

  void foldPhase(unsigned Phase) {
    SmallVector<FoldGroup *> Folded;
    for (FoldGroup &G : Groups)
      if (G.Depth == Phase + 1)
        Folded.push_back(&G);
    const Int Runs = select(IsSplit, Pass == Phase, M.truth(isAlwaysSwept(Phase)));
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

    const Int IsNeeded =
        (Pass > Phase) & (Effects.empty() ? (Pass < S.Layout.Phases) | (Part == 0) : M.truth(true));
    const Int Count = select(IsNeeded, G.IsScan ? Part : Parts, M.i32(0));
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
  Team Members;
  const Int Lines, Parts, Pass, IsSplit, Steps;
  Int Part, Line, Start, Length; // this thread's part of its line; empty past the last line
  Frame Shared;
  std::vector<FoldGroup> Groups;
  NodeIds ResidentLoads; // those that several sweeps need
  Values Resident;
  bool HasSwept = false;
};

} // namespace

void emitAxis(const KernelRequest &Request) { AxisSkeleton(Request).emit(); }

} // namespace axlec
