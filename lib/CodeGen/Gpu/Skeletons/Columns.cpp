// Reductions, in any order, along an axis whose lines lie side by side in memory. Each thread takes
// a vector of neighbouring lines. A group of vectors is shared by several blocks, which take rows
// in turn; the last of them to finish folds what they left, in index order.
#include "CodeGen/Gpu/Parts/Arena.h"
#include "CodeGen/LineTable.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

struct ColumnsGeometry {
  HostInt Across; // vectors in a group
  HostInt Groups;
  HostInt Parts; // blocks that share a group
};

class ColumnsSkeleton {
public:
  ColumnsSkeleton(StageCode &Code, const Variant &Shape, const ColumnsGeometry &Grid)
      : Code(Code), M(Code.M), S(Code.S), Width(Shape.Width), Rows(Shape.Items / Width),
        Fold(Code, foldGroups(S).front(), Uniform), Inputs(inputsOf(S, Fold.Nodes)),
        Lines(Width, Frame{&Uniform}), Count(Code.count()), Length(Code.length()),
        Groups(M.fromHost(Grid.Groups).narrow()), Parts(M.fromHost(Grid.Parts).narrow()),
        Across(M.fromHost(Grid.Across).narrow()),
        TeamSize(min(Length, M.i32(M.Threads) / Across).narrow()), Place(M.thread() / Across),
        Group(M.block().narrow() % Groups), Part(M.block().narrow() / Groups),
        FirstLine((Group.wide() * Across + M.thread() % Across) * Width),
        HasLines(FirstLine < Count), Exchange(M.allocateShared(M.Threads * Width * Fold.bytes())) {}

  void emit() {
    const auto First = Code.unravel(min(FirstLine, Count - Width), S.Extents.size() - 1);
    for (auto [Lane, F] : enumerate(Lines)) {
      F.Position = First;
      F.Position.back() = First.back() + Lane;
      Code.hoist(Inputs, F);
    }

    // There is a row for every member of every part.
    Values Totals = foldInTeam(TeamSize, Part.wide() * TeamSize, Length, Parts.wide() * TeamSize,
                               Rows, [&](ArrayRef<Int> At) { return foldRows(At); });
    Totals = M.update(Parts > 1, joined(Totals, {M.truth(true)}), [&] {
      const Int IsLast = leavePartials(Totals);
      const Values OfGroup = M.update(IsLast, Totals, [&] {
        return foldInTeam(min(TeamSize, Parts), M.i32(0), Parts, TeamSize, 4,
                          [&](ArrayRef<Int> At) { return foldPartials(At); });
      });
      return joined(OfGroup, {IsLast});
    });

    M.when(M.wrap(Totals.pop_back_val()) & HasLines & (Place == 0), [&] {
      for (auto [Lane, F] : enumerate(Lines)) {
        Fold.bind(Fold.setOf(Totals, Lane), F);
        Code.commit(effectsOf(S, false), F);
      }
    });
  }

private:
  /// Folds what the thread's lines have at these indices, with all the loads in flight.
  using Source = function_ref<Values(ArrayRef<Int>)>;

  Values forEachLine(function_ref<Values(unsigned)> Work) const {
    Values All;
    for (unsigned Lane = 0; Lane < Width; ++Lane)
      append_range(All, Work(Lane));
    return All;
  }

  Values load(Value *Array, Int First) {
    return forEachLine([&](unsigned Lane) { return Fold.load(Array, First + Lane); });
  }

  void store(const Values &All, Value *Array, Int First) {
    for (unsigned Lane = 0; Lane < Width; ++Lane)
      Fold.store(Fold.setOf(All, Lane), Array, First + Lane);
  }

  Values loadAcrossLines(NodeId Id, Frame &First) {
    const Node &N = S.Nodes[Id];
    if (isSameForAllLines(S, N))
      return Values(Width, Code.evaluate(Id, First));
    const AtLine Line(M, N.Where);
    Value *Address = Code.addressOf(Id, First);
    return loadVector(M, N.Type, Width, [&](unsigned At) { return M.offset(Address, At); });
  }

  Values foldRows(ArrayRef<Int> Indices) {
    std::vector<Frames> Elements(Width);
    for (const Int Row : Indices) {
      for (auto [Line, Own] : zip_equal(Lines, Elements))
        Own.emplace_back(Frame{&Line, Line.Position}).Position.push_back(Row);
      for (NodeId Id : Inputs)
        if (S.Nodes[Id].Kind == NodeKind::Load && S.Nodes[Id].Varies == Scope::Element)
          for (auto [Own, Loaded] : zip_equal(Elements, loadAcrossLines(Id, Elements[0].back())))
            Own.back().Known[Id] = Loaded;
    }
    return forEachLine([&](unsigned Lane) { return Fold.overFrames(Elements[Lane]); });
  }

  Values foldPartials(ArrayRef<Int> Indices) {
    SmallVector<Values> Loaded(map_range(Indices, [&](Int Index) {
      return load(M.pointerWord(format::ScratchWord), Count * Index + FirstLine);
    }));
    Values Sum = Loaded.front();
    for (const Values &Next : drop_begin(Loaded))
      Sum = Fold.combineSets(Sum, Next);
    return Sum;
  }

