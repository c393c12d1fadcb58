// Lines that fit in shared memory, and are too short or too ragged for vectors. A block parks some,
// and each thread goes through a whole line, or through a run of one, once for each phase.
#include "CodeGen/Gpu/Parts/ParkedBox.h"
#include "CodeGen/Gpu/Parts/Runs.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

struct FoldGroup {
  Folds Fold;
  unsigned Depth;
  bool IsScan;
  Values BeforeRun; // of scans
};

struct ShortGeometry {
  LineGroups Lines;
  HostInt Runs, RunLength; // of each line
  HostInt Across;          // threads that copy side by side
  bool StepsInPairs;
};

class ShortSkeleton {
public:
  ShortSkeleton(StageCode &Code, const Variant &Shape, const ShortGeometry &Grid)
      : Code(Code), M(Code.M), S(Code.S), StepsInPairs(Grid.StepsInPairs),
        Inner(S.Extents.size() - 2), Corner(Grid.Lines.corner(Code, M.block(), M.i64(0))),
        Lines(Grid.Lines.linesFrom(M, Corner[Inner])), Length(Code.length().narrow()),
        Parts(M.fromHost(Grid.Runs).narrow()), RunLength(M.fromHost(Grid.RunLength).narrow()),
        Teams(M.fromHost(M.Threads / Grid.Runs).narrow()),
        Team(M.divideSmall(M.thread(), Grid.Runs).first), Run(M.thread() - Team * Parts),
        Pitch(Parts * RunLength),
        Parked(Code, M.Threads * Shape.Items, Corner, {Inner, Lines}, {Inner + 1, Length}, Pitch,
               Grid.Across, Grid.Across.like(0), /*MayBeOnePiece=*/true) {}

  void emit() {
    Parked.copyIn();
    M.forEach(M.i32(0), Lines, Teams, [&](Int First) {
      finishLine(min(First + Team, Lines - 1), (Team < Teams) & (First + Team < Lines));
    });
    Parked.copyOut();
  }

private:
  void finishLine(Int Line, Int HasLine) {
    Frame OfLine{nullptr, {Corner.begin(), Corner.end() - 1}};
    OfLine.Position[Inner] = Corner[Inner] + Line;
    for (const NodeIds &Nodes : foldGroups(S)) {
      const Node &First = S.Nodes[Nodes.front()];
      Groups.push_back({Folds(Code, Nodes, OfLine), First.Depth, First.Kind == NodeKind::Scan, {}});
    }
    Runs Members(M, HasLine, Run, M.i32(1), largestFoldGroup(S));

    for (unsigned Phase = 0; Phase < S.Phases; ++Phase) {
      SmallVector<FoldGroup *> Folded;
      Values Totals;
      for (FoldGroup &G : Groups)
        if (G.Depth == Phase + 1) {
          Folded.push_back(&G);
          append_range(Totals, G.Fold.blank());
        }
      // A scan needs the totals of its runs only if there are several.
      const Int IsNeeded = Folded.front()->IsScan ? HasLine & (Parts > 1) : HasLine;
      Totals = M.update(IsNeeded, Totals, [&] { return sweep(Phase, Folded, {}, OfLine, Line); });

      ArrayRef<Value *> Rest = Totals;
      for (FoldGroup *G : Folded) {
        const Values Own = take(Rest, G->Fold.Nodes.size());
        const Values Result = M.update(Parts > 1, Own, [&] {
          const Values Total = Members.total(G->Fold, Own, Parts);
          return G->IsScan ? Members.before(G->Fold) : Total;
        });
        if (G->IsScan)
          G->BeforeRun = Result;
        else
          G->Fold.bind(Result, OfLine);
      }
    }

    if (const NodeIds Effects = effectsOf(S, true); !Effects.empty())
      M.when(HasLine, [&] { sweep(S.Phases, {}, Effects, OfLine, Line); });
    M.when(HasLine & (Run == 0), [&] { Code.commit(effectsOf(S, false), OfLine); });
  }

