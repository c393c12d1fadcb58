// Lanes along the line: maps, folds over all axes, whose one line is the whole array, and folds
// along an axis that runs through memory.
//
// A block sweeps whole lines once for each phase, while they are in the cache. Few long lines are
// cut into parts. Each sweep is then a pass, and leaves the parts' totals in scratch memory. A
// stage with one phase of scans needs just one pass: a part folds itself, waits for its turn to
// learn what came before it, and then scans itself from the cache.
#include "Bins.h"
#include "Phases.h"
#include "Tiling.h"

#include "CodeGen/Cpu/X86/Routines.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

/// Terms that are folded one by one, where two levels of such runs keep rounding errors small.
constexpr int64_t Run = 16;

struct RowsPlan {
  Phases Work;
  Tiling Cut;
  Bins Private;
  bool IsChained;
  /// A block takes one part of a group of lines.
  HostInt Lines, Groups, Parts, TilesInPart;
  HostInt LastPass, UsesBins, BinsOffset;
  /// Dear values that a sweep leaves in the thread's memory for later ones, if the line fits there.
  std::vector<std::pair<NodeId, unsigned>> Kept{};
  HostInt KeptLength;
};

/// What goes from one vector of a tile to the next: a list for each scanned and each folded group.
struct Running {
  SmallVector<Values> Scanned, Folded;

  Values flattened() const {
    Values All;
    for (const Values &Each : concat<const Values>(Scanned, Folded))
      append_range(All, Each);
    return All;
  }
  Running refilled(ArrayRef<Value *> All) const {
    Running New = *this;
    for (Values &Each : concat<Values>(New.Scanned, New.Folded))
      Each = take(All, Each.size());
    return New;
  }
};

class RowsSkeleton {
public:
  RowsSkeleton(BlockCode &Code, const RowsPlan &Plan)
      : Code(Code), M(Code.M), S(Code.S), Plan(Plan), Groups(Plan.Work.Groups),
        Width(widthFor(Code, S.Phases > 0)),
        Along(S.Axis == AllAxes
                  ? alongMovableAxes(Code, Width)
                  : Course{S.Extents.size() - 1, unsigned(S.Axis), 1u << S.Axis, Width}),
        Part(Code.block()), Group(Code.peel(Part, Plan.Groups)), Parts(M.fromHost(Plan.Parts)),
        IsSplit(Groups.empty() ? M.truth(false) : Parts > 1), Line(Group), IsFirstOfBand(IsSplit) {}

  void emit() {
    const Int UsesBins = M.fromHost(Plan.UsesBins) != 0;
    const Int IsLastPass = Code.pass() == M.fromHost(Plan.LastPass);
    Value *Copies = M.offset(Code.scratch(), M.fromHost(Plan.BinsOffset));
    Plan.Private.redirect(Code, UsesBins & !IsLastPass,
                          M.offset(Copies, Part * M.fromHost(Plan.Private.Bytes)));
    M.when(UsesBins & IsLastPass, [&] { Plan.Private.flush(Code, Copies, Parts); });

    const Int Each = M.fromHost(Plan.Lines / Plan.Groups),
              More = M.fromHost(Plan.Lines % Plan.Groups);
    auto FirstOf = [&](Int Index) { return Index * Each + min(Index, More); };
    const Int First = S.Axis == AllAxes ? M.i64(0) : FirstOf(Group);
    M.forEach(First, S.Axis == AllAxes ? M.i64(1) : FirstOf(Group + 1), M.i64(1), [&](Int Index) {
      Line = Index;
      IsFirstOfBand = Index == First;
      sweepLine(UsesBins, IsLastPass);
    });
  }

private:
  Table totalsOf(const FoldGroup &G) {
    const Int Capacity = M.fromHost(Plan.Lines * Plan.Parts);
    return Code.table(G.Fold.Nodes, M.offset(Code.scratch(), Capacity * G.Offset), Capacity);
  }

