// Scans and reductions of columns, or of a few long rows, in one pass.
//
// A tile is a stretch of some neighbouring lines. It is parked, and each thread takes a run of one
// line. As in a vector's scan, the runs are swept twice, and in between each line learns from a
// tree what came before the tile.
#include "CodeGen/Gpu/Parts/ParkedBox.h"
#include "CodeGen/Gpu/Parts/Runs.h"
#include "CodeGen/Gpu/Parts/TreeNodes.h"
#include "CodeGen/Packing.h"
#include "CodeGen/Sweeps.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {

namespace {

/// Whether the stage can do with one visit to each element: no scan follows another, and nothing
/// but the lines' results follows a reduction.
bool foldsInOnePass(const Stage &S) {
  std::vector<bool> NeedsTotal(S.Nodes.size());
  for (auto [Id, N] : enumerate(S.Nodes)) {
    const bool Uses = any_of(N.Operands, [&](NodeId Operand) { return NeedsTotal[Operand]; });
    if (Uses && (N.Varies == Scope::Element || N.Kind == NodeKind::Reduce))
      return false;
    if (N.Kind == NodeKind::Scan && N.Depth > 1)
      return false;
    NeedsTotal[Id] = Uses || N.Kind == NodeKind::Reduce;
  }
  return true;
}

/// The parked loads, of a word each, in whose place the first sweep leaves what is scanned. There
/// are none if that is cheap to compute again, or would overwrite what the second sweep needs.
NodeIds placesToKeepTerms(const Stage &S) {
  constexpr unsigned LeastCost = 12;
  const NodeIds Scans = nodesOf(S, NodeKind::Scan);
  NodeIds Terms, Later;
  for (const Node &N : S.Nodes)
    if (N.Kind == NodeKind::Scan)
      Terms.push_back(N.Operands[0]);
    else if (!N.is(node::Pure))
      append_range(Later, N.Operands);
  unsigned Cost = 0;
  for (NodeId Id : inputsOf(S, Scans))
    if (S.Nodes[Id].Function && S.Nodes[Id].Varies == Scope::Element)
      Cost += estimateCost(*S.Nodes[Id].Function);
  const NodeIds Needed = loadsFor(S, Later, Terms);
  NodeIds Free;
  for (const Parking Parked(S); NodeId Id : make_first_range(Parked.Loads))
    if (S.Operands[S.Nodes[Id].Index].ElementBytes == 4 && !is_contained(Needed, Id))
      Free.push_back(Id);
  const size_t Words = accumulatorBytes(S, Scans) / 4;
  Free.truncate(Cost >= LeastCost && Free.size() >= Words ? Words : 0);
  return Free;
}

struct LongGeometry {
  LineGroups Lines;
  HostInt Parts; // tiles along each line
  unsigned RadixBits;
  unsigned LineBytes; // for each line, in a node of the tree
};

class LongSkeleton {
public:
  LongSkeleton(StageCode &Code, const Variant &Shape, const LongGeometry &Grid)
      : Code(Code), M(Code.M), S(Code.S), Grid(Grid), Items(Shape.Items),
        Inner(S.Extents.size() - 2), Effects(effectsOf(S, true)),
        Abreast(M.fromHost(Grid.Lines.Abreast).narrow()),
        MostRuns(M.fromHost(M.Threads / Grid.Lines.Abreast).narrow()),
        Run(M.divideSmall(M.thread(), Grid.Lines.Abreast).first), Line(M.thread() - Run * Abreast),
        Parts(M.fromHost(Grid.Parts).narrow()), Groups(M.fromHost(Grid.Lines.Count).narrow()),
        Tile(takeTile(M, Parts > 1)), Part(Code.divide(Tile.wide(), Grid.Lines.Count).narrow()),
        Group(Tile - Part * Groups),
        Corner(Grid.Lines.corner(Code, Group.wide(), Part.wide() * (MostRuns * Items))),
        Lines(Grid.Lines.linesFrom(M, Corner[Inner])),
        Length(min(Code.length() - Corner.back(), MostRuns * Items).narrow()),
        HasLine(Line < Lines), BusyRuns(ceilDiv(Length, Items)), IsBusy(HasLine & (Run < BusyRuns)),
        Parked(Code, M.Threads * Items, Corner, {Inner + 1, Length}, {Inner, Lines}, Abreast,
               Grid.Lines.Abreast, (Grid.Lines.Abreast | Grid.Lines.Neighbours) % 4 == 0,
               /*MayBeOnePiece=*/false),
        OfLine(frameOfLine()), Scans(Code, nodesOf(S, NodeKind::Scan), OfLine),
        Totals(Code, nodesOf(S, NodeKind::Reduce), OfLine),
        Members(M, HasLine, Run, Abreast, std::max(Scans.bytes(), Totals.bytes())) {}

