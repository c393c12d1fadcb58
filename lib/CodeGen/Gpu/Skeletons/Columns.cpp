// Reductions, in any order, along an axis whose lines lie side by side in memory or are very
// short, and the maps between them. Each thread takes a vector of neighbouring lines. A group of
// vectors may be shared by several blocks, which take rows in turn. The last of them to finish
// folds what they left, in index order, and each further sweep is then a launch of its own.
#include "CodeGen/Gpu/Parts/Arena.h"
#include "CodeGen/Scalars/LineTable.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

struct ColumnsGeometry {
  HostInt Across; // vectors in a group
  HostInt Team;   // threads that share a vector
  HostInt Groups;
  HostInt Parts; // blocks that share a group
};

/// For each line, scratch memory holds the total of each phase, and then the parts' totals of one.
unsigned slotBytesOf(const Stage &S) { return alignTo(largestFoldGroup(S), 16); }

/// Stores that do not need the last folds go with those, which saves a sweep.
bool storesWhileFolding(const Stage &S) {
  return all_of(effectsOf(S, true), [&](NodeId Id) { return S.Nodes[Id].Depth < S.Phases; });
}

class ColumnsSkeleton {
public:
  ColumnsSkeleton(StageCode &Code, const Variant &Shape, const ColumnsGeometry &Grid)
      : Code(Code), M(Code.M), S(Code.S), Width(Shape.Width), Rows(Shape.Items / Width),
        Effects(effectsOf(S, true)), Lines(Width, Frame{&Uniform}), Count(Code.count()),
        Length(Code.length()), Groups(M.fromHost(Grid.Groups).narrow()),
        Parts(M.fromHost(Grid.Parts).narrow()), Across(M.fromHost(Grid.Across).narrow()),
        TeamSize(M.fromHost(Grid.Team).narrow()),
        Place(M.divideSmall(M.thread(), Grid.Across).first), Group(M.block().narrow() % Groups),
        Part(M.block().narrow() / Groups),
        FirstLine((Group.wide() * Across + (M.thread() - Place * Across)) * Width),
        HasLines(FirstLine < Count), Pass(M.word(format::PassWord).narrow()),
        Exchange(M.allocateShared(M.Threads * Width * largestFoldGroup(S))) {}

  void emit() {
    const auto First = Code.unravel(min(FirstLine, Count - Width), S.Extents.size() - 1);
    for (auto [Lane, F] : enumerate(Lines)) {
      F.Position = First;
      F.Position.back() = First.back() + Lane;
    }

    Int Finishes = isPass(S.Phases) & (Part == 0);
    for (auto [Phase, Nodes] : enumerate(foldGroups(S))) {
      Folds Fold(Code, Nodes, Uniform);
      const bool Finishing = Phase + 1 == S.Phases && storesWhileFolding(S);
      Values Totals = M.update(isPass(Phase), joined(Fold.blanks(Width), {M.truth(false)}),
                               [&] { return foldPhase(Fold, Finishing ? Effects : NodeIds{}); });
      const Int HasTotals = M.wrap(Totals.pop_back_val());
      if (Finishing)
        Finishes = HasTotals;
      else
        Totals = share(Fold, Totals, HasTotals, Phase);
      for (auto [Lane, F] : enumerate(Lines))
        Fold.bind(Fold.setOf(Totals, Lane), F);
    }

    if (!storesWhileFolding(S))
      M.when(isPass(S.Phases) & HasLines & (Place < TeamSize), [&] { storeElements(); });
    M.when(Finishes & HasLines & (Place == 0), [&] {
      for (Frame &F : Lines)
        Code.commit(effectsOf(S, false), F);
    });
  }

private:
  Int isPass(unsigned Phase) {
    return sweepsAgain(S) ? (Parts == 1) | (Pass == Phase) : M.truth(true);
  }

  Value *scratch(unsigned Slot) {
    return M.offset(M.pointerWord(format::ScratchWord), Count * (Slot * slotBytesOf(S)));
  }

  Values load(Folds &Fold, Value *Array, Int First) {
    Values All;
    for (unsigned Lane : seq(Width))
      append_range(All, Fold.load(Array, First + Lane));
    return All;
  }

  void store(Folds &Fold, const Values &All, Value *Array, Int First) {
    for (unsigned Lane : seq(Width))
      Fold.store(Fold.setOf(All, Lane), Array, First + Lane);
  }

  /// The lines' frames, with what the elements of each share.
  Frames hoisted(ArrayRef<NodeId> Inputs) {
    Frames Own = Lines;
    for (Frame &F : Own)
      Code.hoist(Inputs, F);
    return Own;
  }

