// List scheduling. Roots are taken once all they read is placed, those with the fewest reductions
// behind them first, and each joins the earliest stage in which it is legal.
#include "Schedule.h"
#include "IR/Limits.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace axlec {

/// Beyond this a stage's folds would no longer fit in shared memory.
static constexpr unsigned MaxAccumulatorBytes = 1024;

/// Each phase computes the maps of those before it again.
static constexpr unsigned MaxPhases = 4;

Shape Group::lineShape() const { return Axis == AllAxes ? Shape{} : without(Domain, *Axis); }

bool Schedule::readsBeforeStore(const Kernel &K, ValueId Root, const Read &R, ValueId Store,
                                Placement StoreAt) const {
  const Placement ReadAt = Root == Store ? StoreAt : Places.at(Root);
  const Footprint Written = writtenBy(K, Store);
  if (ReadAt.Group < StoreAt.Group || !mayOverlap(K.Sizes, R.Where, Written))
    return true;
  if (ReadAt.Group > StoreAt.Group)
    return false;
  if (Written.Domain.empty())
    return true; // one thread stores it, after all others are done
  // All threads of a line may evaluate what is per line, but only one evaluates a store.
  return isSameOrApart(R.Where, Written) && ReadAt.PerLine == StoreAt.PerLine &&
         (!StoreAt.PerLine || K[Root].is(op::Writer));
}

namespace {

struct Hazard {
  ValueId Reader;
  const Read *What;
  ValueId Store;
};

struct Links {
  SmallVector<ValueId> Needs;      // roots whose results it reads, and the store before it
  std::vector<Hazard> Hazards;     // in which it is the reader or the store
  unsigned Round = 0;              // reductions on the longest path to it
  SmallVector<ValueId> Successors; // those that need it
  unsigned UnplacedNeeds = 0, UnplacedReaders = 0;
  bool Contracts = false;
  Division AmongRanks;
};

/// Why a root cannot be in a stage.
struct Obstacle {
  std::string Reason;
  Location Where;
};

class Scheduler {
public:
  Scheduler(Kernel &K, const DataLayout &Layout) : K(K), Layout(Layout), Graph(K.Ops.size()) {
    if (K.hasShards())
      divide();
  }

  /// Returns nothing if it had to change the kernel instead.
  std::optional<Schedule> run() {
    link();
    if (detachStoresFromTheirTargets())
      return std::nullopt;
    while (!Ready.empty() && S.Groups.size() <= limits::Stages) {
      // A store waits for the readers of what it overwrites, unless they wait for it.
      auto Next = min_element(Ready, [&](ValueId A, ValueId B) { return urgency(A) < urgency(B); });
      const ValueId Root = *Next;
      Ready.erase(Next);
      if (!place(Root))
        return std::nullopt;
      release(Root);
    }
    for (Group &G : S.Groups)
      if (!G.Contraction)
        G.Contraction = findSides(K.Ops, rootsOfElements(G));
    return std::move(S);
  }

private:
  void divide() {
    Divisions Of(K);
    for (auto [Id, O] : enumerate(K.Ops))
      if (O.is(op::Root))
        Graph[Id].AmongRanks = Of.ofRoot(Id);
  }

  /// With the group's numbers for the axes. A piece's partial result goes with its reduction.
  Division divisionIn(const Group &G, ValueId Root, bool PerLine) const {
    if (K[Root].Kind == OpKind::Store && K[Root].Cut)
      return G.AmongRanks;
    Division Own = Graph[Root].AmongRanks;
    if (PerLine && Own.Axis)
      *Own.Axis += *Own.Axis >= size_t(*G.Axis);
    return Own;
  }

  std::tuple<bool, bool, unsigned, bool, bool, ValueId> urgency(ValueId Root) const {
    // Scalar work goes late, when there may be a reduction's last thread to take it. A contraction
    // goes later still, so that all which meets its results is there for it. Likewise what ranks
    // share comes after the small things that it may wait for.
    return {Graph[Root].UnplacedReaders != 0,
            Graph[Root].Contracts,
            Graph[Root].Round,
            domainOf(Root).empty(),
            Graph[Root].AmongRanks.IsDivided,
            Root};
  }