  /// Over `First`, `First + Step`, ... before `End`, of which there is at least one.
  Values foldEvery(Int First, Int End, Int Step, unsigned Batch, Source Next) {
    auto Add = [&](Int From, Int To, unsigned Together, const Values &Initial) {
      return M.loop(From, To, Step * Together, Initial, [&](Int At, const Values &Sum) {
        SmallVector<Int> Indices;
        for (unsigned Item = 0; Item < Together; ++Item)
          Indices.push_back(At + Step * Item);
        const Values Own = Next(Indices);
        return M.update(At != First, Own, [&] { return Fold.combineSets(Sum, Own); });
      });
    };
    const Int Rest = First + ceilDiv(End - First, Step) / Batch * Batch * Step;
    const Values Sum = Add(First, Rest, Batch, Fold.blanks(Width));
    return Batch > 1 ? Add(Rest, End, 1, Sum) : Sum;
  }

  /// The first `Members` fold the indices from `Start` plus their place on, and the first of them
  /// gets the total. Holds barriers.
  Values foldInTeam(Int Members, Int Start, Int End, Int Step, unsigned Batch, Source Next) {
    const Values Own = M.update(HasLines & (Place < Members), Fold.blanks(Width),
                                [&] { return foldEvery(Start + Place, End, Step, Batch, Next); });
    auto IsShared = [&](const Values &State) { return M.wrap(State.back()) > 1; };
    // The upper half hands over to the lower. A member does so once, so one barrier is enough.
    Values Total = M.repeat(joined(Own, {Members}), IsShared, [&](Values Sum) {
      const Int Left = M.wrap(Sum.pop_back_val()), Half = ceilDiv(Left, 2);
      M.when((Place >= Half) & (Place < Left), [&] { store(Sum, Exchange, M.thread() * Width); });
      M.barrier();
      Sum = M.update(HasLines & (Place + Half < Left), Sum, [&] {
        return Fold.combineSets(Sum, load(Exchange, (M.thread() + Half * Across) * Width));
      });
      return joined(Sum, {Half});
    });
    Total.pop_back();
    return Total;
  }

  /// Returns whether the block is the last of its group.
  Int leavePartials(const Values &Totals) {
    M.when(HasLines & (Place == 0),
           [&] { store(Totals, M.pointerWord(format::ScratchWord), Count * Part + FirstLine); });
    M.barrier();
    return M.arrivesLast(M.offset(M.pointerWord(format::ArenaWord), Group * 4), Parts);
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const unsigned Width, Rows;
  Frame Uniform;
  Folds Fold;
  const NodeIds Inputs;
  Frames Lines;
  const Int Count, Length, Groups, Parts, Across, TeamSize, Place, Group, Part, FirstLine, HasLines;
  Value *Exchange;
};

} // namespace

bool foldsLinesTogether(const Stage &S) {
  return foldGroups(S).size() == 1 && !S.KeepsOrder && largestFoldGroup(S) <= 16 &&
         effectsOf(S, true).empty();
}

void offerColumns(Offers &Offered) {
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  if (!foldsLinesTogether(S) || S.Extents.size() < 2 ||
      none_of(S.Operands, [](const Operand &O) { return O.IsVector && !O.IsSameForAllLines; }))
    return;
  const unsigned Width = std::min(Offered.vectorWidth(), bit_floor(64 / Offered.FoldedBytes));
  if (Width == 1)
    return;
  const unsigned InFlight = Offered.Options.SmallTiles ? 32 : Tuned.ColumnsBytes;
  Variant &V =
      Offered.add("columns", Tuned.ColumnsThreads, Offered.itemsFor(InFlight, Width, 32), Width);

  const unsigned Rows = V.Items / Width;
  const HostInt Lines = V.Space.count(), Length = V.Space.length(), Vectors = Lines / Width;
  // A warp's worth side by side, or more if the columns are too short to keep a team busy.
  const HostInt Most =
      bitFloor(max(V.Threads / ceilDiv(Length, Rows * Tuned.LeastSteps), WarpSize));
  const HostInt Across = min(Vectors, Most), Groups = ceilDiv(Vectors, Across);
  const HostInt Steps = Length / (V.Threads / Across * Rows);
  const HostInt ForSpeed =
      min(ceilDiv(Tuned.WantedColumnsBlocks, Groups), Steps / Tuned.LeastSteps);
  const HostInt Parts = max(max(ForSpeed, ceilDiv(Steps, MostSteps)), 1);

  V.Blocks = Groups * Parts;
  V.Applies = Length > 0 && V.Space.allowsVectorsOfLines(Width) && V.Blocks <= INT32_MAX &&
              (Parts == 1 || Groups <= ArenaCounters);
  V.IsPreferred = !V.Space.hasRows();
  V.ScratchBytes = select(Parts > 1, Lines * Parts * alignTo(Offered.FoldedBytes, 16), 0);
  V.ArenaBytes = select(Parts > 1, ArenaCounterBytes, 0);
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    ColumnsSkeleton(Code, Shape, {Across, Groups, Parts}).emit();
  };
}

} // namespace axlec