  void sweepLine(Int UsesBins, Int IsLastPass) {
    Lanes OfLine(Code, Code.unravel(Line, S.Axis == AllAxes ? 0 : S.Extents.size() - 1));
    std::vector<Values> Before(Groups.size()); // of scans: the fold of the earlier parts
    for (auto [Index, Sweep] : enumerate(Plan.Work.Sweeps)) {
      const Int IsItsPass = Code.pass() == int64_t(Plan.IsChained ? 0 : Index);
      const Int Runs = select(IsSplit | UsesBins, IsItsPass, M.truth(Sweep.RunsOnWholeLines));
      Running Totals;
      for (size_t Each : Sweep.Scanned)
        Totals.Scanned.push_back(Before[Each]);
      for (size_t Each : Sweep.Folded)
        Totals.Folded.push_back(Groups[Each].Fold.blank(1));
      Totals = Totals.refilled(M.update(
          Runs, Totals.flattened(), [&] { return sweepPart(OfLine, Index, Totals).flattened(); }));
      if (Sweep.Folded.empty())
        continue;
      Totals.Scanned.clear();
      Totals = Totals.refilled(M.update(IsSplit, Totals.flattened(), [&] {
        Lanes Inside = OfLine;
        return (Plan.IsChained ? chain(Inside, Totals) : exchange(Inside, Index, Totals))
            .flattened();
      }));
      for (auto [Each, Total] : zip_equal(Sweep.Folded, Totals.Folded))
        if (Groups[Each].IsScan)
          Before[Each] = Total;
        else
          OfLine.bind(Groups[Each].Fold.Nodes, Total);
    }
    if (!Plan.Work.OfLines.empty())
      M.when(IsLastPass & (Part == 0), [&] { OfLine.commit(Plan.Work.OfLines); });
  }

  /// In its own pass a part leaves its totals. In later ones it folds those that it needs.
  Running exchange(Lanes &OfLine, size_t Index, Running Totals) {
    for (auto [Each, Total] : zip_equal(Plan.Work.Sweeps[Index].Folded, Totals.Folded)) {
      const FoldGroup &G = Groups[Each];
      const Table All = totalsOf(G);
      M.when(Code.pass() == int64_t(Index), [&] { All.store(Line * Parts + Part, Total); });
      const Int Count = select(Code.pass() > int64_t(Index), G.IsScan ? Part : Parts, M.i64(0));
      Total = M.loop(M.i64(0), Count, M.i64(Run), Total, [&](Int First, const Values &Sum) {
        const Values Some = M.loop(
            First, min(First + Run, Count), M.i64(1), Sum, [&](Int Other, const Values &Own) {
              return G.Fold.append(OfLine, Other > First, Own, All.load(Line * Parts + Other, 1),
                                   M.getTrue());
            });
        return G.Fold.append(OfLine, First > 0, Sum, Some, M.getTrue());
      });
    }
    return Totals;
  }

  /// Each part leaves the fold up to its end, where the last pass finds the line's.
  Running chain(Lanes &OfLine, Running Totals) {
    const Int IsFirstPass = Code.pass() == 0;
    auto Call = [&](StringRef Service) {
      M.when(IsFirstPass, [&] { callExternal(M, Service, M.getVoidTy(), {Code.block()}); });
    };
    Call(format::service::AwaitTurn);
    for (auto [G, Total] : zip_equal(Groups, Totals.Folded)) {
      const Table All = totalsOf(G);
      const Values Earlier =
          All.load(Line * Parts + select(IsFirstPass, max(Part - 1, 0), Parts - 1), 1);
      M.when(IsFirstPass, [&] {
        All.store(Line * Parts + Part,
                  G.Fold.append(OfLine, Part > 0, Earlier, Total, M.getTrue()));
      });
      Total = Earlier;
    }
    Call(format::service::EndTurn);
    return Totals;
  }