  SmallVector<ValueId> rootsOfElements(const Group &G) const {
    return filter_to_vector(G.Roots, [&](ValueId Root) { return !S.Places.at(Root).PerLine; });
  }

  /// Reading such a result again costs less than tiles that must suit a further fold.
  bool isStoredProduct(ValueId Root) const {
    auto IsFirstFold = [&](ValueId User) {
      return K[User].Kind == OpKind::Reduce && none_of(Graph[User].Needs, [&](ValueId Need) {
               return is_contained(Graph[Root].Successors, Need);
             });
    };
    return K[Root].Factors != factors::none && !all_of(Graph[Root].Successors, IsFirstFold);
  }

  /// The sides with which a group can also fold its results by this root.
  std::optional<Sides> sidesToFoldAcross(const Group &G, ValueId Root) const {
    const Op &O = K[Root];
    if (O.Kind != OpKind::Reduce || !G.HasReduction || O.Axis == AllAxes || O.Cut ||
        domainOf(Root) != G.lineShape() ||
        G.AcrossBytes + accumulatorBytes(O) > MostContractedBytes)
      return std::nullopt;
    const SmallVector<ValueId> Inner = rootsOfElements(G);
    if (any_of(Inner, [&](ValueId Id) { return isStoredProduct(Id); }))
      return std::nullopt;
    const bool ReadsResults =
        any_of(S.Reads.at(Root), [&](const Read &R) { return is_contained(Inner, R.Source); });
    const std::optional<Sides> Found =
        ReadsResults ? findSides(K.Ops, Inner, axisBehind(K[Inner.front()], O)) : std::nullopt;
    return Found && G.Contraction.value_or(*Found).Columns == Found->Columns ? Found : std::nullopt;
  }

  const Shape &domainOf(ValueId Root) const { return K[subjectOf(K[Root])].Extents; }

  int axisOf(ValueId Fold) const {
    return domainOf(Fold).size() == 1 && !inPlaceOfFolds(K[Fold]) ? AllAxes : K[Fold].Axis;
  }

  static std::optional<OpKind> inPlaceOfFolds(const Op &O) {
    return O.Kind == OpKind::Sweep || O.Kind == OpKind::Sort ? std::optional(O.Kind) : std::nullopt;
  }

  bool isWindow(ValueId Root) const {
    return K[Root].Kind == OpKind::Sort && K[Root].Extents != domainOf(Root);
  }

  /// A Compact scans its mask, to count the elements before each.
  static bool accumulates(const Op &O) { return O.Function || O.Kind == OpKind::Compact; }

  unsigned accumulatorBytes(const Op &O) const {
    return O.Function ? Layout.getTypeAllocSize(O.Type).getFixedValue() : sizeof(int64_t);
  }

  bool masksBy(const Op &O, const Read &R) const {
    return O.Kind == OpKind::Compact && any_of(readsBehind(K, O.Operands[2]), [&](const Read &Own) {
             return Own.Source == R.Source;
           });
  }

  void link() {
    DenseMap<ValueId, ValueId> NextVersion;
    SmallVector<ValueId> Roots;
    for (auto [Id, O] : enumerate(K.Ops)) {
      if (O.is(op::Writer))
        NextVersion[O.Operands[0]] = Id;
      if (O.is(op::Root)) {
        Roots.push_back(Id);
        S.Reads[Id] = readsOf(K, Id);
        Graph[Id].Contracts = findSides(K.Ops, Id).has_value();
      }
    }
    auto Need = [&](ValueId Root, ValueId Other) {
      if (!K[Other].is(op::Root))
        return;
      Graph[Root].Needs.push_back(Other);
      ++Graph[Root].UnplacedNeeds;
      Graph[Other].Successors.push_back(Root);
    };
    for (ValueId Root : Roots) {
      if (K[Root].is(op::Writer))
        Need(Root, K[Root].Operands[0]);
      for (const Read &R : S.Reads[Root]) {
        Need(Root, producerOf(K, R));
        for (auto It = NextVersion.find(R.Source); It != NextVersion.end();
             It = NextVersion.find(It->second))
          addHazard({Root, &R, It->second});
      }
      if (Graph[Root].Needs.empty())
        Ready.push_back(Root);
    }
  }

