#include "ElementCode.h"
#include "LineTable.h"
#include "Packing.h"

using namespace llvm;

namespace axlec {

SmallVector<Int, 3> ElementCode::unravel(Int Index, size_t Rank) {
  SmallVector<Int, 3> Position(Rank, Index);
  for (size_t Axis = Rank; Axis-- > 1;) {
    // The quotient is the high word of twice the index times a reciprocal, shifted right.
    const HostInt Divisor = max(Space.extent(Axis), 1), Shift = bitWidth(Divisor - 1);
    auto Wide = [&](Int Value) { return M.wrap(M.CreateZExt(Value, M.getInt128Ty())); };
    const Int Product = Wide(Index << 1) * Wide(M.fromHost(reciprocal(Divisor, Shift + 63)));
    const Int Quotient = M.wrap(M.CreateTrunc(Product >> 64, M.getInt64Ty())) >> M.fromHost(Shift);
    Position[Axis] = Index - Quotient * M.fromHost(Divisor);
    Position[Axis - 1] = Index = Quotient;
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
    return M.i64(O.IsVector);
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
  return Offset;
}

Int ElementCode::offsetAhead(const Operand &O, const Frame &At) {
  return At.Ahead && !O.Strides.empty() ? strideOf(O, O.Strides.size() - 1) * At.Ahead : M.i64(0);
}

Value *ElementCode::addressOf(NodeId Id, const Frame &At) {
  const Operand &O = operandOf(Id);
  return M.offset(M.offset(M.pointerWord(M.Parameters.Addresses[S.Nodes[Id].Index].Word),
                           offsetOf(O, At) * O.ElementBytes),
                  offsetAhead(O, At) * O.ElementBytes);
}

Value *ElementCode::evaluate(NodeId Id, Frame &F) {
  for (const Frame *Scope = &F; Scope; Scope = Scope->Shared)
    if (Value *Found = Scope->Known.lookup(Id))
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
    return M.word(M.Parameters.Sizes[N.Index].Word);
  case NodeKind::Index:
    // Without overflow LLVM can tell which of two neighbours' positions comes first.
    return M.CreateNSWAdd(M.word(M.Parameters.Addresses[N.Index].Word) + offsetOf(operandOf(Id), F),
                          offsetAhead(operandOf(Id), F));
  case NodeKind::Load:
    return M.CreateLoad(N.Type, addressOf(Id, F));
  case NodeKind::Table: {
    Value *Table = M.CreateInsertValue(PoisonValue::get(N.Type), addressOf(Id, F), 0);
    for (auto [Axis, Stride] : enumerate(Operands))
      Table = M.CreateInsertValue(Table, Stride, Axis + 1);
    return Table;
  }
  case NodeKind::Gather: {
    Int Offset = M.i64(0);
    for (size_t I = 0; I < Operands.size(); I += 2)
      Offset = M.wrap(Operands[I]) * M.wrap(Operands[I + 1]) + Offset;
    return M.CreateLoad(N.Type, M.CreateGEP(N.Type, addressOf(Id, F), {Offset}));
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

Frames ElementCode::fetch(ArrayRef<NodeId> Inputs, const Frame &First, unsigned Width) {
  Frames Vector(Width, First);
  for (unsigned Lane = 1; Lane < Width; ++Lane)
    Vector[Lane].Ahead += Lane;
  for (NodeId Id : Inputs) {
    const Node &N = S.Nodes[Id];
    if (N.Kind != NodeKind::Load || N.Varies != Scope::Element)
      continue;
    const AtLine Line(M, N.Where);
    Values Loaded;
    if (Width > 1 && operandOf(Id).IsVector) {
      Value *Address = addressOf(Id, First);
      Loaded = loadVector(M, N.Type, Width, [&](unsigned At) { return M.offset(Address, At); });
    } else {
      Loaded.assign(Width, evaluate(Id, Vector.front()));
    }
    for (auto [F, Element] : zip_equal(Vector, Loaded))
      F.Known[Id] = Element;
  }
  return Vector;
}

void ElementCode::commit(ArrayRef<NodeId> Effects, MutableArrayRef<Frame> Vector) {
  std::vector<Values> Computed;
  for (Frame &F : Vector)
    Computed.push_back(subjects(Effects, F));
  for (auto [I, Id] : enumerate(Effects)) {
    const AtLine Line(M, S.Nodes[Id].Where);
    if (S.Nodes[Id].Kind == NodeKind::Guard)
      continue; // its traps and faults keep it alive
    if (S.Nodes[Id].Kind != NodeKind::Store) {
      commitIndexed(Id, Vector);
      continue;
    }
    const Values Elements(map_range(Computed, [I](const Values &Each) { return Each[I]; }));
    Value *Address = addressOf(Id, Vector.front());
    if (Elements.size() == 1)
      M.CreateStore(Elements.front(), Address);
    else
      storeVector(M, Elements, [&](unsigned At) { return M.offset(Address, At); });
  }
}

} // namespace axlec
