// Computing the values of lanes. Walk.cpp has the loops, and Effects.cpp the writes.
#include "Lanes.h"

#include "IR/IndexFunctions.h"

using namespace llvm;

namespace axlec::cpu {

static bool hasOperand(const Node &N) {
  return is_contained({NodeKind::Load, NodeKind::Gather, NodeKind::Index, NodeKind::Table}, N.Kind);
}

static bool anyAxis(unsigned Axes, function_ref<bool(size_t)> Holds) {
  return any_of(seq(bit_width(Axes)), [&](int Axis) { return Axes >> Axis & 1 && Holds(Axis); });
}

Lanes::Lanes(BlockCode &Code, SmallVector<Int, 3> Position)
    : Code(Code), Position(std::move(Position)), Count(Code.M.i64(1)), Mask(Code.M.getTrue()),
      M(Code.M), S(Code.S) {}

bool Lanes::isFixed(NodeId Id, unsigned Axes) const {
  const Node &N = S.Nodes[Id];
  if (N.Varies == Scope::Element && Position.size() < S.Extents.size())
    return false;
  if (hasOperand(N) &&
      anyAxis(Axes, [&](size_t Axis) { return Code.operandOf(Id).dependsOn(Axis); }))
    return false;
  return all_of(N.Operands, [&](NodeId Operand) {
    return Known.contains(Operand) && Known.at(Operand)->getType() == S.Nodes[Operand].Type;
  });
}

void Lanes::hoist(ArrayRef<NodeId> Users, unsigned Axes) {
  for (NodeId Id : inputsOf(S, Users))
    if (isFixed(Id, Axes))
      evaluate(Id);
}

void Lanes::hoistForLine(ArrayRef<NodeId> Users) {
  for (NodeId Id : inputsOf(S, Users))
    if (S.Nodes[Id].Varies != Scope::Element)
      evaluate(Id);
}

Lanes Lanes::movedTo(size_t Axis, Int Place) const {
  Lanes Moved = *this;
  Moved.Position[Axis] = Place;
  Moved.Straight.clear();
  std::vector<bool> Changes;
  for (auto [Id, N] : enumerate(S.Nodes)) {
    Changes.push_back((hasOperand(N) && Code.operandOf(Id).dependsOn(Axis)) ||
                      any_of(N.Operands, [&](NodeId Operand) { return Changes[Operand]; }));
    if (Changes.back()) {
      Moved.Known.erase(Id);
      Moved.Runs.erase(Id);
    }
  }
  return Moved;
}

Value *Lanes::evaluate(NodeId Id) {
  if (Value *Found = Known.lookup(Id))
    return Found;
  Value *Computed = compute(Id);
  return Known[Id] = Computed;
}

Value *Lanes::wide(NodeId Id) { return widen(M, evaluate(Id), S.Nodes[Id].Type, Way.Width); }

Values Lanes::subjects(ArrayRef<NodeId> Users) {
  return Values(map_range(Users, [&](NodeId Id) { return wide(S.Nodes[Id].Operands[0]); }));
}

void Lanes::bind(ArrayRef<NodeId> Nodes, const Values &Results) {
  for (auto [Id, Result] : zip_equal(Nodes, Results))
    Known[Id] = Result;
}

Value *Lanes::call(const Node &N, const Values &Arguments, Value *Among) {
  if (!N.Function)
    return M.CreateAdd(Arguments[0], Arguments[1]);
  SmallBitVector Varying(Arguments.size());
  for (auto [Index, Argument] : enumerate(Arguments))
    Varying[Index] = Argument->getType() != N.Function->getArg(Index)->getType();
  if (Varying.none())
    return Code.call(N, Arguments);
  const unsigned Width = cast<FixedVectorType>(Among->getType())->getNumElements();
  return M.CreateCall(Code.Module.widened(N.Function, Varying, Width), joined(Arguments, Among));
}

Value *Lanes::computeScalar(NodeId Id) {
  Frame First{.Position = Position};
  for (NodeId Operand : S.Nodes[Id].Operands)
    First.Known[Operand] = evaluate(Operand);
  return Code.evaluate(Id, First);
}

Value *Lanes::compute(NodeId Id) {
  const Node &N = S.Nodes[Id];
  const Values Operands(map_range(N.Operands, [&](NodeId Operand) { return evaluate(Operand); }));
  const bool Moves = hasOperand(N) && anyAxis(axes(), [&](size_t Axis) {
                       return Code.operandOf(Id).dependsOn(Axis);
                     });
  if (Way.Width == 1 || (!Moves && none_of(N.Operands, [&](NodeId Each) { return isWide(Each); })))
    return computeScalar(Id);
  switch (N.Kind) {
  case NodeKind::Index:
    return M.CreateAdd(offsetsOf(Id), M.CreateVectorSplat(Way.Width, Code.numberOf(Id)));
  case NodeKind::Load:
    return load(Id);
  case NodeKind::Gather:
    return gather(Id);
  case NodeKind::Flag:
    return M.CreateZExt(M.CreateIsNotNull(Operands[0]), wideType(N.Type, Way.Width));
  default:
    return call(N, Operands, Mask);
  }
}

bool Lanes::bends(NodeId Id) const {
  const Operand &O = Code.operandOf(Id);
  return Way.Width > 1 && !(IsPlain && (O.Usual.IsAffine || Straight.contains(Id))) &&
         any_of(O.Quotients, [&](const Quotient &Q) {
           return anyAxis(axes(), [&](size_t Axis) { return Q.Of.dependsOn(Axis); });
         });
}

Int Lanes::strideOf(NodeId Id, size_t Axis) {
  const Operand &O = Code.operandOf(Id);
  if (IsPlain && Axis == Way.Axis)
    if (const std::optional<int64_t> Pitch = pitchOf(S, Code.Space, Way, O))
      return M.i64(*Pitch);
  const auto Copy = Code.Redirected.find(Id);
  return Copy == Code.Redirected.end() ? M.fromHost(Code.Space.stride(O, Axis))
                                       : Copy->second.Strides[Axis];
}

Int Lanes::offsetOf(NodeId Id, Int Lane) {
  const Operand &O = Code.operandOf(Id);
  if (O.Strides.empty())
    return M.i64(0);
  Frame At{.Position = Position};
  if (Way.Width > 1)
    At.Position[Way.Axis] = At.Position[Way.Axis] + Lane;
  Int Offset = M.i64(0);
  for (auto [Axis, Place] : enumerate(At.Position))
    Offset = Offset + Place * strideOf(Id, Axis);
  return IsPlain && O.Usual.IsAffine ? Offset : Offset + Code.sumOf(O.Quotients, At);
}

Value *Lanes::offsetsOf(NodeId Id) {
  Type *Index = M.getInt64Ty();
  Value *Numbers = laneNumbers(Index, Way.Width);
  if (bends(Id))
    return forEachLane(M, Mask, {{Numbers, Index}}, Index,
                       [&](const Values &Lane) { return offsetOf(Id, M.wrap(Lane[0])); });
  Value *Steps = M.CreateMul(Numbers, widen(M, strideOf(Id, Way.Axis), Index, Way.Width));
  return M.CreateAdd(Steps, widen(M, offsetOf(Id, M.i64(0)), Index, Way.Width));
}

Value *Lanes::addressOf(NodeId Id) {
  const Operand &O = Code.operandOf(Id);
  Type *Element = S.Nodes[Id].Type;
  const Int Offset = offsetOf(Id, M.i64(0));
  // Neighbours share one register.
  if (const Operand *Leader = IsPlain ? leaderOf(S, Way, O) : nullptr)
    return M.CreateConstGEP1_64(Element, M.CreateGEP(Element, Code.baseOf(*Leader), {Offset}),
                                O.Usual.Place - Leader->Usual.Place);
  const auto Copy = Code.Redirected.find(Id);
  return M.CreateGEP(Element, Copy == Code.Redirected.end() ? Code.baseOf(Id) : Copy->second.First,
                     {Offset});
}

static Value *scaled(Emitter &E, Value *Wide, uint64_t Factor) {
  return E.CreateMul(Wide, ConstantInt::get(Wide->getType(), Factor));
}

Value *Lanes::load(NodeId Id) {
  const Operand &O = Code.operandOf(Id);
  Access Memory = access(S.Nodes[Id].Type);
  if (bends(Id))
    return Memory.gather(Code.baseOf(Id), scaled(M, offsetsOf(Id), O.ElementBytes), Mask);
  Value *First = addressOf(Id);
  return Memory.load(First, strideOf(Id, Way.Axis) * O.ElementBytes, Mask);
}

std::optional<Lanes::Run> Lanes::runOf(NodeId Id) {
  const Node &N = S.Nodes[Id];
  if (const auto Guessed = Runs.find(Id); Guessed != Runs.end())
    return Guessed->second;
  if (Known.contains(Id) && !isWide(Id))
    return Run{M.wrap(evaluate(Id)), M.i64(0)};
  if (N.Kind == NodeKind::Index && !bends(Id))
    return Run{Code.numberOf(Id) + offsetOf(Id, M.i64(0)), strideOf(Id, Way.Axis)};
  const bool Scales = isScaleFunction(N.Function);
  if (N.Kind != NodeKind::Call || !(Scales || edgeRuleOf(N.Function) == beyond::fill) ||
      any_of(drop_begin(N.Operands),
             [&](NodeId Each) { return !Known.contains(Each) || isWide(Each); }))
    return std::nullopt;
  const std::optional<Run> Inner = runOf(N.Operands[0]);
  if (!Inner)
    return std::nullopt;
  const Int Second = M.wrap(evaluate(N.Operands[1]));
  return Run{M.wrap(Code.call(N, {Inner->First, Second, evaluate(N.Operands[2])})),
             Scales ? Inner->Step * Second : Inner->Step};
}

SmallVector<Int, 2> Lanes::stridesIn(ArrayRef<NodeId> Pairs) {
  return SmallVector<Int, 2>(map_range(
      seq(Pairs.size() / 2), [&](size_t Axis) { return M.wrap(evaluate(Pairs[2 * Axis])); }));
}

std::optional<Lanes::Run> Lanes::runOfIndices(ArrayRef<NodeId> Pairs, ArrayRef<Int> Strides) {
  Run Sum{M.i64(0), M.i64(0)};
  for (auto [Axis, Stride] : enumerate(Strides)) {
    const std::optional<Run> Own = runOf(Pairs[2 * Axis + 1]);
    if (!Own)
      return std::nullopt;
    Sum.First = Sum.First + Own->First * Stride;
    if (auto *Step = dyn_cast<ConstantInt>(static_cast<Value *>(Own->Step));
        !Step || !Step->isZero())
      Sum.Step = Sum.Step + Own->Step * Stride;
  }
  return Sum;
}

Value *Lanes::sumOfIndices(ArrayRef<NodeId> Pairs, ArrayRef<Int> Strides) {
  Type *Index = M.getInt64Ty();
  Value *Sum = Constant::getNullValue(wideType(Index, Way.Width));
  for (auto [Axis, Stride] : enumerate(Strides)) {
    Value *Own = evaluate(Pairs[2 * Axis + 1]);
    // Most strides are 1, and few processors multiply 64-bit lanes fast.
    if (Own->getType() == Index)
      Own = M.wrap(Own) * Stride;
    else
      Own = M.update(Stride != 1, {Own}, [&] {
        return Values{M.CreateMul(Own, M.CreateVectorSplat(Way.Width, Stride))};
      })[0];
    Sum = M.CreateAdd(Sum, widen(M, Own, Index, Way.Width));
  }
  return Sum;
}

Value *Lanes::maskOf(NodeId Flag) {
  Value *IsSet = M.CreateIsNotNull(wide(Flag));
  return IsPlain ? IsSet : M.CreateAnd(Mask, M.CreateFreeze(IsSet));
}

Value *Lanes::gather(NodeId Id) {
  const Node &N = S.Nodes[Id];
  const Operand &O = Code.operandOf(Id);
  Access Memory = access(N.Type);
  Value *Wanted = N.isMasked() ? maskOf(N.Operands.back()) : Mask;
  const SmallVector<Int, 2> Strides = stridesIn(N.Operands);
  const std::optional<Run> Indices = bends(Id) ? std::nullopt : runOfIndices(N.Operands, Strides);
  if (!Indices) {
    Value *Offsets = offsetsOf(Id);
    Offsets = M.CreateAdd(Offsets, sumOfIndices(N.Operands, Strides));
    return Memory.gather(Code.baseOf(Id), scaled(M, Offsets, O.ElementBytes), Wanted);
  }

  Value *First = M.CreateGEP(N.Type, addressOf(Id), {Indices->First});
  const Int Stride =
      (Dense.contains(Id) ? M.i64(1) : Indices->Step + strideOf(Id, Way.Axis)) * O.ElementBytes;
  if (!IsPlain || !N.isMasked())
    return Memory.load(First, Stride, Wanted);
  // Most vectors lie all inside a padded or joined array, or all outside.
  const Int Bits = bitsOf(M, Wanted);
  return M.choose(
      Bits == bitsOf(M, Mask), [&] { return Values{Memory.load(First, Stride, Mask)}; },
      [&] {
        return M.update(Bits != 0, {Constant::getNullValue(wideType(N.Type, Way.Width))},
                        [&] { return Values{Memory.load(First, Stride, Wanted)}; });
      })[0];
}

} // namespace axlec::cpu
