#include "FlowLifter.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace axlec {

using format::Fault, format::StepKind;

static constexpr SizeId Zero = SizeTable::Zero, One = SizeTable::One;

FlowLifter::FlowLifter(const Flow &Ways, Kernel &K, FunctionPool &Pool, ArrayBuilder &Arrays,
                       Selections &Selected, ScalarLifter &Scalars, SizeLifter &Host,
                       DenseMap<Value *, Array> &Handles, Diagnoser &Problems)
    : Ways(Ways), K(K), Pool(Pool), Arrays(Arrays), Selected(Selected), Scalars(Scalars),
      Host(Host), Handles(Handles), Problems(Problems), Open(1) {
  Blocks.All = {{}, {.Predecessors = {0}}};
  Blocks.Roles.resize(K.Parameters.size());
}

// Blocks.

bool FlowLifter::isOfArguments(SizeId Id) {
  for (SizeId Next = OfArguments.size(); Next <= Id; ++Next)
    OfArguments.push_back(
        K.Sizes[Next].Op == SizeOp::Argument
            ? size_t(K.Sizes[Next].A) < K.Parameters.size() - K.Variables
            : all_of(K.Sizes.operands(Next), [&](SizeId Each) { return OfArguments[Each]; }));
  return OfArguments[Id];
}

/// A check that needs only the arguments moves to the start, before anything is written.
void FlowLifter::endBlock() {
  LiftedBlock &Own = Blocks.All.back();
  for (format::Check &C : std::exchange(K.Checks, {})) {
    if (is_contained({Fault::shape_mismatch, Fault::carried_shape, Fault::requirement}, C.What))
      known().Assumed.push_back(C);
    const std::optional<SizeId> Runs = known().Runs;
    if (!Runs || !isOfArguments(C.Holds) ||
        !all_of(concat<SizeId>(C.First, C.Second), [&](SizeId Id) { return isOfArguments(Id); })) {
      Own.Checks.push_back(std::move(C));
      continue;
    }
    C.Holds = K.Sizes.apply(SizeOp::Select, *Runs, C.Holds, One);
    for (SizeId &Id : C.First)
      Id = K.Sizes.apply(SizeOp::Select, *Runs, Id, Zero);
    Blocks.All.front().Checks.push_back(std::move(C));
  }
  Own.Assumed = known().Assumed;
  steps().push_back({StepKind::Run, block()});
}

void FlowLifter::startBlock(ArrayRef<unsigned> Predecessors) {
  Blocks.All.push_back({ValueId(K.Ops.size()), SmallVector<unsigned, 2>(Predecessors)});
  Arrays.startBlock([&](ValueId First) {
    if (K[First].Kind == OpKind::Parameter)
      return K[First].Index;
    const auto [Known, IsNew] = Blocks.Locals.try_emplace(First);
    if (IsNew)
      Known->second = addArray(Role::Place, K[First].Type, K[First].rank());
    return Known->second;
  });
}

std::optional<LiftedBlocks> FlowLifter::finish() {
  if (steps().empty())
    return std::nullopt;
  if (Ways.Stretches.empty())
    endBlock();
  K.Steps = std::move(steps());
  format::forEachStep(K.Steps, [&](format::Step &S) {
    SmallVector<SizeId *> Uses{&S.Condition};
    for (format::SizeWord &Each : concat<format::SizeWord>(S.Starts, S.Advances))
      Uses.push_back(&Each.Size);
    if (S.Kind == StepKind::If || S.Kind == StepKind::Loop)
      S.Sizes = K.Sizes.extract(Uses);
  });
  return std::move(Blocks);
}

// Variables.

unsigned FlowLifter::addArray(Role What, Type *Element, size_t Rank) {
  return addVariable(K, Blocks, What, format::Access::inout, Element, Rank);
}

unsigned FlowLifter::addInteger() {
  return addVariable(K, Blocks, Role::Place, format::Access::value, Arrays.indexType(), 0);
}

ValueId FlowLifter::read(unsigned Variable, Type *Element, Shape Extents) {
  return Arrays.append({.Kind = OpKind::Parameter,
                        .Type = Element,
                        .Extents = std::move(Extents),
                        .Index = Variable});
}

void FlowLifter::assign(unsigned Variable, ValueId Value) {
  const Op Like = K[Value];
  Arrays.append({.Kind = OpKind::Store,
                 .Type = Like.Type,
                 .Extents = Like.Extents,
                 .Operands = {read(Variable, Like.Type, Like.Extents), Value},
                 .Map = identityMap(Like.rank())});
}