  /// Runs the scans of earlier phases again, and returns the totals of `Folded` over the run.
  Values sweep(unsigned Phase, ArrayRef<FoldGroup *> Folded, const NodeIds &Effects,
               const Frame &OfLine, Int Line) {
    SmallVector<FoldGroup *> Scanned;
    NodeIds Consumers = Effects;
    Values Initial;
    for (FoldGroup &G : Groups)
      if (G.IsScan && G.Depth <= Phase) {
        Scanned.push_back(&G);
        append_range(Initial, G.BeforeRun);
        append_range(Consumers, G.Fold.Nodes);
      }
    const size_t RunningValues = Initial.size();
    for (FoldGroup *G : Folded) {
      append_range(Initial, G->Fold.blank());
      append_range(Consumers, G->Fold.Nodes);
    }
    const NodeIds Inputs = inputsOf(S, Consumers);
    Frame Shared{&OfLine, OfLine.Position};
    Code.hoist(Inputs, Shared);

    const Int Start = Run * RunLength, End = min(Start + RunLength, Length);
    auto Visit = [&](Int Place, Int IsLater, const Values &Sums) {
      Frame F{&Shared, Shared.Position};
      F.Position.push_back(Place.wide());
      Parked.read(Inputs, F, Line * Pitch + Place);
      ArrayRef<Value *> Rest = Sums;
      Values Next;
      for (FoldGroup *G : Scanned)
        append_range(Next,
                     G->Fold.advance(IsLater | (Place > 0), take(Rest, G->Fold.Nodes.size()), F));
      for (FoldGroup *G : Folded)
        append_range(
            Next, G->Fold.append(IsLater, take(Rest, G->Fold.Nodes.size()), G->Fold.overFrames(F)));
      Parked.write(Effects, F, Line * Pitch + Place);
      return Next;
    };
    Values Last = Initial;
    if (StepsInPairs) {
      Last = M.loop(Start + 1, End - 1, M.i32(2), Visit(Start, M.truth(false), Initial),
                    [&](Int Place, const Values &Sums) {
                      return Visit(Place + 1, M.truth(true), Visit(Place, M.truth(true), Sums));
                    });
      Last = M.update((End - Start) % 2 == 0, Last,
                      [&] { return Visit(End - 1, M.truth(true), Last); });
    } else {
      Last = M.loop(Start, End, M.i32(1), Initial, [&](Int Place, const Values &Sums) {
        return Visit(Place, Place > Start, Sums);
      });
    }
    return Values(drop_begin(Last, RunningValues));
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const bool StepsInPairs;
  const size_t Inner; // the axis along which the block's lines are neighbours
  const SmallVector<Int, 3> Corner;
  const Int Lines, Length, Parts;
  const Int RunLength; // mostly odd, so that a warp's lanes read different banks
  const Int Teams, Team, Run, Pitch;
  ParkedBox Parked;
  std::vector<FoldGroup> Groups;
};

} // namespace

unsigned parkedRunLength(const Offers &Offered) {
  const unsigned Fitting =
      Offered.Tuned.ParkedRunBytes / std::max(Parking(Offered.S).BytesPerElement, 4u);
  return Fitting >= 3 && Offered.S.Extents.size() > 1 ? Fitting : 0;
}

void offerShort(Offers &Offered) {
  const Tuning &Tuned = Offered.Tuned;
  const unsigned Fitting = parkedRunLength(Offered);
  if (Fitting == 0 || Offered.S.Bands || largestFoldGroup(Offered.S) > 64)
    return;
  Variant &V = Offered.add("short", Tuned.ShortThreads, (Fitting - 1) | 1);

  const IndexSpace &Space = Offered.Space;
  const HostInt Length = Space.length(), Neighbours = Space.neighbours(), HasRows = Space.hasRows();
  const HostInt Runs = ceilDiv(Length, V.Items);
  // Two lanes to a bank cost less than copying rows that have a gap between them.
  const HostInt RunLength =
      select(HasRows && Runs == 1 && Length % 4 == 2, Length, ceilDiv(Length, Runs) | 1);
  const HostInt AtOnce = V.Threads / Runs;
  const HostInt Wanted = min(Space.count() / Tuned.WantedShortBlocks, Neighbours) / AtOnce;
  const HostInt Rounds = min(max(Wanted, 1), V.Items / RunLength);
  const bool StoresScan =
      !nodesOf(Offered.S, NodeKind::Scan).empty() && !effectsOf(Offered.S, true).empty();
  const ShortGeometry Grid{{V.Space, Offered.S.Extents.size() - 2, AtOnce * Rounds},
                           Runs,
                           RunLength,
                           select(HasRows, min(Length, V.Threads), 1),
                           Offered.Cost <= Tuned.MostPairedCost && !StoresScan};

  V.Applies = Length > 0 && Runs <= V.Threads && Space.isAffineAsUsual();
  // A team shuffles for each scan and again for what folds it, where a thread's run does both at
  // once.
  const bool FoldsScan = Offered.S.Phases > 1 && Offered.accumulatorBytesOf(NodeKind::Scan) > 0;
  // Shuffles count where memory is not the limit, and what all lines share is parked for each.
  const unsigned LeastRow = StoresScan || !hasOwnVector(Offered.S) ? 2 * Tuned.LeastTeamRow
                            : sharesVector(Offered.S) && !sweepsAgain(Offered.S)
                                ? Tuned.LeastTeamRow * 2 / 3
                                : Tuned.LeastTeamRow;
  const HostInt RowsHaveRival =
      (Offered.favours("vector") && Length >= LeastRow && !FoldsScan) || Offered.favours("long");
  // A brief stage is over before parking pays.
  const HostInt ColumnsHaveRival = select(
      Offered.isBrief(),
      Length >= Tuned.LeastTeamColumn / 2 ||
          (Offered.favours("long") && !Offered.Options.SmallTiles) || Offered.favours("columns"),
      Length >= Tuned.LeastTeamColumn);
  V.IsPreferred = !select(HasRows, RowsHaveRival, ColumnsHaveRival) &&
                  (Space.linesDiffer() || Runs == 1) && Runs * Neighbours >= V.Threads / 2;
  V.Blocks = Grid.Lines.Count;
  V.Emit = [=](StageCode &Code, const Variant &Shape) { ShortSkeleton(Code, Shape, Grid).emit(); };
}

} // namespace axlec