  /// For each row, its elements in the thread's lines, with all the loads in flight.
  std::vector<Frames> fetch(ArrayRef<NodeId> Inputs, const Frames &OfLines, ArrayRef<Int> Indices) {
    std::vector<Frames> All;
    for (const Int Row : Indices) {
      Frames &Vector = All.emplace_back();
      for (const Frame &Line : OfLines)
        Vector.emplace_back(Frame{&Line, Line.Position}).Position.push_back(Row);
      for (NodeId Id : Inputs)
        if (S.Nodes[Id].Kind == NodeKind::Load && S.Nodes[Id].Varies == Scope::Element)
          for (auto [F, Loaded] : zip_equal(Vector, loadAcrossLines(Id, Vector)))
            F.Known[Id] = Loaded;
    }
    if (sweepsAgain(S))
      M.pinLoads();
    return All;
  }

  Values loadAcrossLines(NodeId Id, Frames &Vector) {
    const Node &N = S.Nodes[Id];
    if (Width == 1 || isSameForAllLines(S, N))
      return Values(Width, Code.evaluate(Id, Vector.front()));
    if (!Code.operandOf(Id).IsVector)
      return Values(map_range(Vector, [&](Frame &F) { return Code.evaluate(Id, F); }));
    const AtLine Line(M, N.Where);
    Value *Address = Code.addressOf(Id, Vector.front());
    return loadVector(M, N.Type, Width, [&](unsigned At) { return M.offset(Address, At); });
  }

  /// Visits `First`, `First + Step`, ... before `End`, of which there is at least one, in batches.
  Values forEvery(Int First, Int End, Int Step, unsigned Batch, const Values &Initial,
                  function_ref<Values(ArrayRef<Int>, const Values &)> Visit) {
    auto InBatches = [&](Int From, Int To, unsigned Together, const Values &Before) {
      return M.loop(From, To, Step * Together, Before, [&](Int At, const Values &Carried) {
        return Visit(SmallVector<Int>(
                         map_range(seq(Together), [&](unsigned Item) { return At + Step * Item; })),
                     Carried);
      });
    };
    // What is left over goes in smaller batches, since each waits for memory.
    Values Carried = Initial;
    Int From = First, Left = ceilDiv(End - First, Step).narrow();
    for (unsigned Together = Batch;; Together = std::max(Together / 4, 1u)) {
      const Int To = Together == 1 ? End : From + Step * (Left / Together * Together);
      Carried = InBatches(std::exchange(From, To), To, Together, Carried);
      Left = Left % Together;
      if (Together == 1)
        return Carried;
    }
  }

  Values foldEvery(Folds &Fold, Int First, Int End, Int Step, unsigned Batch,
                   function_ref<Values(ArrayRef<Int>)> Next) {
    return forEvery(
        First, End, Step, Batch, Fold.blanks(Width), [&](ArrayRef<Int> At, const Values &Sum) {
          const Values Own = Next(At);
          return M.update(At.front() != First, Own, [&] { return Fold.combineSets(Sum, Own); });
        });
  }

  /// There is a row for every member of every part.
  Int firstRow() { return Part.wide() * TeamSize + Place; }
  Int rowStep() { return Parts.wide() * TeamSize; }

  Values foldRows(Folds &Fold, const NodeIds &Stores) {
    const NodeIds Inputs = inputsOf(S, to_vector(concat<const NodeId>(Fold.Nodes, Stores)));
    const Frames OfLines = hoisted(Inputs);
    return foldEvery(Fold, firstRow(), Length, rowStep(), Rows, [&](ArrayRef<Int> At) {
      std::vector<Frames> Fetched = fetch(Inputs, OfLines, At);
      Values All;
      for (unsigned Lane : seq(Width)) {
        Frames Column;
        for (const Frames &Row : Fetched)
          Column.push_back(Row[Lane]);
        append_range(All, Fold.overFrames(Column));
      }
      if (!Stores.empty())
        for (Frames &Row : Fetched)
          Code.commit(Stores, Row);
      return All;
    });
  }

  Values foldPartials(Folds &Fold) {
    return foldEvery(Fold, Place, Parts, TeamSize, Fold.isSmall() ? 4 : 2, [&](ArrayRef<Int> At) {
      SmallVector<Values> Loaded(map_range(
          At, [&](Int Index) { return load(Fold, scratch(S.Phases), Count * Index + FirstLine); }));
      Values Sum = Loaded.front();
      for (const Values &Next : drop_begin(Loaded))
        Sum = Fold.combineSets(Sum, Next);
      return Sum;
    });
  }