  /// Takes and gives scalars: for each scan the fold before a tile, and each folded group's total.
  Running sweepPart(const Lanes &OfLine, size_t Index, const Running &Initial) {
    const Phase &Sweep = Plan.Work.Sweeps[Index];
    const Int First = Part * M.fromHost(Plan.TilesInPart);
    const Int Last = First + M.fromHost(Plan.TilesInPart);
    return Initial.refilled(
        M.loop(First, min(Last, M.fromHost(Plan.Cut.Tiles)), M.i64(1), Initial.flattened(),
               [&](Int Tile, const Values &Carried) {
                 Lanes Row = OfLine;
                 Row.hoistForLine(Sweep.Users);
                 Running Sums = Initial.refilled(Carried);
                 const Running Own = sweepTile(Row, Index, Tile, Sums.Scanned);
                 for (auto [Each, Sum, New] : zip_equal(Sweep.Scanned, Sums.Scanned, Own.Scanned))
                   Sum = Groups[Each].Fold.append(Row, Tile > 0, Sum, New, M.getTrue());
                 for (auto [Each, Sum, New] : zip_equal(Sweep.Folded, Sums.Folded, Own.Folded))
                   Sum = Groups[Each].Fold.append(Row, Tile > First, Sum, New, M.getTrue());
                 return Sums.flattened();
               }));
  }

  /// Returns each group's fold of the tile.
  Running sweepTile(Lanes &Row, size_t Index, Int Tile, ArrayRef<Values> Before) {
    const Phase &Sweep = Plan.Work.Sweeps[Index];
    const Tiling::Tile Box = Plan.Cut.tileAt(Code, Row.Position, Tile);
    const Int Begin = Box.Corner.back();
    Plan.Cut.turnOperands(Code, Box);
    Running State;
    for (size_t Each : Sweep.Scanned)
      State.Scanned.push_back(Groups[Each].Fold.blank(Width));
    for (size_t Each : Sweep.Folded)
      State.Folded.push_back(Groups[Each].Fold.blank(Groups[Each].Fold.Commutes ? Width : 1));

    State = State.refilled(M.loop(M.i64(0), Box.Rows, M.i64(1), State.flattened(),
                                  [&](Int Down, const Values &Carried) {
                                    Lanes Start = Row;
                                    Start.Position = Box.Corner;
                                    if (Box.Corner.size() > 1)
                                      Start.Position.end()[-2] = Box.Corner.end()[-2] + Down;
                                    return sweepRow(Start, Index, Begin, Box.EndOfRow, Down == 0,
                                                    State.refilled(Carried), Tile > 0, Before)
                                        .flattened();
                                  }));

    for (auto [Each, Sum] : zip_equal(Sweep.Scanned, State.Scanned))
      Sum = Groups[Each].Fold.laneOf(M, Sum, M.i64(0));
    for (auto [Each, Sum] : zip_equal(Sweep.Folded, State.Folded))
      if (const Folds &Fold = Groups[Each].Fold; Fold.Commutes)
        Sum =
            Fold.acrossLanes(Row, Sum, Width, min(Box.EndOfRow - Begin, Width), /*InOrder=*/false);
    return State;
  }

