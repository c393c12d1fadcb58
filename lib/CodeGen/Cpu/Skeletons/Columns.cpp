// Lanes across the lines: folds down columns or along short rows, and sweeps.
//
// A block takes strips of neighbouring lines, whose running values lie in the thread's memory. It
// goes down a strip a few rows at a time, so that it reads memory in long runs. Few long strips are
// cut into parts. Each sweep is then a pass, and leaves the parts' totals in scratch memory.
#include "Phases.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

struct ColumnsPlan {
  Phases Work;
  NodeIds States; // of the stage's sweeps
  bool IsScalar;
  HostInt IsTurned, Others; // whether the strips of all other axes take turns, and how many do
  HostInt StripLength, Capacity, StripsInRow, Strips, StripsInBlock, Groups;
  HostInt PartLength, Parts, LastPass;
};

class ColumnsSkeleton {
public:
  ColumnsSkeleton(BlockCode &Code, const ColumnsPlan &Plan)
      : Code(Code), M(Code.M), S(Code.S), Plan(Plan), Groups(Plan.Work.Groups),
        Width(Plan.IsScalar ? 1 : widthFor(Code, false)), Part(Code.block()),
        Group(Code.peel(Part, Plan.Groups)), Parts(M.fromHost(Plan.Parts)), IsSplit(Parts > 1),
        Capacity(M.fromHost(Plan.Capacity)), Strip(Group), Begin(Group), End(Group),
        Corner(Code, {}) {}

  void emit() {
    const Int First = Group * M.fromHost(Plan.StripsInBlock);
    const Int Last = First + M.fromHost(Plan.StripsInBlock);
    M.forEach(First, min(Last, M.fromHost(Plan.Strips)), M.i64(1), [&](Int Index) {
      enterStrip(Index);
      for (auto [Number, Sweep] : enumerate(Plan.Work.Sweeps)) {
        M.when(select(IsSplit, Code.pass() == int64_t(Number), M.truth(Sweep.RunsOnWholeLines)),
               [&] { sweep(Sweep, Number); });
        M.when(IsSplit & (Code.pass() > int64_t(Number)), [&] {
          for (size_t Each : Sweep.Folded)
            gatherParts(Groups[Each], Number);
        });
      }
      if (!Plan.Work.OfLines.empty())
        M.when(Code.pass() == M.fromHost(Plan.LastPass), [&] {
          acrossStrip(Plan.Work.OfLines, S.Phases,
                      [&](Lanes &At, Int) { At.commit(Plan.Work.OfLines); });
        });
    });
  }

private:
  void enterStrip(Int Index) {
    Strip = Index;
    const Int Early = Code.peel(Index, select(Plan.IsTurned, Plan.Others, 1));
    Begin = Code.peel(Index, Plan.StripsInRow) * M.fromHost(Plan.StripLength);
    End = Begin + M.fromHost(Plan.StripLength);
    End = min(End, M.fromHost(Code.Space.neighbours()));
    if (S.Extents.size() == 1)
      return;
    Corner.Position = Code.unravel(Early + Index, S.Extents.size() - 2);
    Corner.Position.push_back(Begin);
  }

  Table own(const FoldGroup &G) {
    return Code.table(G.Fold.Nodes, M.offset(Code.ownMemory(), Capacity * G.Offset), Capacity);
  }
  Value *memoryOfPart(Int Which) {
    return M.offset(Code.scratch(), (Strip * Parts + Which) * Capacity * Plan.Work.Bytes);
  }
  Table ofPart(const FoldGroup &G, Value *Memory) {
    return Code.table(G.Fold.Nodes, M.offset(Memory, Capacity * G.Offset), Capacity);
  }

  /// The lanes know the reductions of so many phases. The visitor also gets their place in the
  /// strip.
  void acrossStrip(ArrayRef<NodeId> Users, unsigned Phases,
                   function_ref<void(Lanes &, Int)> Visit) {
    auto Enter = [&](Lanes &At, Int Place) {
      for (const FoldGroup &G : Groups)
        if (!G.IsScan && G.Depth <= Phases)
          At.bind(G.Fold.Nodes, M.update(Code.length() > 0, G.Fold.blank(Width),
                                         [&] { return own(G).load(Place, Width); }));
      Visit(At, Place);
    };
    if (Lanes Only = Corner; S.Extents.size() == 1)
      return Enter(Only, M.i64(0));
    Corner.walk(alongMovableAxes(Code, Width), Begin, End, Users, {},
                [&](Lanes &At, const Values &) {
                  Enter(At, At.Position.back() - Begin);
                  return Values{};
                });
  }

