// The loop along a row, and what decides between its plain body and its general one.
#include "Lanes.h"

#include "IR/IndexFunctions.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace axlec::cpu {

/// Whether the planner has guessed at the operands' layouts along that axis.
static bool isPlanned(const Stage &S, const Course &Along) {
  return Along.Usual == (S.Axis == AllAxes ? S.Extents.size() - 1 : size_t(S.Axis)) &&
         any_of(S.Operands, [](const Operand &O) { return O.Usual.Pitch.has_value(); });
}

std::optional<int64_t> pitchOf(const Stage &S, const IndexSpace &Space, const Course &Along,
                               const Operand &O) {
  if (O.Strides.empty())
    return 0;
  if (const std::optional<int64_t> Known = Space.size(O.Strides[Along.Usual]).asConstant();
      Known || !O.isInMemory())
    return Known;
  return isPlanned(S, Along) ? O.Usual.Pitch : 1;
}

const Operand *leaderOf(const Stage &S, const Course &Along, const Operand &O) {
  return isPlanned(S, Along) && !O.Usual.IsAlone ? &S.Operands[O.Usual.Leader] : nullptr;
}

NodeIds interleavedWith(const Stage &S, const Course &Along, NodeId Store) {
  const Operand &First = S.Operands[S.Nodes[Store].Index];
  const int64_t Pitch = First.Usual.Pitch.value_or(0);
  if (!isPlanned(S, Along) || Pitch < 2 || Pitch > Access::MostPitch ||
      S.Nodes[Store].Type->isStructTy())
    return {};
  auto Partners = [&](std::optional<int64_t> Place) {
    return selectNodes(S, [&](const Node &N) {
      return N.Kind == NodeKind::Store && N.Varies == Scope::Element &&
             S.Operands[N.Index].Usual.Leader == First.Usual.Leader &&
             (!Place || S.Operands[N.Index].Usual.Place == First.Usual.Place + *Place);
    });
  };
  NodeIds Group;
  for (int64_t Place : seq(Pitch))
    if (const NodeIds Found = Partners(Place); Found.size() == 1)
      Group.push_back(Found.front());
  return std::ssize(Group) == Pitch && std::ssize(Partners({})) == Pitch ? Group : NodeIds{};
}

static NodeIds withInputs(const Stage &S, ArrayRef<NodeId> Users) {
  NodeIds All = inputsOf(S, Users);
  append_range(All, Users);
  return All;
}

static bool hasAddress(const Node &N) {
  return N.is(node::Writer) ||
         is_contained({NodeKind::Load, NodeKind::Gather, NodeKind::Index}, N.Kind);
}

static HostInt standStill(const IndexSpace &Space, ArrayRef<Quotient> Quotients, size_t Axis) {
  HostInt All = Space.count().like(1);
  for (const Quotient &Q : Quotients)
    All = All && Space.step(Q.Of.Steps, Axis) == 0 && standStill(Space, Q.Of.Quotients, Axis);
  return All;
}

HostInt Lanes::isPlain(const Stage &S, const IndexSpace &Space, const Course &Along,
                       ArrayRef<NodeId> Users) {
  HostInt Holds = Space.count().like(1);
  for (NodeId Id : withInputs(S, Users)) {
    if (!hasAddress(S.Nodes[Id]))
      continue;
    const Operand &O = S.Operands[S.Nodes[Id].Index];
    if (const std::optional<int64_t> Pitch = pitchOf(S, Space, Along, O))
      Holds = Holds && Space.stride(O, Along.Axis) == *Pitch;
    if (O.Usual.IsAffine)
      Holds = Holds && Space.isAffine(O);
    else if (none_of(O.Quotients, [&](const Quotient &Q) { return Q.Of.dependsOn(Along.Usual); }))
      Holds = Holds && standStill(Space, O.Quotients, Along.Axis);
    if (const Operand *Leader = leaderOf(S, Along, O))
      Holds = Holds && Space.size(O.Offset) - Space.size(Leader->Offset) ==
                           O.Usual.Place - Leader->Usual.Place;
  }
  return Holds;
}

/// A quotient that is the same at both ends is so in between, if those within it are.
Int Lanes::staysStraight(ArrayRef<Quotient> Quotients) {
  const Frame First{.Position = Position};
  Frame Last = First;
  Last.Position[Way.Axis] = Last.Position[Way.Axis] + (Way.Width - 1);
  Int Holds = M.truth(true);
  for (const Quotient &Q : Quotients) {
    const Int Begins = Code.sumOf(Q, First);
    Holds = Holds & (Begins == Code.sumOf(Q, Last));
    Holds = Holds & staysStraight(Q.Of.Quotients);
  }
  return Holds;
}

Int Lanes::guess(ArrayRef<NodeId> Nodes) {
  Int Holds = M.truth(true);
  if (Position.size() < S.Extents.size())
    return Holds;
  auto AreShared = [&](auto Operands) {
    return all_of(Operands, [&](NodeId Id) { return Known.contains(Id) && !isWide(Id); });
  };
  for (NodeId Id : Nodes) {
    const Node &N = S.Nodes[Id];
    if (Known.contains(Id))
      continue;
    if (hasAddress(N) && bends(Id)) {
      Holds = Holds & staysStraight(Code.operandOf(Id).Quotients);
      Straight.insert(Id);
    }
    if (N.Kind == NodeKind::Call && edgeRuleOf(N.Function).value_or(beyond::fill) != beyond::fill &&
        AreShared(drop_begin(N.Operands)))
      if (const std::optional<Run> Inner = runOf(N.Operands[0])) {
        // None of them rises faster than its argument, so the ends tell.
        const Int Span = Inner->Step * (Way.Width - 1);
        auto At = [&](Int Place) {
          return M.wrap(Code.call(N, {Place, evaluate(N.Operands[1]), evaluate(N.Operands[2])}));
        };
        const Int First = At(Inner->First);
        Holds = Holds & (At(Inner->First + Span) - First == Span);
        Runs.try_emplace(Id, Run{First, Inner->Step});
      }
    if (N.Kind == NodeKind::Gather &&
        AreShared(
            map_range(seq(N.Operands.size() / 2), [&](size_t I) { return N.Operands[2 * I]; })))
      if (const std::optional<Run> Indices = runOfIndices(N.Operands, stridesIn(N.Operands));
          Indices && !isa<Constant>(static_cast<Value *>(Indices->Step)) && !N.isMasked()) {
        Holds = Holds & (Indices->Step + strideOf(Id, Way.Axis) == 1);
        Dense.insert(Id);
      }
  }
  return Holds;
}