  /// Folds that round several times in a step start afresh after each run of vectors.
  Running sweepRow(Lanes &Start, size_t Index, Int Begin, Int End, Int IsTopRow,
                   const Running &State, Int HasPrefix, ArrayRef<Values> Before) {
    const Phase &Sweep = Plan.Work.Sweeps[Index];
    const bool InRuns = any_of(Sweep.Folded, [&](size_t G) { return Groups[G].Fold.drifts(); });
    const Int Virgin = select(IsTopRow, Begin, M.i64(-1));
    auto Walk = [&](Int From, Int To, const Values &Carried) {
      return Lanes(Start).walk(
          Along, From, To, Sweep.Users, Carried, [&](Lanes &At, const Values &Now) {
            Running Next = State.refilled(Now);
            const Int Place = At.Position.back();
            takeKept(At, Index);
            for (auto [Each, Sum, Prefix] : zip_equal(Sweep.Scanned, Next.Scanned, Before))
              Sum = scan(At, Groups[Each].Fold, Place != Virgin, Sum, HasPrefix, Prefix);
            for (auto [Each, Sum] : zip_equal(Sweep.Folded, Next.Folded))
              Sum = fold(At, Groups[Each].Fold, Place != (InRuns ? From : Virgin), Sum);
            addToBands(At, Sweep.Bands);
            leaveKept(At, Index);
            At.commit(Sweep.Effects);
            return Next.flattened();
          });
    };
    if (!InRuns)
      return State.refilled(Walk(Begin, End, State.flattened()));
    const int64_t Step = Run * Width;
    return State.refilled(
        M.loop(Begin, End, M.i64(Step), State.flattened(), [&](Int From, const Values &Carried) {
          const Running Earlier = State.refilled(Carried);
          Running Next = State.refilled(Walk(From, min(From + Step, End), Carried));
          for (auto [Each, Old, New] : zip_equal(Sweep.Folded, Earlier.Folded, Next.Folded)) {
            const Folds &Fold = Groups[Each].Fold;
            Value *Held = Fold.Commutes && Width > 1 ? firstLanes(M, min(End - From, Width), Width)
                                                     : M.getTrue();
            New = blendAll(M, Held, Fold.append(Start, From != Virgin, Old, New, Held), Old);
          }
          return Next.flattened();
        }));
  }

  Values fold(Lanes &At, const Folds &Fold, Int HasSum, const Values &Sum) {
    if (Fold.Commutes)
      return blendAll(M, At.Mask, Fold.accumulate(At, HasSum, Sum), Sum);
    const Values Own =
        Fold.acrossLanes(At, At.subjects(Fold.Nodes), Width, At.Count, /*InOrder=*/true);
    return Fold.append(At, HasSum, Sum, Own, M.getTrue());
  }

  /// `Sum` is the fold of the tile so far in all lanes, and so is what it returns. The earlier
  /// tiles' comes last, which keeps small terms from drowning in it one by one.
  Values scan(Lanes &At, const Folds &Fold, Int HasSum, const Values &Sum, Int HasPrefix,
              const Values &Prefix) {
    const Values InTile = Fold.append(At, HasSum, Sum, Fold.scanLanes(At), At.Mask);
    const Values Earlier = Fold.widen(M, Prefix, Width);
    Values Results = Fold.append(At, HasPrefix, Earlier, InTile, At.Mask);
    if (any_of(Fold.Nodes, [&](NodeId Id) { return S.Nodes[Id].Exclusive; })) {
      Values Shifted = M.update(HasSum, Earlier,
                                [&] { return Fold.append(At, HasPrefix, Earlier, Sum, At.Mask); });
      SmallVector<int> Picks{0}; // only the first lane is sure to be in the mask
      append_range(Picks, seq<int>(Width, 2 * Width - 1));
      if (Width > 1)
        Shifted = shuffleAll(M, Shifted, Results, Picks);
      for (auto [Id, Result, Other] : zip_equal(Fold.Nodes, Results, Shifted))
        Result = S.Nodes[Id].Exclusive ? Other : Result;
    }
    At.bind(Fold.Nodes, Results);
    return Fold.widen(M, Fold.laneOf(M, InTile, At.Count - 1), Width);
  }