/// As `SizeLifter` holds them.
ValueId FlowLifter::converted(ValueId Integer, Type *To) {
  Type *From = Arrays.typeOf(Integer);
  auto Build = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    return B.CreateIntCast(In[0], To, !From->isIntegerTy(1));
  };
  return From == To ? Integer : Arrays.call(Pool.build("convert", To, From, Build), Integer);
}

// Sizes from the data.

Shape FlowLifter::fetch(ArrayRef<ValueId> Integers) {
  std::vector<format::Step> Waits;
  Shape Sizes;
  for (ValueId Each : Integers) {
    const auto [Known, IsNew] = known().Fetched.try_emplace(Each);
    if (IsNew) {
      const unsigned Signal = addArray(Role::Signal, Arrays.indexType(), 0), Into = addInteger();
      assign(Signal, converted(Each, Arrays.indexType()));
      Waits.push_back({StepKind::Fetch, Signal, Into});
      Waits.back().Where = K.Ops.back().Where.line();
      Known->second = integer(Into);
    }
    Sizes.push_back(Known->second);
  }
  if (!Waits.empty()) {
    endBlock();
    append_range(steps(), Waits);
    startBlock(block());
  }
  return Sizes;
}

SizeId FlowLifter::onHost(Value *V, CallInst &User) {
  while (!Host.lift(V)) {
    const SmallVector<Value *> Missing =
        Host.missing(V, [&](Value *Part) { return Scalars.has(Part); });
    if (Missing.empty()) {
      Problems.refuse(DiagId::DeviceExtent, &User);
      return Zero;
    }
    const Shape Sizes =
        fetch(map_to_vector(Missing, [&](Value *Part) { return Scalars.valueOf(Part); }));
    for (auto [Part, Size] : zip_equal(Missing, Sizes))
      Host.learn(Part, Size);
  }
  return *Host.lift(V);
}

Array FlowLifter::compacted(const Array &X) {
  if (!X.Mask)
    return X;
  const std::pair Key(X.Base, Selected.firstSame(*X.Mask));
  if (const auto Known = known().Compacted.find(Key); Known != known().Compacted.end())
    return Known->second;
  const Array Room = Arrays.unwritten(X);
  Arrays.compact(Room, X.Base, *X.Mask);
  const Array Front = Arrays.snapshot(Room);
  const SizeId Length = K.Sizes.apply(SizeOp::SMax, fetch(Selected.count(X)).front(), Zero);
  return known().Compacted[Key] = Arrays.slice(Front, 0, Zero, One, Length);
}

// Scopes.

SizeId FlowLifter::isTaken(unsigned To, size_t Edge) {
  const unsigned From = Ways.Stretches[To].Edges[Edge].From;
  SizeId Taken = Conditions.at({From, To});
  for (unsigned Left : Ways.leftBy(From, To))
    if (!Ways.Scopes[Left].IsLoop)
      Taken = K.Sizes.apply(SizeOp::Select, Guards.at(Left), Taken, Zero);
  return Taken;
}

void FlowLifter::open(unsigned Scope) {
  const FlowScope &Own = Ways.Scopes[Scope];
  OpenScope New{{Own.IsLoop ? StepKind::Loop : StepKind::If}, known()};
  New.Step.IsOnDevice = Own.IsOnDevice;
  New.Step.Where = Own.Where.line();
  std::optional<SizeId> &Runs = New.Known.Runs;
  if (!Own.IsLoop && Own.IsOnDevice) {
    Runs.reset();
  } else if (!Own.IsLoop) {
    SizeId &Guard = New.Step.Condition;
    for (size_t Edge : seq(Ways.Stretches[Current].Edges.size()))
      Guard = K.Sizes.apply(SizeOp::Or, Guard, isTaken(Current, Edge));
    Guards[Scope] = Guard;
    Runs = Runs && isOfArguments(Guard)
               ? std::optional(K.Sizes.apply(SizeOp::Select, *Runs, Guard, Zero))
               : std::nullopt;
  }
  Open.push_back(std::move(New));
  Host.enterScope();
}