  /// The totals of a line's parts, or for a scan of those before this one.
  void gatherParts(const FoldGroup &G, unsigned Phases) {
    const bool HasCaptures =
        any_of(G.Fold.Nodes, [&](NodeId Id) { return S.Nodes[Id].Operands.size() > 1; });
    acrossStrip(HasCaptures ? G.Fold.Nodes : NodeIds{}, HasCaptures ? Phases : 0,
                [&](Lanes &At, Int Place) {
                  own(G).store(Place,
                               M.loop(M.i64(0), G.IsScan ? Part : Parts, M.i64(1),
                                      G.Fold.blank(Width), [&](Int Other, const Values &Sum) {
                                        const Values Next =
                                            ofPart(G, memoryOfPart(Other)).load(Place, Width);
                                        return G.Fold.append(At, Other > 0, Sum, Next, At.Mask);
                                      }));
                });
  }

  void sweep(const Phase &Sweep, unsigned Phases) {
    // So many streams of loads still suit the prefetcher.
    constexpr int64_t RowsAtOnce = 16;
    const Int First = Part * M.fromHost(Plan.PartLength);
    const Int Whole = First + M.fromHost(Plan.PartLength), Last = min(Whole, Code.length());
    Value *Totals = M.CreateSelect(IsSplit, memoryOfPart(Part), Code.ownMemory());
    NodeIds Users = Sweep.Users;
    append_range(Users, Plan.States);
    const Table States = Code.table(Plan.States, Code.ownMemory(), Capacity);

    M.forEach(First, Last, M.i64(RowsAtOnce), [&](Int Top) {
      acrossStrip(Users, Phases, [&](Lanes &OfLines, Int Place) {
        OfLines.hoistForLine(Users);
        Values Carried = States.load(Place, Width);
        for (size_t Each : Sweep.Scanned)
          append_range(Carried, own(Groups[Each]).load(Place, Width));
        for (size_t Each : Sweep.Folded)
          append_range(Carried, Groups[Each].Fold.blank(Width));
        Carried = M.loop(Top, min(Top + RowsAtOnce, Last), M.i64(1), Carried,
                         [&](Int Row, const Values &Now) {
                           Lanes At = OfLines;
                           At.Position.push_back(Row);
                           return takeRow(At, Sweep, Row > Top, Now);
                         });

        ArrayRef<Value *> Rest = Carried;
        States.store(Place, take(Rest, Plan.States.size()));
        for (size_t Each : Sweep.Scanned)
          own(Groups[Each]).store(Place, take(Rest, Groups[Each].Fold.Nodes.size()));
        for (size_t Each : Sweep.Folded) {
          const Folds &Fold = Groups[Each].Fold;
          const Table Sums = ofPart(Groups[Each], Totals);
          Sums.store(Place, Fold.append(OfLines, Top > First, Sums.load(Place, Width),
                                        take(Rest, Fold.Nodes.size()), OfLines.Mask));
        }
      });
    });
  }

  Values takeRow(Lanes &At, const Phase &Sweep, Int HasSums, ArrayRef<Value *> Rest) {
    const Int HasRowAbove = At.Position.back() > 0;
    Values Next;
    for (NodeId Id : Plan.States) {
      const Node &N = S.Nodes[Id];
      Values Arguments =
          M.update(!HasRowAbove, take(Rest, 1), [&] { return Lanes(At).subjects(Id); });
      for (NodeId Operand : drop_begin(N.Operands))
        Arguments.push_back(At.evaluate(Operand));
      At.bind(Id, {Next.emplace_back(At.call(N, Arguments, At.Mask))});
    }
    for (size_t Each : Sweep.Scanned) {
      const Folds &Fold = Groups[Each].Fold;
      const Values Old = take(Rest, Fold.Nodes.size());
      const Values New = Fold.append(At, HasRowAbove, Old, At.subjects(Fold.Nodes), At.Mask);
      for (auto [Id, Without, With] : zip_equal(Fold.Nodes, Old, New))
        At.bind(Id, {S.Nodes[Id].Exclusive ? Without : With});
      append_range(Next, New);
    }
    for (size_t Each : Sweep.Folded) {
      const Folds &Fold = Groups[Each].Fold;
      append_range(Next, Fold.accumulate(At, HasSums, take(Rest, Fold.Nodes.size())));
    }
    At.commit(Sweep.Effects);
    return Next;
  }

  BlockCode &Code;
  KernelWriter &M;
  const Stage &S;
  const ColumnsPlan &Plan;
  const std::vector<FoldGroup> &Groups;
  const unsigned Width;
  Int Part;
  const Int Group, Parts, IsSplit, Capacity;
  Int Strip, Begin, End;
  Lanes Corner;
};