  /// A band is a group of lines, and its totals lie where the next stage wants them.
  void addToBands(Lanes &At, const NodeIds &Nodes) {
    if (Nodes.empty())
      return;
    const Values Terms = At.subjects(Nodes);
    Lanes InBand = At;
    InBand.Position.front() = Group;
    const Values Sums = M.update(!IsFirstOfBand, Terms, [&] {
      Lanes Inside = At;
      const Values Old(map_range(Nodes, [&](NodeId Id) { return InBand.load(Id); }));
      return Folds(S, Nodes).combine(Inside, Old, Terms, At.Mask);
    });
    for (auto [Id, Sum] : zip_equal(Nodes, Sums))
      InBand.store(Id, Sum);
  }

  Table keptTable(size_t Index) {
    uint64_t Offset = 0;
    for (auto [Id, Sweep] : ArrayRef(Plan.Kept).take_front(Index))
      Offset += M.GetInsertBlock()->getDataLayout().getTypeAllocSize(S.Nodes[Id].Type);
    const Int Capacity = M.fromHost(Plan.KeptLength);
    return Code.table(Plan.Kept[Index].first, M.offset(Code.ownMemory(), Capacity * Offset),
                      Capacity);
  }

  void leaveKept(Lanes &At, size_t Sweep) {
    for (auto [Index, Each] : enumerate(Plan.Kept))
      if (Each.second == Sweep) {
        Value *Wide = At.wide(Each.first);
        M.when(M.fromHost(Plan.KeptLength) > 0,
               [&] { keptTable(Index).store(At.Position.back(), {Wide}); });
      }
  }

  void takeKept(Lanes &At, size_t Sweep) {
    const NodeIds Inputs = inputsOf(S, Plan.Work.Sweeps[Sweep].Users);
    for (auto [Index, Each] : enumerate(Plan.Kept))
      if (Each.second < Sweep && is_contained(Inputs, Each.first))
        At.bind(Each.first, M.choose(
                                M.fromHost(Plan.KeptLength) > 0,
                                [&] { return keptTable(Index).load(At.Position.back(), Width); },
                                [&] { return Values{Lanes(At).wide(Each.first)}; }));
  }

  BlockCode &Code;
  KernelWriter &M;
  const Stage &S;
  const RowsPlan &Plan;
  const std::vector<FoldGroup> &Groups;
  const unsigned Width;
  const Course Along;
  Int Part;
  const Int Group, Parts, IsSplit;
  Int Line, IsFirstOfBand;
};

/// The calls that cost more than a trip through the cache, with the first sweep that has each.
std::vector<std::pair<NodeId, unsigned>> worthKeeping(const Stage &S, const Phases &Work) {
  constexpr unsigned LeastCost = 12;
  std::vector<std::pair<NodeId, unsigned>> Kept;
  if (S.Axis == AllAxes || !nodesOf(S, NodeKind::Scan).empty())
    return Kept;
  std::map<NodeId, unsigned> FirstSweeps;
  for (auto [Index, Sweep] : enumerate(Work.Sweeps))
    for (NodeId Id : inputsOf(S, Sweep.Users)) {
      const Node &N = S.Nodes[Id];
      const std::pair Entry(Id, FirstSweeps.try_emplace(Id, Index).first->second);
      if (Entry.second < Index && N.Kind == NodeKind::Call && N.Varies == Scope::Element &&
          isStorable(N.Type) && estimateCost(*N.Function) >= LeastCost &&
          !is_contained(Kept, Entry))
        Kept.push_back(Entry);
    }
  return Kept;
}

/// In a chain a part learns only what came before it, so no element may need a whole line's fold.
bool mayChain(const Stage &S, const Phases &Work) {
  const NodeIds &Effects = Work.Sweeps.back().Effects;
  auto TakesReduction = [&](NodeId Id) {
    return any_of(S.Nodes[Id].Operands,
                  [&](NodeId Operand) { return S.Nodes[Operand].Kind == NodeKind::Reduce; });
  };
  return S.Phases == 1 && !S.Bands && !nodesOf(S, NodeKind::Scan).empty() &&
         none_of(Effects, TakesReduction) && none_of(inputsOf(S, Effects), TakesReduction);
}

} // namespace