void FlowLifter::close(unsigned Scope) {
  const FlowScope &Own = Ways.Scopes[Scope];
  OpenScope Ended = std::move(Open.back());
  Open.pop_back();
  Host.leaveScope();
  Selected.forgetCounts();
  if (Own.IsOnDevice)
    Ended.Step.Subject = Signals.at(Scope);
  else if (Own.IsLoop)
    Ended.Step.Condition = isTaken(Own.First, 1);
  if (Own.IsLoop)
    for (const Stretch::Join &Each : Ways.Stretches[Own.First].Joins)
      if (const Meeting &Met = Meetings[Each.Call]; Each.IsOnHost && !Each.IsArray) {
        Ended.Step.Starts.push_back({Met.Sizes.at(0)[0], *Met.Variable});
        Ended.Step.Advances.push_back({Met.Sizes.at(1)[0], *Met.Variable});
      }
  steps().push_back(std::move(Ended.Step));
}

void FlowLifter::signal(unsigned Scope, ValueId Holds) {
  Type *Byte = Type::getInt8Ty(Arrays.indexType()->getContext());
  const auto [Known, IsNew] = Signals.try_emplace(Scope);
  if (IsNew)
    Known->second = addArray(Role::Signal, Byte, 0);
  assign(Known->second, converted(Holds, Byte));
}

void FlowLifter::enter(CallInst &Call) {
  const Stretch &Own = Ways.Stretches[++Current];
  const std::optional<unsigned> Opened = Ways.openedBy(Current);
  if (Opened)
    open(*Opened);
  if (Current > 0) {
    startBlock({});
    for (auto [Variable, Holder] : InMemory)
      Scalars.define(Variable, read(Holder, contentsType(*Variable)));
  } else {
    for (Instruction &I : Call.getFunction()->front())
      if (auto *Variable = dyn_cast<AllocaInst>(&I))
        InMemory.emplace_back(Variable, addArray(Role::Reshaped, contentsType(*Variable), 0));
  }
  FirstBlocks.push_back(block());
  for (const Stretch::Edge &Each : Own.Edges)
    if (Each.From < unsigned(Current))
      Blocks.All.back().Predecessors.push_back(LastBlocks[Each.From]);
  for (const Stretch::Join &Each : Own.Joins)
    define(Each, Opened && Ways.Scopes[*Opened].IsLoop);
}

void FlowLifter::leave(CallInst &Call) {
  const Stretch &Own = Ways.Stretches[Current];
  // Whatever has to wait comes first, since assignments must end their block.
  for (Value *Each : Call.args())
    if (const auto Known = Handles.find(Each); Known != Handles.end())
      compacted(Known->second);

  // Back to the loop's start first: the way out then has what that has checked.
  SmallVector<unsigned, 2> Successors = Own.Successors;
  sort(Successors);
  SmallVector<unsigned> Signalled;
  for (unsigned To : Successors) {
    const Stretch &Next = Ways.Stretches[To];
    const auto *Edge =
        find_if(Next.Edges, [&](const Stretch::Edge &E) { return E.From == unsigned(Current); });
    const std::optional<unsigned> Opened = Ways.openedBy(To);
    if (const std::optional<SizeId> Taken = Host.lift(Edge->IsTaken))
      Conditions[{Current, To}] = *Taken;
    if (Opened && Ways.Scopes[*Opened].IsOnDevice &&
        (!Ways.Scopes[*Opened].IsLoop || To <= unsigned(Current))) {
      signal(*Opened, Scalars.valueOf(Edge->IsTaken));
      Signalled.push_back(*Opened);
    }
    for (const Stretch::Join &Each : Next.Joins)
      contribute(Each, To, Edge - Next.Edges.begin());
    if (To <= unsigned(Current))
      Blocks.All[FirstBlocks[To]].Predecessors.push_back(block());
  }
  for (auto [Index, Scope] : enumerate(Ways.Scopes))
    if (Scope.IsOnDevice && Scope.Anchor == unsigned(Current) && !is_contained(Signalled, Index) &&
        any_of(drop_begin(Ways.Stretches[Scope.First].Edges, Scope.IsLoop),
               [&](const Stretch::Edge &E) { return Ways.Stretches[E.From].Scope != Own.Scope; }))
      signal(Index, Scalars.valueOf(ConstantInt::getFalse(Call.getContext())));
  for (auto [Variable, Holder] : InMemory)
    if (Scalars.has(Variable))
      assign(Holder, Scalars.valueOf(Variable));

  endBlock();
  LastBlocks.push_back(block());
  for (int S = Own.Scope; S != NoScope && Ways.Scopes[S].End == unsigned(Current) + 1;
       S = Ways.Scopes[S].Parent)
    close(S);
}

// Joins.

SizeId FlowLifter::chosen(unsigned To, const Meeting &Met, size_t Position) {
  std::optional<SizeId> Size;
  for (const auto &[Edge, Sizes] : Met.Sizes)
    Size = !Size || Size == Sizes[Position]
               ? Sizes[Position]
               : K.Sizes.apply(SizeOp::Select, isTaken(To, Edge), Sizes[Position], *Size);
  return Size.value_or(Zero);
}