  /// The first of the first `Members` gets the fold of what each of them has. Holds barriers.
  Values foldInTeam(Folds &Fold, Int Members, Emitter::Producer OfMember) {
    const Values Own = M.update(HasLines & (Place < Members), Fold.blanks(Width), OfMember);
    auto IsShared = [&](const Values &State) { return M.wrap(State.back()) > 1; };
    // The upper half hands over to the lower. A member does so once, so one barrier is enough.
    Values Total = M.repeat(joined(Own, {Members}), IsShared, [&](Values Sum) {
      const Int Left = M.wrap(Sum.pop_back_val()), Half = ceilDiv(Left, 2);
      M.when((Place >= Half) & (Place < Left),
             [&] { store(Fold, Sum, Exchange, M.thread() * Width); });
      M.barrier();
      Sum = M.update(HasLines & (Place + Half < Left), Sum, [&] {
        return Fold.combineSets(Sum, load(Fold, Exchange, (M.thread() + Half * Across) * Width));
      });
      return joined(Sum, {Half});
    });
    Total.pop_back();
    return Total;
  }

  /// The totals, and whether this is the block whose first members have them.
  Values foldPhase(Folds &Fold, const NodeIds &Stores) {
    const Values OfBlock = foldInTeam(Fold, TeamSize, [&] { return foldRows(Fold, Stores); });
    return M.update(Parts > 1, joined(OfBlock, {M.truth(true)}), [&] {
      M.when(HasLines & (Place == 0),
             [&] { store(Fold, OfBlock, scratch(S.Phases), Count * Part + FirstLine); });
      M.barrier();
      const Int IsLast =
          M.arrivesLast(M.offset(M.pointerWord(format::ArenaWord), Group * 4), Parts);
      return joined(M.update(IsLast, OfBlock,
                             [&] {
                               return foldInTeam(Fold, min(TeamSize, Parts),
                                                 [&] { return foldPartials(Fold); });
                             }),
                    {IsLast});
    });
  }

  /// Gives the totals to all threads of the later sweeps.
  Values share(Folds &Fold, const Values &Totals, Int HasTotals, unsigned Phase) {
    return M.choose(
        Parts > 1,
        [&] {
          M.when(HasTotals & HasLines & (Place == 0),
                 [&] { store(Fold, Totals, scratch(Phase), FirstLine); });
          return M.update(HasLines & (Pass > Phase), Totals,
                          [&] { return load(Fold, scratch(Phase), FirstLine); });
        },
        [&] {
          M.when(Place == 0, [&] { store(Fold, Totals, Exchange, M.thread() * Width); });
          M.barrier();
          const Values Shared = load(Fold, Exchange, M.thread() % Across * Width);
          M.barrier();
          return Shared;
        });
  }

