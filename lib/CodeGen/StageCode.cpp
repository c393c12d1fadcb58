#include "StageCode.h"
#include "LineTable.h"
#include "CodeGen/Gpu/Parts/Scatter.h"
#include "Format/Geometry.h"

using namespace llvm;

namespace axlec {

NodeIds selectNodes(const Stage &S, function_ref<bool(const Node &)> Wanted) {
  NodeIds Found;
  for (auto [Id, N] : enumerate(S.Nodes))
    if (Wanted(N))
      Found.push_back(Id);
  return Found;
}

NodeIds effectsOf(const Stage &S, bool PerElement) {
  return selectNodes(S, [&](const Node &N) {
    return N.Kind >= NodeKind::Store && (N.Varies == Scope::Element) == PerElement;
  });
}

NodeIds inputsOf(const Stage &S, ArrayRef<NodeId> Consumers) {
  std::vector<bool> Needed(S.Nodes.size());
  auto NeedOperands = [&](NodeId Id) {
    for (NodeId Operand : S.Nodes[Id].Operands)
      Needed[Operand] = true;
  };
  for_each(Consumers, NeedOperands);
  NodeIds Inputs;
  for (NodeId Id = S.Nodes.size(); Id-- > 0;)
    if (Needed[Id] && S.Nodes[Id].Kind < NodeKind::Reduce) {
      NeedOperands(Id);
      Inputs.push_back(Id);
    }
  std::reverse(Inputs.begin(), Inputs.end());
  return Inputs;
}

bool isSameForAllLines(const Stage &S, const Node &N) {
  return N.Kind == NodeKind::Load && S.Layout.Operands[N.Index].IsSameForAllLines;
}

unsigned elementCost(const Stage &S) {
  unsigned Cost = 1;
  for (const Node &N : S.Nodes)
    if (N.Varies == Scope::Element || N.Kind == NodeKind::Reduce)
      Cost += (N.Function ? estimateCost(*N.Function) : 1) + N.Type->getNumContainedTypes() / 2;
  return Cost;
}

SmallVector<Int, 3> StageCode::unravel(Int Index, size_t Rank) {
  SmallVector<Int, 3> Position(Rank, Index);
  for (size_t Axis = Rank; Axis-- > 1;) {
    const unsigned Word = format::divisorWord(Axis);
    Type *Wide = M.getInt128Ty();
    const Int Product =
        M.wrap(M.CreateZExt(Index << 1, Wide)) * M.wrap(M.CreateZExt(M.word(Word + 1), Wide));
    const Int Quotient = M.wrap(M.CreateTrunc(Product >> 64, M.getInt64Ty())) >> M.word(Word + 2);
    Position[Axis] = Index - Quotient * M.word(Word);
    Position[Axis - 1] = Index = Quotient;
  }
  return Position;
}

Frame StageCode::frameAt(Int Index, unsigned Ahead, const Frame &Shared) {
  if (S.Layout.Extents.size() > 1)
    return frameAt(Index + Ahead, Shared);
  return {.Shared = &Shared, .Position = {Index}, .Ahead = Ahead};
}

Int StageCode::strideOf(const format::Operand &O, size_t Axis) {
  if (Dense && Axis + 1 == O.Strides.size() && O.Buffer != format::NoBuffer)
    return M.i64(O.IsVector);
  if (O.Strides.size() == 1 && O.Strides.front() == SizeTable::One)
    return M.i64(1); // one axis alone cannot be reordered
  return M.word(O.StrideWord + Axis);
}

Int StageCode::strideBytes(NodeId Id, size_t Axis) {
  const format::Operand &O = operandOf(Id);
  return O.Strides.empty() ? M.i64(0) : strideOf(O, Axis) * O.ElementBytes;
}

Int StageCode::offsetOf(const format::Operand &O, const Frame &At) {
  Int Offset = M.i64(0);
  // A line's frame has no position along the last axis, where its operands have stride 0.
  for (size_t Axis = 0; Axis < std::min(O.Strides.size(), At.Position.size()); ++Axis)
    Offset = At.Position[Axis] * strideOf(O, Axis) + Offset;
  return Offset;
}

Int StageCode::offsetAhead(const format::Operand &O, const Frame &At) {
  return At.Ahead && !O.Strides.empty() ? strideOf(O, O.Strides.size() - 1) * At.Ahead : M.i64(0);
}

Value *StageCode::addressOf(NodeId Id, const Frame &At) {
  const format::Operand &O = operandOf(Id);
  return M.offset(M.offset(M.pointerWord(O.Word), offsetOf(O, At) * O.ElementBytes),
                  offsetAhead(O, At) * O.ElementBytes);
}

Value *StageCode::evaluate(NodeId Id, Frame &F) {
  for (const Frame *Scope = &F; Scope; Scope = Scope->Shared)
    if (Value *Found = Scope->Known.lookup(Id))
      return Found;
  Value *Computed = compute(Id, F);
  return F.Known[Id] = Computed;
}

Value *StageCode::argument(const Node &N) {
  const auto Where = find_if(S.Layout.Values, [&](auto &V) { return V.Parameter == N.Index; });
  return M.CreateAlignedLoad(N.Type, M.offset(M.parameterAddress(Where->Word), N.Offset),
                             commonAlignment(Align(16), N.Offset));
}

Value *StageCode::compute(NodeId Id, Frame &F) {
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
    return M.word(S.Layout.Sizes[N.Index].Word);
  case NodeKind::Index:
    // Without overflow LLVM can tell which of two neighbours' positions comes first.
    return M.CreateNSWAdd(M.word(operandOf(Id).Word) + offsetOf(operandOf(Id), F),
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

Value *StageCode::call(const Node &N, const Values &Arguments) {
  const AtLine Line(M, N.Where);
  if (!N.Function)
    return M.CreateAdd(Arguments[0], Arguments[1]);
  return M.CreateCall(Import(N.Function), Arguments);
}

Values StageCode::subjects(ArrayRef<NodeId> Consumers, Frame &F) {
  Values All;
  for (NodeId Id : Consumers) {
    const Node &N = S.Nodes[Id];
    All.push_back(evaluate(N.Operands[0], F));
    if (N.Kind >= NodeKind::Scatter)
      for (NodeId Operand : N.Operands)
        evaluate(Operand, F);
  }
  return All;
}

void StageCode::hoist(ArrayRef<NodeId> Inputs, Frame &Shared) {
  for (NodeId Id : Inputs)
    if (S.Nodes[Id].Varies != Scope::Element)
      evaluate(Id, Shared);
}

Frames StageCode::fetch(ArrayRef<NodeId> Inputs, const Frame &First, unsigned Width) {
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

void StageCode::commit(ArrayRef<NodeId> Effects, MutableArrayRef<Frame> Vector) {
  std::vector<Values> Computed;
  for (Frame &F : Vector)
    Computed.push_back(subjects(Effects, F));
  for (auto [I, Id] : enumerate(Effects)) {
    const AtLine Line(M, S.Nodes[Id].Where);
    if (S.Nodes[Id].Kind == NodeKind::Guard)
      continue; // its traps and faults keep it alive
    if (S.Nodes[Id].Kind != NodeKind::Store) {
      writeIndexed(*this, Id, Vector, /*WholeWarp=*/false);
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

void StageCode::commitVectors(ArrayRef<NodeId> Effects, MutableArrayRef<Frame> All,
                              unsigned Width) {
  NodeIds Adding, Others;
  for (NodeId Id : Effects)
    (S.Nodes[Id].Adds ? Adding : Others).push_back(Id);
  for (size_t Start = 0; Start < All.size(); Start += Width) {
    for (Frame &F : All.slice(Start, Width))
      subjects(Adding, F); // before the stores, which may overwrite what these load
    commit(Others, All.slice(Start, Width));
  }
  for (NodeId Id : Adding)
    writeIndexed(*this, Id, All, /*WholeWarp=*/true);
}

Values StageCode::forEachElement(ArrayRef<NodeId> Inputs, const Frame &Shared, Int First, Int End,
                                 unsigned Step, const Values &Initial,
                                 function_ref<Values(Int, Frame &, const Values &)> Visit) {
  // More would cost the whole kernel registers for the sake of its last tile.
  const unsigned Batch = elementCost(S) <= 32 && S.Layout.Extents.size() == 1 ? 4 : 1;
  return M.loop(First, End, M.i64(Batch * Step), Initial, [&](Int Start, Values Carried) {
    // Past the end a thread loads its first element again, which needs no branch and is its own.
    auto IsInside = [&](unsigned Item) { return Item ? Start + Item * Step < End : M.truth(true); };
    Frames Items;
    for (unsigned Item = 0; Item < Batch; ++Item) {
      const Int Index = select(IsInside(Item), Start + Item * Step, Start);
      Items.push_back(fetch(Inputs, frameAt(Index, Shared), 1).front());
    }
    for (auto [Item, F] : enumerate(Items))
      Carried =
          M.update(IsInside(Item), Carried, [&] { return Visit(Start + Item * Step, F, Carried); });
    return Carried;
  });
}

} // namespace axlec