  void emit() {
    Parked.copyIn();
    const NodeIds All =
        inputsOf(S, to_vector(concat<const NodeId>(Scans.Nodes, Totals.Nodes, Effects)));
    Code.hoist(All, OfLine);
    const Values Prefix = Scans.Nodes.empty() ? Values{} : prefixOfRun();
    const Values Last =
        sweep(All, joined(Prefix, Totals.blank()), [&](Int Item, Frame &F, const Values &Carried) {
          if (!Keeping.empty())
            recallTerms(F, slotOf(Item));
          ArrayRef<Value *> Rest = Carried;
          const Values Running =
              Scans.advance((Item | Run | Part) != 0, take(Rest, Prefix.size()), F);
          const Values Sum = Totals.append(Item > 0, Values(Rest), Totals.overFrames(F));
          Parked.write(Effects, F, slotOf(Item));
          return joined(Running, Sum);
        });
    Parked.copyOut();
    finishLine(Values(drop_begin(Last, Prefix.size())));
  }

private:
  /// Threads past the last line repeat its shared values, and do nothing with them.
  Frame frameOfLine() {
    Frame F{nullptr, {Corner.begin(), Corner.end() - 1}};
    F.Position[Inner] = Corner[Inner] + min(Line, Lines - 1);
    return F;
  }

  /// Runs are of odd length, so a warp's lanes read different banks.
  Int slotOf(Int Item) { return (Run * Items + Item) * Abreast + Line; }

  void recallTerms(Frame &F, Int Slot) {
    const Values Words(map_range(Keeping, [&](NodeId Id) {
      return M.CreateLoad(M.getInt32Ty(), Parked.sharedAddress(Id, Slot));
    }));
    for (auto [Id, Term] : zip_equal(Scans.Nodes, fromWords(M, Words, Scans.blank())))
      F.Known[S.Nodes[Id].Operands[0]] = Term;
  }

  Values sweep(ArrayRef<NodeId> Inputs, const Values &Initial,
               function_ref<Values(Int, Frame &, const Values &)> Visit) {
    auto InBatchesOf = [&](unsigned Batch) {
      return [&, Batch](Int First, Values Carried) {
        Frames Elements(Batch, Frame{&OfLine, OfLine.Position});
        for (auto [Index, F] : enumerate(Elements)) {
          F.Position.push_back(Corner.back() + (Run * Items + First + Index));
          Parked.read(Inputs, F, slotOf(First + Index));
        }
        for (auto [Index, F] : enumerate(Elements))
          Carried = Visit(First + Index, F, Carried);
        return Carried;
      };
    };
    constexpr unsigned Batch = 3, MostBatchedCost = 64;
    const Int Own = select(IsBusy, min(Length - Run * Items, Items), M.i32(0));
    return M.choose(
        Items % Batch == 0 && elementCost(S) <= MostBatchedCost ? Own == Items : M.truth(false),
        [&] { return M.loop(M.i32(0), M.i32(Items), M.i32(Batch), Initial, InBatchesOf(Batch)); },
        [&] { return M.loop(M.i32(0), Own, M.i32(1), Initial, InBatchesOf(1)); });
  }