  void storeElements() {
    const NodeIds Inputs = inputsOf(S, Effects);
    const Frames OfLines = hoisted(Inputs);
    // From the end, whose rows are still in the cache. Those of a team keep their order, or short
    // ones would part a warp's sectors.
    const Int Whole = Length / TeamSize * TeamSize, Mirror = Whole - TeamSize + Place * 2;
    forEvery(firstRow(), Length, rowStep(), Rows, {}, [&](ArrayRef<Int> At, const Values &) {
      const SmallVector<Int> Turned(
          map_range(At, [&](Int Row) { return select(Row < Whole, Mirror - Row, Row); }));
      for (Frames &Row : fetch(Inputs, OfLines, Turned))
        Code.commit(Effects, Row);
      return Values{};
    });
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const unsigned Width, Rows;
  const NodeIds Effects;
  Frame Uniform;
  Frames Lines;
  const Int Count, Length, Groups, Parts, Across, TeamSize, Place, Group, Part, FirstLine, HasLines,
      Pass;
  Value *Exchange;
};

void offerWithWidth(Offers &Offered, StringRef Name, unsigned Width, HostInt Gains) {
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  const unsigned InFlight = Offered.Options.SmallTiles ? 32 : Tuned.ColumnsBytes;
  const bool IsLight = Width * largestFoldGroup(S) <= 64 && !sweepsAgain(S);
  // Heavy work leaves room for few threads, which need all the more loads in flight.
  const unsigned Items =
      Offered.copies(divideCeil(InFlight, std::max({Offered.ReadBytes, Offered.WrittenBytes, 1u})),
                     Width > 1 ? 32 : 16, /*MostUnrolledCost=*/2048);
  Variant &V = Offered.add(Name, IsLight ? Tuned.ColumnsThreads : Tuned.HeavyColumnsThreads,
                           std::max(Items, Width), Width);
  if (IsLight && largestFoldGroup(S) == 8 && Offered.Cost <= 16)
    V.BlocksToFit = 1024 / Tuned.ColumnsThreads;

  const unsigned Rows = V.Items / Width;
  const HostInt Lines = V.Space.count(), Length = V.Space.length(), Vectors = Lines / Width;
  // A warp's worth side by side, or more if the columns are too short to keep a team busy. A brief
  // stage takes fewer, for the sake of more blocks.
  const HostInt Most = bitFloor(max(V.Threads / ceilDiv(Length, Rows * Offered.leastSteps()),
                                    select(Offered.isBrief(), WarpSize / 4, WarpSize)));
  // A last group that is nearly empty would take as long as the others, so they share evenly.
  // Two that store would part the sectors in the middle of a row.
  const HostInt Groups = select(sweepsAgain(S) && Vectors <= 2 * WarpSize && !Offered.isBrief(), 1,
                                ceilDiv(Vectors, Most));
  const HostInt Across = select(Groups == 1 || Groups * Most * 3 > Vectors * 4,
                                ceilDiv(Vectors, Groups), min(Vectors, Most));
  // Where a few rows make up a step, it ends with a cache line.
  const HostInt Fitting = V.Threads / Across;
  const HostInt Team =
      min(Length, select(Fitting >= WarpSize && !IsLight, Fitting / 8 * 8, Fitting));
  const HostInt Steps = Length / (Team * Rows);
  const bool ThreeFit = Width == 1 && (!IsLight || largestFoldGroup(S) <= 4);
  // Blocks that all run at once end together. With many groups it takes a few rounds.
  const unsigned AtOnce = Tuned.ColumnsBlocksAtOnce * (ThreeFit ? 3 : 2) / 2;
  const HostInt Filling = select(Groups * 8 <= AtOnce, AtOnce / Groups,
                                 ((IsLight ? 4 : 2) * AtOnce + Groups / 2) / Groups);
  const HostInt ForSpeed =
      select(Steps < 2 * Tuned.LeastSteps, 1, min(Filling, Steps / Offered.leastSteps()));
  const HostInt Parts = max(max(ForSpeed, ceilDiv(Steps, MostSteps)), 1);

  V.Blocks = Groups * Parts;
  V.Passes = select(Parts > 1, S.Phases + !storesWhileFolding(S), 1);
  V.Applies = Length > 0 && V.Blocks <= INT32_MAX && (Parts == 1 || Groups <= ArenaCounters);
  if (Width > 1)
    V.Applies = V.Applies && V.Space.allowsVectorsOfLines(Width);
  V.IsPreferred = Gains;
  V.ScratchBytes = select(Parts > 1, Lines * (Parts + S.Phases) * slotBytesOf(S), 0);
  V.ArenaBytes = select(Parts > 1, ArenaCounterBytes, 0);
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    ColumnsSkeleton(Code, Shape, {Across, Team, Groups, Parts}).emit();
  };
}

} // namespace

void offerColumns(Offers &Offered) {
  const Stage &S = Offered.S;
  if (!onlyReducesLightly(S) || S.Extents.size() < 2 || !hasOwnVector(S) ||
      any_of(S.Operands, [](const Operand &O) { return O.IsWritten && O.IsSameForAllLines; }))
    return;
  // The last axis is seldom the one that crosses columns, and those variants are not worth their
  // time to compile.
  if (sweepsAgain(S) &&
      any_of(S.Operands, [](const Operand &O) { return O.isOwnVector() && O.Usual.Pitch == 1; }))
    return;
  const HostInt Length = Offered.Space.length();
  const unsigned Width = std::min(Offered.plainWidth(), bit_floor(128 / largestFoldGroup(S)));
  const HostInt Lines = Offered.Space.count();
  HostInt Singly = !Offered.Space.hasRows(), InVectors = Singly;
  if (sweepsAgain(S)) {
    // Teams keep a short column in registers, and the cache keeps one if a block takes few of them.
    Singly = Singly && Length >= Offered.Tuned.LeastSweptColumn;
    InVectors = InVectors && Length >= Offered.Tuned.LeastSweptInVectors && !Offered.isBrief();
  } else if (largestFoldGroup(S) <= 4) {
    // Rows of a few elements straddle sectors, which parked tiles take whole. Those and teams have
    // as many whole words in flight as single columns do, and more blocks.
    const HostInt IsParked = Offered.favours("long"), HasWords = Lines.like(Offered.Widest >= 4);
    Singly = Singly &&
             !select(IsParked, HasWords || Lines < WarpSize, HasWords && Length >= 2 * WarpSize);
    // But a brief stage of very few lines, lying either way, would wait for the tiles' tree.
    Singly = Singly || (IsParked && Offered.isBrief() && Lines <= 4);
  }
  offerWithWidth(Offered, "column", 1, Singly);
  if (Width > 1)
    offerWithWidth(Offered, "columns", Width, InVectors);
}

} // namespace axlec
