#include "ElementCode.h"
#include "CodeGen/Scalars/LineTable.h"
#include "Packing.h"

using namespace llvm;

namespace axlec {

ElementCode::ElementCode(KernelWriter &M, const Stage &S, const IndexSpace &Space,
                         const std::optional<VectorPlan> &Vectors, bool FastMath,
                         FunctionImporter Import)
    : M(M), S(S), Space(Space), Dense(Vectors), Vectors(Vectors), FastMath(FastMath),
      Import(Import) {
  for (const Node &N : S.Nodes)
    Shortcuts.push_back(shortcutFor(N));
}

Int ElementCode::divide(Int Dividend, HostInt Divisor) {
  Divisor = max(Divisor, 1);
  if (const std::optional<int64_t> Known = Divisor.asConstant())
    return Dividend / *Known;
  // The quotient is the high word of twice the dividend times a reciprocal, shifted right.
  const HostInt Shift = bitWidth(Divisor - 1);
  auto Wide = [&](Int Value) { return M.wrap(M.CreateZExt(Value, M.getInt128Ty())); };
  const Int Product = Wide(Dividend << 1) * Wide(M.fromHost(reciprocal(Divisor, Shift + 63)));
  return M.wrap(M.CreateTrunc(Product >> 64, M.getInt64Ty())) >> M.fromHost(Shift);
}

Int ElementCode::peel(Int &Number, HostInt Divisor) {
  const Int Rest = divide(Number, Divisor);
  return std::exchange(Number, Rest) - Rest * M.fromHost(max(Divisor, 1));
}

SmallVector<Int, 3> ElementCode::unravel(Int Index, size_t Rank) {
  SmallVector<Int, 3> Position(Rank, Index);
  for (size_t Axis = Rank; Axis-- > 1;) {
    Position[Axis] = peel(Index, Space.extent(Axis));
    Position[Axis - 1] = Index;
  }
  return Position;
}

Frame ElementCode::frameAt(Int Index, unsigned Ahead, const Frame &Shared) {
  if (S.Extents.size() > 1)
    return frameAt(Index + Ahead, Shared);
  return {.Shared = &Shared, .Position = {Index}, .Ahead = Ahead};
}

Int ElementCode::strideOf(const Operand &O, size_t Axis) {
  if (Dense && Axis + 1 == O.Strides.size() && O.isInMemory())
    if (const Pattern &Own = (*Vectors)[&O - S.Operands.data()]; Own.How != Motion::Loose)
      return M.i64(Own.How == Motion::Packed ? Own.Pitch : 0);
  return M.fromHost(Space.stride(O, Axis));
}

Int ElementCode::strideBytes(NodeId Id, size_t Axis) {
  const Operand &O = operandOf(Id);
  return O.Strides.empty() ? M.i64(0) : strideOf(O, Axis) * O.ElementBytes;
}

Int ElementCode::offsetOf(const Operand &O, const Frame &At) {
  Int Offset = M.i64(0);
  // A line's frame has no position along the last axis, where its operands have stride 0.
  for (size_t Axis = 0; Axis < std::min(O.Strides.size(), At.Position.size()); ++Axis)
    Offset = At.Position[Axis] * strideOf(O, Axis) + Offset;
  if (O.Quotients.empty())
    return Offset;
  return M.wrap(M.update(M.fromHost(Space.isAffine(O)) == 0, {Offset},
                         [&] { return Values{Offset + sumOf(O.Quotients, At)}; })[0]);
}

Int ElementCode::sumOf(ArrayRef<Quotient> Quotients, const Frame &At) {
  Int Sum = M.i64(0);
  for (const auto &[Of, Divisor, Factor] : Quotients) {
    const Int Scale = M.fromHost(Space.size(Factor));
    Sum = M.wrap(M.update(Scale != 0, {Sum}, [&] {
      Int Index = M.fromHost(Space.size(Of.Offset)) + sumOf(Of.Quotients, At);
      for (auto [Axis, Place] : enumerate(At.Position))
        Index = (Place + (Axis + 1 == S.Extents.size() ? At.Ahead : 0)) *
                    M.fromHost(Space.step(Of.Steps, Axis)) +
                Index;
      return Values{divide(Index, Space.size(Divisor)) * Scale + Sum};
    })[0]);
  }
  return Sum;
}

Int ElementCode::offsetAhead(const Operand &O, const Frame &At) {
  return At.Ahead && !O.Strides.empty() ? strideOf(O, O.Strides.size() - 1) * At.Ahead : M.i64(0);
}

Value *ElementCode::addressOf(NodeId Id, const Frame &At) {
  const Operand &O = operandOf(Id);
  return M.offset(M.offset(baseOf(Id), offsetOf(O, At) * O.ElementBytes),
                  offsetAhead(O, At) * O.ElementBytes);
}

Value *ElementCode::sourceOf(NodeId Id, Frame &F) {
  const Node &N = S.Nodes[Id];
  if (N.Operands.size() < 2)
    return addressOf(Id, F);
  Int Offset = M.i64(0);
  for (size_t I = 0; I + 1 < N.Operands.size(); I += 2) {
    const Int Stride = M.wrap(evaluate(N.Operands[I], F));
    Offset = Stride * M.wrap(evaluate(N.Operands[I + 1], F)) + Offset;
  }
  return M.CreateGEP(N.Type, addressOf(Id, F), {Offset});
}

Int ElementCode::isWanted(NodeId Id, Frame &F) {
  const Node &N = S.Nodes[Id];
  for (NodeId Operand : N.Operands)
    evaluate(Operand, F);
  return N.isMasked() ? M.wrap(evaluate(N.Operands.back(), F)) != 0 : M.truth(true);
}

Value *ElementCode::known(NodeId Id, const Frame &F) const {
  for (const Frame *Scope = &F; Scope; Scope = Scope->Shared)
    if (Value *Found = Scope->Known.lookup(Id))
      return Found;
  return nullptr;
}

Value *ElementCode::evaluate(NodeId Id, Frame &F) {
  if (Value *Found = known(Id, F))
    return Found;
  Value *Computed = compute(Id, F);
  return F.Known[Id] = Computed;
}

Value *ElementCode::argument(const Node &N) {
  const auto Where = find_if(M.Parameters.Values, [&](auto &V) { return V.Parameter == N.Index; });
  return M.CreateAlignedLoad(N.Type, M.offset(M.parameterAddress(Where->Word), N.Offset),
                             commonAlignment(Align(16), N.Offset));
}

Value *ElementCode::compute(NodeId Id, Frame &F) {
  const Node &N = S.Nodes[Id];
  Values Operands;
  for (NodeId Operand : N.Operands)
    Operands.push_back(evaluate(Operand, F));
  const AtLine Line(M, N.Where);
  switch (N.Kind) {
  case NodeKind::Constant:
    return N.Value;
  case NodeKind::Argument:
    return argument(N);
  case NodeKind::Size:
    return M.word(M.Parameters.Sizes[S.FirstSize + N.Index].Word);
  case NodeKind::Index:
    // Without overflow LLVM can tell which of two neighbours' positions comes first.
    return M.CreateNSWAdd(numberOf(Id) + offsetOf(operandOf(Id), F), offsetAhead(operandOf(Id), F));
  case NodeKind::Load:
  case NodeKind::Gather:
    return M.update(isWanted(Id, F), {Constant::getNullValue(N.Type)},
                    [&] { return Values{M.CreateLoad(N.Type, sourceOf(Id, F))}; })[0];
  case NodeKind::Table: {
    Value *First = M.CreateAddrSpaceCast(addressOf(Id, F), N.Type->getStructElementType(0));
    Value *Table = M.CreateInsertValue(PoisonValue::get(N.Type), First, 0);
    for (auto [Axis, Stride] : enumerate(Operands))
      Table = M.CreateInsertValue(Table, Stride, Axis + 1);
    return Table;
  }
  case NodeKind::Flag:
    return (M.wrap(Operands[0]) != 0).wide();
  case NodeKind::Call:
    return call(N, Operands);
  default:
    report_fatal_error("a skeleton used a fold before computing it");
  }
}

Value *ElementCode::call(const Node &N, const Values &Arguments) {
  const AtLine Line(M, N.Where);
  if (!N.Function)
    return M.CreateAdd(Arguments[0], Arguments[1]);
  return M.CreateCall(Import(N.Function), Arguments);
}

Values ElementCode::subjects(ArrayRef<NodeId> Consumers, Frame &F) {
  Values All;
  for (NodeId Id : Consumers) {
    const Node &N = S.Nodes[Id];
    All.push_back(evaluate(N.Operands[0], F));
    if (N.is(node::Indexed))
      for (NodeId Operand : N.Operands)
        evaluate(Operand, F);
  }
  return All;
}

void ElementCode::hoist(ArrayRef<NodeId> Inputs, Frame &Shared) {
  for (NodeId Id : Inputs)
    if (S.Nodes[Id].Varies != Scope::Element)
      evaluate(Id, Shared);
}

Frames ElementCode::vectorAt(const Frame &First, unsigned Width) {
  Frames Vector(Width, First);
  for (unsigned Lane = 1; Lane < Width; ++Lane)
    Vector[Lane].Ahead += Lane;
  return Vector;
}

void ElementCode::commit(ArrayRef<NodeId> Effects, MutableArrayRef<Frame> Vector) {
  evaluateTogether(Effects, Vector);
  std::vector<Values> Computed;
  for (Frame &F : Vector)
    Computed.push_back(subjects(Effects, F));
  MapVector<uint32_t, NodeIds> ByLeader;
  for (auto [I, Id] : enumerate(Effects)) {
    const AtLine Line(M, S.Nodes[Id].Where);
    if (S.Nodes[Id].Kind == NodeKind::Guard)
      continue; // its traps and faults keep it alive
    if (S.Nodes[Id].Kind != NodeKind::Store)
      commitIndexed(Id, Vector);
    else if (Vector.size() > 1 && patternOf(Id).Leader)
      ByLeader[*patternOf(Id).Leader].push_back(Id);
    else
      store(Id, Vector, Values(map_range(Computed, [I](const Values &Each) { return Each[I]; })));
  }
  for (const NodeIds &Stores : make_second_range(ByLeader))
    storeTogether(Stores, Vector);
}

} // namespace axlec