void FlowLifter::define(const Stretch::Join &Join, bool IsLoop) {
  Meeting &Met = Meetings[Join.Call];
  Type *Own = Join.Call->getType();
  if (!Join.IsArray && Join.IsOnHost) {
    if (IsLoop)
      Met.Variable = addInteger();
    const SizeId Size = IsLoop ? integer(*Met.Variable) : chosen(Current, Met, 0);
    Host.define(Join.Call, Size);
    Scalars.define(Join.Call, converted(Arrays.sizeValue(Size), Own));
  } else if (!Join.IsArray) {
    if (!Met.Variable)
      Met.Variable = addArray(Role::Carried, Own, 0);
    Scalars.define(Join.Call, read(*Met.Variable, Own));
  } else if (Met.First && Met.First->IsPlace) {
    Handles[Join.Call] = *Met.First;
  } else if (Met.First) {
    Shape Extents;
    for (size_t Axis : seq(Met.First->rank()))
      Extents.push_back(chosen(Current, Met, Axis));
    if (Extents != Met.First->Extents)
      Blocks.Roles[*Met.Variable] = Role::Reshaped;
    Handles[Join.Call] =
        Arrays.whole(read(*Met.Variable, Met.Element, std::move(Extents)), Met.Stretching);
  }
}

void FlowLifter::contribute(const Stretch::Join &Join, unsigned To, size_t Edge) {
  Meeting &Met = Meetings[Join.Call];
  Value *Source = Join.Sources[Edge];
  if (!Join.IsArray && Join.IsOnHost) {
    Met.Sizes[Edge] = {*Host.lift(Source)};
  } else if (isa<UndefValue>(Source)) {
    return;
  } else if (Join.IsArray) {
    contributeArray(Join, To, Edge);
  } else {
    if (!Met.Variable)
      Met.Variable = addArray(Role::Carried, Source->getType(), 0);
    assign(*Met.Variable, Scalars.valueOf(Source));
  }
}

/// Names each extent as it is wanted, if the checks so far make the two equal.
Shape FlowLifter::agreed(Shape Extents, const Shape &Wanted) {
  IntEqClasses Classes(K.Sizes.size());
  for (const format::Check &C : concat<format::Check>(known().Assumed, K.Checks))
    if (const format::Size &Holds = K.Sizes[C.Holds];
        C.What != Fault::too_many_elements && Holds.Op == SizeOp::Equal)
      Classes.join(Holds.A, Holds.B);
  for (auto [Own, Other] : zip_equal(Extents, Wanted))
    Own = Classes.findLeader(Own) == Classes.findLeader(Other) ? Other : Own;
  return Extents;
}

void FlowLifter::contributeArray(const Stretch::Join &Join, unsigned To, size_t Edge) {
  Meeting &Met = Meetings[Join.Call];
  const auto Known = Handles.find(Join.Sources[Edge]);
  const bool IsPlace = Known != Handles.end() && Known->second.IsPlace;
  if (Known == Handles.end() ||
      ((IsPlace || (Met.First && Met.First->IsPlace)) && !all_equal(Join.Sources))) {
    Problems.refuse(DiagId::UnknownArray, Join.Call);
    return;
  }
  const Array X = compacted(Known->second);
  if (!Met.First) {
    Met.First = X;
    Met.Element = Arrays.typeOf(X.Base);
    Met.Variable = addArray(Role::Carried, Met.Element, X.rank());
  }
  if (IsPlace)
    return;

  const auto [Value, IsNew] = Values.try_emplace({block(), Known->first});
  if (IsNew)
    Value->second = Arrays.value(X);
  const Shape &Wanted = Met.First->Extents;
  Shape Extents = agreed(X.Extents, Wanted);
  // Only the host can choose among extents, and not from round to round.
  if (!Join.IsOnHost || To <= unsigned(Current)) {
    for (auto [Own, Other] : zip_equal(Extents, Wanted))
      if (Own != Other)
        K.Checks.push_back({Fault::carried_shape, K.Sizes.apply(SizeOp::Equal, Own, Other), Wanted,
                            X.Extents, Problems.locate(*cast<Instruction>(Known->first)).line()});
    Extents = Wanted;
  }
  Met.Sizes[Edge] = Extents;
  Met.Stretching &= X.Stretching;
  assign(*Met.Variable, Value->second);
}

} // namespace axlec