  void addHazard(const Hazard &H) {
    if (!mayOverlap(K.Sizes, H.What->Where, writtenBy(K, H.Store)))
      return;
    Graph[H.Store].Hazards.push_back(H);
    if (H.Reader == H.Store)
      return;
    Graph[H.Reader].Hazards.push_back(H);
    ++Graph[H.Store].UnplacedReaders;
  }

  /// These need a temporary wherever they are placed. Adding all at once saves a restart for each.
  bool detachStoresFromTheirTargets() {
    for (auto [Store, Own] : enumerate(Graph)) {
      const auto InTheWay = filter_to_vector(Own.Hazards, [&](const Hazard &H) {
        return H.Reader == H.Store && !S.readsBeforeStore(K, Store, *H.What, Store, {});
      });
      if (all_of(InTheWay, [&](const Hazard &H) { return !axesThatVary(K[H.What->By]).empty(); }))
        for_each(InTheWay, [&](const Hazard &H) { keepRepeated(H); });
      else
        insertTemporary(InTheWay.front());
    }
    return K.Ops.size() > Graph.size();
  }

  /// None unless it is a view that repeats its elements along some other axis.
  static SmallVector<size_t> axesThatVary(const Op &View) {
    if (View.Kind != OpKind::View)
      return {};
    const auto Axes =
        filter_to_vector(seq(View.rank()), [&](size_t Axis) { return dependsOn(View.Map, Axis); });
    return Axes.size() < View.rank() ? Axes : SmallVector<size_t>();
  }

  /// Copies the row or the column that a store reads, as in an elimination step, and not its value.
  void keepRepeated(const Hazard &H) {
    Op Once = K[H.What->By];
    if (Once.Operands[0] != H.What->Source)
      return; // for another store
    const SmallVector<size_t> Axes = axesThatVary(Once);
    const IndexMap Outer = identityMap(Once.rank()), Inner = identityMap(Axes.size());
    IndexMap Within(Once.rank(), {SizeTable::Zero, Shape(Axes.size(), SizeTable::Zero)}), Repeated;
    const SizeId Size = K.Sizes.product(Once.Extents);
    Shape Extents;
    for (auto [Index, Axis] : enumerate(Axes)) {
      Within[Axis] = Inner[Index];
      Repeated.push_back(Outer[Axis]);
      Extents.push_back(K.Sizes.apply(SizeOp::SMin, Once.Extents[Axis], Size));
    }
    Once.Map = compose(K.Sizes, Once.Map, Within, Extents);
    Once.Extents = Extents;
    const ValueId Copy =
        K.append({.Kind = OpKind::Materialize,
                  .Type = Once.Type,
                  .Extents = Extents,
                  .Operands = {K.append(Once)},
                  .Reason = "the store would overwrite elements that it has yet to read",
                  .Where = K[H.Store].Where});
    K.Ops[H.What->By].Operands = {Copy};
    K.Ops[H.What->By].Map = Repeated;
  }

  void release(ValueId Root) {
    for (const Hazard &H : Graph[Root].Hazards)
      if (H.Reader == Root && H.Store != Root)
        --Graph[H.Store].UnplacedReaders;
    const unsigned Round =
        Graph[Root].Round + is_contained({OpKind::Reduce, OpKind::Bands}, K[Root].Kind);
    for (ValueId Successor : Graph[Root].Successors) {
      Graph[Successor].Round = std::max(Graph[Successor].Round, Round);
      if (--Graph[Successor].UnplacedNeeds == 0)
        Ready.push_back(Successor);
    }
  }

  unsigned earliestGroup(ValueId Root) const {
    unsigned Earliest = 0;
    for (ValueId Need : Graph[Root].Needs)
      Earliest = std::max(Earliest, S.Places.at(Need).Group);
    for (const Hazard &H : Graph[Root].Hazards)
      if (H.Store == Root && S.Places.contains(H.Reader))
        Earliest = std::max(Earliest, S.Places.at(H.Reader).Group);
    return Earliest;
  }