  /// The fold of the `Count` older siblings on the levels below `End`, from the oldest on. Each of
  /// a line's threads waits for a few of them.
  Values olderSiblings(Folds &Fold, TreeNodes &Nodes, Int End, Int Count) {
    const Int Each = M.divideSmall(Count + MostRuns - 1, M.Threads / Grid.Lines.Abreast).first;
    const Int First = Run * Each;
    const Int Last = select(HasLine, min(First + Each, Count), First);
    const Values Own =
        M.loop(First, Last, M.i32(1), Fold.blank(), [&](Int Index, const Values &Sum) {
          const Values Found = M.repeat(
              {End - 1, Index},
              [&](const Values &At) { return M.wrap(At[1]) >= Nodes.digit(M.wrap(At[0])); },
              [&](const Values &At) {
                return Values{M.wrap(At[0]) - 1, M.wrap(At[1]) - Nodes.digit(M.wrap(At[0]))};
              });
          return Fold.append(Index > First, Sum, Nodes.await(M.wrap(Found[0]), M.wrap(Found[1])));
        });
    return Members.total(Fold, Own, ceilDiv(Count, Each));
  }

  /// Publishes the tile's total, and those of the groups that it completes. Then, if it is
  /// `Wanted` and there are older tiles, returns their fold.
  Values olderTiles(Folds &Fold, unsigned SlotOffset, const Values &Total, Int Wanted) {
    const Int NodeBytes = ((Abreast * Grid.LineBytes + 31) & -32).wide();
    TreeNodes Nodes(M, Fold, Grid.RadixBits, Part, Parts,
                    Group * NodeBytes + (Line * Grid.LineBytes + SlotOffset), Groups * NodeBytes);
    const Int Leads = HasLine & (Run == 0), Completed = Nodes.completedLevels();
    M.when(Leads, [&] { Nodes.publish(M.i32(0), Total); });

    // A level that the tile completes goes by itself, so that its total waits for nothing above.
    const Int Rounds = Completed + (Wanted & (Completed < Nodes.levels()));
    return M.loop(M.i32(0), Rounds, M.i32(1), Fold.blank(), [&](Int Level, const Values &Below) {
      const Int End = select(Level < Completed, Level + 1, Nodes.levels());
      const Values Count = M.loop(Level, End, M.i32(1), {M.i32(0)}, [&](Int On, const Values &Sum) {
        return Values{M.wrap(Sum[0]) + Nodes.digit(On)};
      });
      const Values Above = olderSiblings(Fold, Nodes, End, M.wrap(Count[0]));
      const Values Older =
          M.update(HasLine & (Level > 0), Above, [&] { return Fold.combine(Above, Below); });
      M.when(Leads & (Level < Completed),
             [&] { Nodes.publish(Level + 1, Fold.combine(Older, Total)); });
      return Older;
    });
  }

  /// The fold of all that comes before this thread's run, if it has one and there is any.
  Values prefixOfRun() {
    const Values OfRun =
        sweep(inputsOf(S, Scans.Nodes), Scans.blank(), [&](Int Item, Frame &F, const Values &Sum) {
          const Values Terms = Scans.overFrames(F);
          for (auto [Id, Word] : zip(Keeping, toWords(M, Terms)))
            M.CreateStore(Word, Parked.sharedAddress(Id, slotOf(Item)));
          return Scans.append(Item > 0, Sum, Terms);
        });
    const Values OfTile = Members.total(Scans, OfRun, BusyRuns);
    const Values Before = Members.before(Scans);
    const Values Older = M.update(Parts > 1, Scans.blank(),
                                  [&] { return olderTiles(Scans, 0, OfTile, M.truth(true)); });
    return M.update(IsBusy & (Run > 0), Older,
                    [&] { return Scans.append(Part > 0, Older, Before); });
  }