void offerRows(Offers &Offered) {
  constexpr int64_t EnoughLines = 16, MostParts = 256;
  const Stage &S = Offered.S;
  Variant &V = Offered.add("rows", IndexSpace(S, Offered.Host));
  const HostInt One = Offered.Host.number(1), Zero = One.like(0);
  const HostInt Lines = S.Axis == AllAxes ? One : V.Space.count();
  const HostInt Length = S.Axis == AllAxes ? V.Space.count() : V.Space.length();
  const Phases Work(Offered);
  RowsPlan Plan{Work,
                Tiling(Offered, V.Space),
                Bins(Offered, Length),
                mayChain(S, Work),
                Lines,
                One,
                One,
                One,
                Zero,
                Zero,
                Zero,
                {},
                Zero};

  const int64_t Block = Offered.BlockElements;
  Plan.Groups =
      max(S.Bands ? V.Space.size(*S.Bands) : ceilDiv(Lines, max(Block / max(Length, 1), 1)), 1);
  if (S.Axis == AllAxes)
    Plan.Groups = One;
  const HostInt Tiles = max(Plan.Cut.Tiles, 1);
  Plan.TilesInPart = max(Block / (Plan.Cut.Length * Plan.Cut.Height), 1);
  // Each part may fold all the others' totals.
  if (S.Phases > 0 && !Plan.IsChained)
    Plan.TilesInPart = max(Plan.TilesInPart, ceilDiv(Tiles, MostParts));
  if (S.Phases > 0)
    Plan.TilesInPart = select(Plan.Groups >= EnoughLines && Tiles <= Offered.sized(256, 4), Tiles,
                              Plan.TilesInPart);
  const HostInt MayUseBins = Plan.Private.MostCopies > 1;
  Plan.TilesInPart = select(
      MayUseBins, max(Plan.TilesInPart, ceilDiv(Tiles, Plan.Private.MostCopies)), Plan.TilesInPart);
  Plan.Parts = ceilDiv(Tiles, Plan.TilesInPart);
  Plan.UsesBins = MayUseBins && Plan.Parts > 1;

  const HostInt IsSplit = Plan.Parts > 1 && S.Phases > 0;
  const HostInt Finishes = Plan.UsesBins || (IsSplit && !Plan.Work.OfLines.empty());
  V.Passes = select(IsSplit && !Plan.IsChained, int64_t(Plan.Work.Sweeps.size()), 1) + Finishes;
  Plan.LastPass = V.Passes - 1;
  V.Blocks = select(Lines > 0 && (Length > 0 || S.HasEpilogue), Plan.Groups * Plan.Parts, 0);
  V.IdleInLastPass = select(Finishes, V.Blocks - Plan.Groups, 0);
  V.Turn = select(Plan.UsesBins, Plan.IsChained, max(V.Turn, IsSplit && Plan.IsChained));
  Plan.BinsOffset = roundUp(select(IsSplit, Lines * Plan.Parts * Plan.Work.Bytes, 0), MostLanes);
  V.ScratchBytes = Plan.BinsOffset + select(Plan.UsesBins, Plan.Parts * Plan.Private.Bytes, 0);

  V.ThreadBytes = Plan.Cut.ThreadBytes;
  if (Plan.Kept = worthKeeping(S, Plan.Work); !Plan.Kept.empty()) {
    constexpr int64_t MostKeptBytes = 512 << 10;
    const int64_t Bytes = Offered.bytesOf(NodeIds(make_first_range(Plan.Kept)));
    Plan.KeptLength =
        select(!IsSplit && Length * Bytes <= MostKeptBytes, roundUp(Length, MostLanes), 0);
    V.ThreadBytes = Plan.KeptLength * Bytes;
  }
  V.Emit = [Plan](BlockCode &Code) { RowsSkeleton(Code, Plan).emit(); };
}

} // namespace axlec::cpu