  bool place(ValueId Root) {
    std::optional<Obstacle> First;
    Placement At;
    for (At.Group = earliestGroup(Root); At.Group < S.Groups.size(); ++At.Group) {
      std::optional<Obstacle> Found = obstacle(Root, At);
      if (!Found)
        break;
      if (!First)
        First = Found;
    }
    if (At.Group == S.Groups.size()) {
      At = {At.Group};
      S.Groups.push_back({domainOf(Root)});
      if (First)
        S.Missed.push_back({At.Group, {true, K[Root].Where, reasonText(*First)}});
    }
    S.Places[Root] = At;

    for (const Hazard &H : Graph[Root].Hazards)
      if (H.Reader == Root && S.Places.contains(H.Store) &&
          !S.readsBeforeStore(K, Root, *H.What, H.Store, S.Places.at(H.Store))) {
        insertTemporary(H);
        return false;
      }

    Group &G = S.Groups[At.Group];
    if (At.PerLine && accumulates(K[Root])) {
      G.Contraction = sidesToFoldAcross(G, Root);
      G.AcrossBytes += accumulatorBytes(K[Root]);
    }
    G.AmongRanks.add(divisionIn(G, Root, At.PerLine));
    G.Roots.push_back(Root);
    if (!At.PerLine && accumulates(K[Root])) {
      G.Axis = axisOf(Root);
      G.Along = inPlaceOfFolds(K[Root]);
      if (isWindow(Root))
        G.Window = K[Root].Extents[K[Root].Axis];
      G.HasReduction |= K[Root].Kind == OpKind::Reduce;
      G.AccumulatorBytes += accumulatorBytes(K[Root]);
    }
    return true;
  }

  static std::string reasonText(const Obstacle &O) {
    return O.Where.Line ? formatv("{0} (line {1})", O.Reason, O.Where.Line) : O.Reason;
  }

  /// Completes `At`, and says why the root cannot be there.
  std::optional<Obstacle> obstacle(ValueId Root, Placement &At) const {
    const Group &G = S.Groups[At.Group];
    const Op &O = K[Root];
    const Location &Start = K[G.Roots.front()].Where;
    const bool FoldsAcross = sidesToFoldAcross(G, Root).has_value();
    At.PerLine =
        FoldsAcross || (!accumulates(O) && G.HasReduction && domainOf(Root) == G.lineShape());
    At.FoldsBefore = 0;
    if (!G.AmongRanks.suits(divisionIn(G, Root, At.PerLine)))
      return Obstacle{"the ranks share the stage before in another way", Start};
    if (FoldsAcross)
      return unavailableValue(Root, At);
    if (!At.PerLine && G.Contraction)
      return Obstacle{"the stage before already folds along two axes", Start};
    if (!At.PerLine && domainOf(Root) != G.Domain)
      return Obstacle{"its shape is not known to be that of the stage before", Start};
    if (G.Window || isWindow(Root))
      return Obstacle{"a selection by rank visits only some elements in order", Start};
    if (accumulates(O) && G.Axis && (G.Along == OpKind::Sort || O.Kind == OpKind::Sort))
      return Obstacle{"a sort shares its stage only with maps", Start};
    if (accumulates(O) && G.Axis && G.Along != inPlaceOfFolds(O))
      return Obstacle{"a sweep has one thread for each line, and a fold many", Start};
    if (accumulates(O) && G.Axis && G.Axis != axisOf(Root))
      return Obstacle{"the stage before folds along another axis", Start};
    if (accumulates(O) && G.AccumulatorBytes + accumulatorBytes(O) > MaxAccumulatorBytes)
      return Obstacle{"the stage before has no room for more accumulators", Start};
    if (auto Found = unavailableValue(Root, At))
      return Found;
    return O.is(op::Writer) ? conflictingAccess(Root, At) : std::nullopt;
  }