/// Else LLVM would prepare the general body's addresses in the plain loop, and in all around it.
static Int hidden(Emitter &E, Int Number) {
  FunctionType *Same = FunctionType::get(E.getInt64Ty(), {E.getInt64Ty()}, false);
  CallInst *Call =
      E.CreateCall(InlineAsm::get(Same, "", "=r,0", /*hasSideEffects=*/true), {Number});
  Call->setOnlyAccessesInaccessibleMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return E.wrap(Call);
}

/// Whether to visit a place again does no harm. A stage reads what it writes only at the same
/// place, so the two would have one base.
static Int mayRepeat(BlockCode &Code, ArrayRef<NodeId> Users, ArrayRef<NodeId> Nodes) {
  constexpr size_t MostPairs = 128;
  const Stage &S = Code.S;
  auto AreOf = [&](std::initializer_list<NodeKind> Kinds) {
    return [&S, Kinds](NodeId Id) { return is_contained(Kinds, S.Nodes[Id].Kind); };
  };
  const auto Stores = filter_to_vector(Users, AreOf({NodeKind::Store}));
  const auto Loads = filter_to_vector(Nodes, AreOf({NodeKind::Load, NodeKind::Gather}));
  Int Holds = Code.M.truth(false);
  if (Stores.empty() || !all_of(Users, AreOf({NodeKind::Store, NodeKind::Guard})) ||
      any_of(Nodes, AreOf({NodeKind::Scan, NodeKind::Sweep, NodeKind::Sort})) ||
      Stores.size() * Loads.size() > MostPairs)
    return Holds;
  Holds = !Holds;
  for (NodeId Store : Stores)
    for (NodeId Load : Loads)
      Holds = Holds & Code.M.wrap(Code.M.CreateICmpNE(Code.baseOf(Store), Code.baseOf(Load)));
  return Holds;
}

Values Lanes::walk(const Course &Along, Int Begin, Int End, ArrayRef<NodeId> Users,
                   const Values &Carried, Visitor Visit, std::optional<Int> MayBePlain) const {
  const int64_t Width = Along.Width;
  Lanes General = *this;
  General.Position[Along.Axis] = Begin;
  General.hoist(Users, Along.Possible);
  Lanes Plain = General;
  auto Place = [&](Lanes Own, const Values &State) {
    Own.Way = Along;
    Own.Position[Along.Axis] = M.wrap(State.back());
    return Own;
  };
  auto Step = [&](Lanes &Own, Values State) {
    const Int Next = M.wrap(State.pop_back_val()) + Width;
    return joined(Visit(Own, State), {Next});
  };
  auto IsLeft = [&](const Values &State) { return M.wrap(State.back()) < End; };

  // The plain body of a very large stage would save little, and take as long to compile.
  constexpr size_t MostPlainNodes = 1024;
  const NodeIds Nodes = withInputs(S, Users);
  const bool HasPlain = Width > 1 && Nodes.size() <= MostPlainNodes;
  Int PlainEnd = Begin;
  if (HasPlain) {
    Plain.hoist(Users, 1u << Along.Usual);
    Plain.IsPlain = true;
    Plain.Count = M.i64(Width);
    Plain.Mask = M.getAllOnesMask(ElementCount::getFixed(Width));
    const Int Holds = M.fromHost(isPlain(S, Code.Space, Along, Users)) != 0;
    PlainEnd = select(MayBePlain ? Holds & *MayBePlain : Holds, End - (Width - 1), Begin);
  }
  // A last vector that overlaps the one before it is far cheaper than one with a mask.
  const Int Overlaps = HasPlain && Carried.empty()
                           ? mayRepeat(Code, Users, Nodes) & (PlainEnd > Begin)
                           : M.truth(false);
  Values Final = M.repeat(joined(Carried, {Begin}), IsLeft, [&](Values State) {
    std::optional<Lanes> Guessed;
    if (HasPlain)
      State = M.repeat(
          State,
          [&](const Values &Now) {
            const Int Holds = Guessed.emplace(Place(Plain, Now)).guess(Nodes);
            return Holds & (M.wrap(Now.back()) < PlainEnd);
          },
          [&](const Values &Now) { return Step(*Guessed, Now); });
    const Int Reached = M.wrap(State.back());
    const Int StepsBack = Overlaps & (Reached >= PlainEnd) & (Reached < End);
    State.back() = select(StepsBack, End - Width, Reached);
    return M.update(HasPlain ? IsLeft(State) & !StepsBack : M.truth(true), State, [&] {
      Lanes Own = Place(General, State);
      if (Width > 1) {
        for (Int &Index : Own.Position)
          Index = hidden(M, Index);
        Own.Count = min(End - M.wrap(State.back()), Width);
        Own.Mask = firstLanes(M, Own.Count, Width);
      }
      return Step(Own, State);
    });
  });
  Final.pop_back();
  return Final;
}

} // namespace axlec::cpu