  void finishLine(const Values &OfRun) {
    const Int IsLast = Part == Parts - 1;
    Values OfTile, Older;
    if (!OfRun.empty()) {
      OfTile = Members.total(Totals, OfRun, BusyRuns);
      Older = M.update(Parts > 1, Totals.blank(), [&] {
        return olderTiles(Totals, taggedBytes(Scans.bytes()), OfTile, IsLast);
      });
    }
    M.when(IsLast & HasLine & (Run == 0), [&] {
      Totals.bind(Totals.append(Part > 0, Older, OfTile), OfLine);
      Code.commit(effectsOf(S, false), OfLine);
    });
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const LongGeometry &Grid;
  const unsigned Items;
  const size_t Inner; // the axis along which the tile's lines are neighbours
  const NodeIds Effects, Keeping = placesToKeepTerms(S);
  const Int Abreast, MostRuns, Run, Line;
  const Int Parts, Groups, Tile, Part, Group; // neighbouring tiles have neighbouring lines
  const SmallVector<Int, 3> Corner;
  const Int Lines, Length, HasLine, BusyRuns, IsBusy; // within the tile
  ParkedBox Parked;
  Frame OfLine;
  Folds Scans, Totals;
  Runs Members;
};

/// The fewer they are, the less a tile has to learn from the tree. But where they start in the
/// middle of a sector, a narrow strip wastes much of what it moves.
HostInt columnsAbreast(const Variant &V, bool StoresElements) {
  constexpr unsigned Sector = 8;
  const HostInt Columns = V.Space.neighbours();
  const HostInt Least = StoresElements ? select(Columns % Sector == 0, 32, 64) : Columns.like(128);
  const HostInt Filling = V.Threads / ceilDiv(V.Space.length(), V.Items) / WarpSize * WarpSize;
  const HostInt Most = min(max(Least, Filling), V.Threads);
  return min(Columns, roundUp(ceilDiv(Columns, ceilDiv(Columns, Most)), Sector));
}

} // namespace

void offerLong(Offers &Offered) {
  const Stage &S = Offered.S;
  const unsigned Fitting = parkedRunLength(Offered);
  if (Fitting == 0 || S.Bands || Parking(S).BytesPerElement == 0 || largestFoldGroup(S) > 16 ||
      !foldsInOnePass(S))
    return;
  const HostInt TeamsCutLines = Offered.soFar(&Variant::Passes) > 1;
  Variant &V = Offered.add("long", Offered.Tuned.LongThreads,
                           Offered.Options.SmallTiles ? 3 : 3 * ((Fitting / 3 - 1) | 1));

  const bool StoresElements = Offered.WrittenBytes > 0;
  const HostInt Length = V.Space.length(), Neighbours = V.Space.neighbours(),
                HasRows = V.Space.hasRows();
  const HostInt Abreast = select(HasRows, 1, columnsAbreast(V, StoresElements));
  const LongGeometry Grid{{V.Space, S.Extents.size() - 2, Abreast},
                          ceilDiv(Length, V.Threads / Abreast * V.Items),
                          Offered.treeRadixBits(),
                          taggedBytes(Offered.FoldedBytes)};
  V.Blocks = Grid.Lines.Count * Grid.Parts;
  V.Applies = Length > 0 && V.Blocks <= INT32_MAX && V.Space.isAffineAsUsual();
  // Teams read their parts twice to scan them, take a second launch to reduce them, scan ragged
  // rows by single elements, and leave lanes idle on few columns.
  const Variant *Vector = Offered.find("vector");
  const HostInt IsLongAndRagged =
      Length >= Offered.Tuned.LeastRaggedScan && !(Vector ? Vector->Applies : Length.like(0));
  const HostInt Gains =
      select(HasRows,
             StoresElements ? TeamsCutLines || IsLongAndRagged : TeamsCutLines && Offered.isBrief(),
             StoresElements ||
                 Neighbours <= select(Offered.isBrief(), 2 * WarpSize, Offered.Tuned.FewColumns));
  const HostInt FillsQuarterOfTile =
      Length > V.Items / 2 && Length * select(HasRows, 1, Neighbours) >= V.Threads * V.Items / 4;
  // A thread for each of many short columns takes the fewest instructions.
  const HostInt HasBriefColumns = Offered.isBrief() && !HasRows && Neighbours >= V.Threads &&
                                  Length > 2 && Length <= V.Items / 2;
  V.IsPreferred = (Gains && FillsQuarterOfTile) || HasBriefColumns;
  V.ArenaBytes = arenaForTree(Grid.Parts, Grid.RadixBits,
                              Grid.Lines.Count * roundUp(Abreast * Grid.LineBytes, SectorBytes));
  V.BlocksToFit = blocksOfParkedTiles(Offered);
  V.Emit = [=](StageCode &Code, const Variant &Shape) { LongSkeleton(Code, Shape, Grid).emit(); };
}

} // namespace axlec