  /// A value of the same stage is at hand only to the thread that has just computed it.
  std::optional<Obstacle> unavailableValue(ValueId Root, Placement &At) const {
    const Group &G = S.Groups[At.Group];
    for (const Read &R : S.Reads.at(Root)) {
      const ValueId Producer = producerOf(K, R);
      const Op &P = K[Producer];
      if (!P.is(op::Root) || S.Places.at(Producer).Group != At.Group)
        continue;
      if (P.Kind == OpKind::Bands)
        return Obstacle{"it folds what each band of rows has left", P.Where};
      const Placement From = S.Places.at(Producer);
      if (From.PerLine && P.Kind == OpKind::Reduce)
        return Obstacle{"it needs the finished result of a reduction", P.Where};
      const bool IsPerLine = From.PerLine || P.Kind == OpKind::Reduce;
      Footprint Own = P.is(op::Writer) ? writtenBy(K, Producer) : readAt(K, Producer).Where;
      if (IsPerLine && !At.PerLine) {
        if (G.Axis == AllAxes || P.is(op::Writer))
          return Obstacle{"it needs the finished result of a reduction", P.Where};
        Own = {G.Domain, identityMap(G.Domain.size())};
        Own.Map->erase(Own.Map->begin() + *G.Axis);
      }
      if (R.Where != Own || (At.PerLine && !IsPerLine))
        return Obstacle{"it reads other elements than the one just computed", P.Where};
      At.FoldsBefore = std::max(At.FoldsBefore, From.FoldsBefore + P.is(op::Fold));
      if (K[Root].is(op::Fold) && At.FoldsBefore >= MaxPhases)
        return Obstacle{"the stage before already sweeps each line several times", P.Where};
      if (At.FoldsBefore > 0 && K[Root].Kind == OpKind::Scan && axisOf(Root) == AllAxes)
        return Obstacle{"it scans the result of another scan", P.Where};
      if ((From.FoldsBefore > 0 || P.is(op::Fold)) && masksBy(K[Root], R))
        return Obstacle{"its mask needs the result of a scan", P.Where};
    }
    return std::nullopt;
  }

  std::optional<Obstacle> conflictingAccess(ValueId Store, const Placement &At) const {
    for (const Hazard &H : Graph[Store].Hazards)
      if (H.Store == Store && S.Places.contains(H.Reader) &&
          !S.readsBeforeStore(K, H.Reader, *H.What, Store, At))
        return Obstacle{"it overwrites elements that other threads read", K[H.Reader].Where};

    const Footprint Written = writtenBy(K, Store);
    for (ValueId Earlier = K[Store].Operands[0];
         K[Earlier].is(op::Writer) && S.Places.at(Earlier).Group == At.Group;
         Earlier = K[Earlier].Operands[0]) {
      const Footprint Other = writtenBy(K, Earlier);
      const bool SameThread = Other == Written || (Other.Domain.empty() && Written.Domain.empty());
      if (!SameThread && !areApart(K, Store, Earlier))
        return Obstacle{"it overwrites elements that other threads write", K[Earlier].Where};
    }
    return std::nullopt;
  }

  /// A store that reads its own target computes its value first. Any other reader that comes too
  /// late, or whose mask and indices may read the target too, gets a copy of the old contents,
  /// or only of what it gathers if that has fewer axes.
  void insertTemporary(const Hazard &H) {
    const bool IsOwn = H.Reader == H.Store && K[H.Store].Kind == OpKind::Store;
    const ValueId Part = H.What->By;
    const bool KeepsPart =
        K[Part].Kind == OpKind::Gather && K[Part].rank() < K[H.What->Source].rank() &&
        (K[H.Reader].Kind != OpKind::Materialize || subjectOf(K[H.Reader]) != Part);
    const ValueId Kept = IsOwn ? subjectOf(K[H.Store]) : KeepsPart ? Part : H.What->Source;
    const ValueId Copy = K.Ops.size();
    if (IsOwn)
      K.Ops[H.Store].Operands[1] = Copy;
    else
      for (Op &User : K.Ops)
        std::replace(User.Operands.begin() + User.is(op::Writer), User.Operands.end(), Kept, Copy);
    K.append({.Kind = OpKind::Materialize,
              .Type = K[Kept].Type,
              .Extents = K[Kept].Extents,
              .Operands = {Kept},
              .Reason = IsOwn ? "the store would overwrite elements that it has yet to read"
                              : "the old elements are needed after the store",
              .Where = K[H.Store].Where});
  }

  Kernel &K;
  const DataLayout &Layout;
  std::vector<Links> Graph;
  std::vector<ValueId> Ready;
  Schedule S;
};

} // namespace

Schedule schedule(Kernel &K, const DataLayout &Layout) {
  while (true)
    if (std::optional<Schedule> Done = Scheduler(K, Layout).run())
      return std::move(*Done);
}

} // namespace axlec
