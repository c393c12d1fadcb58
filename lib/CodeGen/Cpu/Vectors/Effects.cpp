// What lanes write. No two threads scatter to the same memory, so nothing here is atomic.
#include "Lanes.h"

using namespace llvm;

namespace axlec::cpu {

void Lanes::store(NodeId Id, Value *Wide) {
  Type *Element = S.Nodes[Id].Type;
  const Operand &O = Code.operandOf(Id);
  if (!bends(Id)) {
    Value *First = addressOf(Id);
    const Int Stride = Way.Width == 1 ? M.i64(0) : strideOf(Id, Way.Axis) * O.ElementBytes;
    return access(Element).store(Wide, First, Stride, Mask);
  }
  forEachLane(M, Mask, {{Wide, Element}, {laneNumbers(M.getInt64Ty(), Way.Width), M.getInt64Ty()}},
              M.getVoidTy(), [&](const Values &Own) {
                const Int Offset = offsetOf(Id, M.wrap(Own[1]));
                return M.CreateStore(Own[0], M.CreateGEP(Element, Code.baseOf(Id), {Offset}));
              });
}

void Lanes::scatter(NodeId Id) {
  const Node &N = S.Nodes[Id];
  const ArrayRef Pairs = ArrayRef(N.Operands).drop_front(StrideOperand);
  const auto Found = Code.Redirected.find(Id);
  const Redirection Target = Found == Code.Redirected.end()
                                 ? Redirection{Code.baseOf(Id), stridesIn(Pairs)}
                                 : Found->second;
  Value *Wanted = maskOf(N.Operands[MaskOperand]);
  auto Update = [&](Access Memory, Value *First, Int Stride, Value *Among, Value *New) {
    if (N.Merges != merge::replace)
      New = mergeElements(M, N.Merges, Memory.load(First, Stride, Among), New);
    Memory.store(New, First, Stride, Among);
  };

  // Lanes along a row of the target meet nowhere.
  const bool IsRow = IsPlain && !Pairs.empty() && S.Nodes[Pairs.back()].Kind == NodeKind::Index &&
                     !bends(Pairs.back()) &&
                     pitchOf(S, Code.Space, Way, Code.operandOf(Pairs.back())) == 1 &&
                     none_of(Pairs.drop_back(), [&](NodeId Each) { return isWide(Each); }) &&
                     none_of(leavesOf(M.GetInsertBlock()->getDataLayout(), N.Type),
                             [](const Leaf &Own) { return Own.Type->is16bitFPTy(); });
  if (const std::optional<Run> Row = IsRow ? runOfIndices(Pairs, Target.Strides) : std::nullopt)
    return Update(access(N.Type), M.CreateGEP(N.Type, Target.First, {Row->First}),
                  Row->Step * Code.operandOf(Id).ElementBytes, Wanted,
                  wide(N.Operands[ValueOperand]));

  Value *Offsets = sumOfIndices(Pairs, Target.Strides);
  forEachLane(M, Wanted, {{evaluate(N.Operands[ValueOperand]), N.Type}, {Offsets, M.getInt64Ty()}},
              M.getVoidTy(), [&](const Values &Own) {
                Update(Access(M, Code.Target, N.Type, 1), M.CreateGEP(N.Type, Target.First, Own[1]),
                       M.i64(0), M.getTrue(), Own[0]);
                return nullptr;
              });
}

void Lanes::compact(NodeId Id) {
  const Node &N = S.Nodes[Id];
  Value *Selected = maskOf(N.Operands[MaskOperand]), *Counts = wide(N.Operands[IndexOperand]);
  const Int Before = M.wrap(laneOf(M, Counts, M.getInt64Ty(), M.i64(0))) -
                     M.wrap(laneOf(M, Selected, M.getInt1Ty(), M.i64(0)));
  const Int Stride = M.wrap(evaluate(N.Operands[StrideOperand])) * Code.operandOf(Id).ElementBytes;
  Value *Fits = M.CreateICmpSLE(Counts, wide(N.Operands[LengthOperand]));
  Value *Elements = wide(N.Operands[ValueOperand]);
  Value *First = M.offset(Code.baseOf(Id), Before * Stride);
  access(N.Type).pack(Elements, First, Stride, M.CreateLogicalAnd(Selected, Fits));
}

void Lanes::commit(ArrayRef<NodeId> Effects) {
  DenseSet<NodeId> InGroups;
  for (NodeId Id : Effects) {
    for (NodeId Operand : S.Nodes[Id].Operands)
      evaluate(Operand);
    if (IsPlain && S.Nodes[Id].Kind == NodeKind::Store)
      InGroups.insert_range(interleavedWith(S, Way, Id));
  }
  for (NodeId Id : Effects) {
    const Node &N = S.Nodes[Id];
    if (N.Kind == NodeKind::Scatter)
      scatter(Id);
    else if (N.Kind == NodeKind::Compact)
      compact(Id);
    else if (N.Kind == NodeKind::Store && !InGroups.contains(Id))
      store(Id, wide(N.Operands[0]));
    else if (const NodeIds Group = InGroups.contains(Id) ? interleavedWith(S, Way, Id) : NodeIds{};
             !Group.empty()) {
      const Values Elements = subjects(Group);
      access(N.Type).interleave(Elements, addressOf(Id));
    }
  }
}

} // namespace axlec::cpu