Variant &offerWithWidth(Offers &Offered, StringRef Name, bool IsScalar) {
  constexpr int64_t EnoughStrips = 16, LeastStrip = 256;
  const Stage &S = Offered.S;
  Variant &V = Offered.add(Name, IndexSpace(S, Offered.Host));
  const HostInt One = Offered.Host.number(1), Lines = V.Space.count(), Length = V.Space.length();
  ColumnsPlan Plan{Phases(Offered),
                   nodesOf(S, NodeKind::Sweep),
                   IsScalar,
                   One.like(0),
                   One,
                   One,
                   One,
                   One,
                   One,
                   One,
                   One,
                   One,
                   One,
                   One};
  if (!IsScalar)
    Plan.IsTurned = bringLongAxisLast(V.Space, S.Extents.size() - 1);
  const int64_t Bytes = Plan.Work.Bytes + Offered.bytesOf(Plan.States);
  const HostInt Neighbours = max(V.Space.neighbours(), 1);
  Plan.Others = Lines / Neighbours;

  // A fold of parts reads only their totals again, but a scan reads all.
  const bool Scans = !nodesOf(S, NodeKind::Scan).empty() || !Plan.States.empty();
  const int64_t Longest = Offered.sized(
      std::clamp<int64_t>(bit_floor(uint64_t((16 << 10) / Bytes)), MostLanes, 2048), MostLanes);
  const HostInt Shared =
      max(roundUp(Lines / EnoughStrips, MostLanes), Plan.States.empty() ? LeastStrip : MostLanes);
  Plan.StripLength =
      IsScalar ? One
               : min(Neighbours, select(Scans || Length <= 1024, min(Shared, Longest), Longest));
  Plan.Capacity = IsScalar ? One : roundUp(Plan.StripLength, MostLanes);
  Plan.StripsInRow = ceilDiv(Neighbours, Plan.StripLength);
  Plan.Strips = Plan.Others * Plan.StripsInRow;

  // Each part may fold all the others' totals, so there are fewer than the root of the length.
  const HostInt Least =
      select(Plan.Strips >= EnoughStrips, Offered.sized(4096, 64),
             max(Offered.BlockElements / Plan.StripLength, Offered.sized(128, 32)));
  Plan.PartLength = max(Least, 4 << (bitWidth(Length) >> 1));
  if (Scans)
    Plan.PartLength =
        select(Plan.Strips >= 4 || !Plan.States.empty(), max(Length, 1), Plan.PartLength);
  Plan.Parts = Plan.States.empty() ? max(ceilDiv(Length, Plan.PartLength), 1) : One;
  Plan.StripsInBlock =
      max(Offered.BlockElements / (Plan.StripLength * max(min(Length, Plan.PartLength), 1)), 1);
  Plan.Groups = ceilDiv(Plan.Strips, Plan.StripsInBlock);

  const HostInt IsSplit = Plan.Parts > 1, Finishes = IsSplit && !Plan.Work.OfLines.empty();
  V.Passes = select(IsSplit, int64_t(Plan.Work.Sweeps.size()), 1) + Finishes;
  Plan.LastPass = V.Passes - 1;
  V.Blocks = select(Lines > 0 && (Length > 0 || S.HasEpilogue), Plan.Groups * Plan.Parts, 0);
  V.IdleInLastPass = select(Finishes, V.Blocks - Plan.Groups, 0);
  V.ThreadBytes = Plan.Capacity * Bytes;
  V.ScratchBytes = select(IsSplit, Plan.Strips * Plan.Parts * V.ThreadBytes, 0);
  V.Emit = [Plan](BlockCode &Code) { ColumnsSkeleton(Code, Plan).emit(); };
  return V;
}

} // namespace

void offerColumns(Offers &Offered) {
  constexpr int64_t LeastLines = 4, MostShortRow = 24;
  const Stage &S = Offered.S;
  if (S.Kind == StageKind::Sweep)
    offerWithWidth(Offered, "alone", /*IsScalar=*/true);
  if (S.Extents.size() == 1)
    return;
  const IndexSpace AsItLies(S, Offered.Host);
  Variant &V = offerWithWidth(Offered, "columns", /*IsScalar=*/false);
  V.IsPreferred =
      V.Space.neighbours() >= LeastLines &&
      (S.Kind == StageKind::Sweep || !AsItLies.hasRows() || AsItLies.length() <= MostShortRow);
}

} // namespace axlec::cpu
