#include "Nodes.h"

using namespace llvm;

namespace axlec {

NodeIds selectNodes(const Stage &S, function_ref<bool(const Node &)> Wanted) {
  NodeIds Found;
  for (auto [Id, N] : enumerate(S.Nodes))
    if (Wanted(N))
      Found.push_back(Id);
  return Found;
}

NodeIds nodesOf(const Stage &S, NodeKind Kind) {
  return selectNodes(S, [&](const Node &N) { return N.Kind == Kind; });
}

NodeIds effectsOf(const Stage &S, bool PerElement) {
  return selectNodes(S, [&](const Node &N) {
    return N.is(node::Effect) && (N.Varies == Scope::Element) == PerElement;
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
    if (Needed[Id] && S.Nodes[Id].is(node::Pure)) {
      NeedOperands(Id);
      Inputs.push_back(Id);
    }
  std::reverse(Inputs.begin(), Inputs.end());
  return Inputs;
}

bool isSameForAllLines(const Stage &S, const Node &N) {
  return N.Kind == NodeKind::Load && S.Operands[N.Index].IsSameForAllLines;
}

unsigned elementCost(const Stage &S) {
  unsigned Cost = 1;
  for (const Node &N : S.Nodes)
    if (N.Varies == Scope::Element || N.Kind == NodeKind::Reduce)
      Cost += (N.Function ? estimateCost(*N.Function) : 1) + N.Type->getNumContainedTypes() / 2;
  return Cost;
}

unsigned accumulatorBytes(const Stage &S, ArrayRef<NodeId> Nodes) {
  unsigned Bytes = 0;
  for (NodeId Id : Nodes)
    if (const Node &N = S.Nodes[Id]; N.Function)
      Bytes += alignTo(N.Function->getDataLayout().getTypeAllocSize(N.Type), 4);
    else
      Bytes += N.Type->getIntegerBitWidth() / 8;
  return Bytes;
}

} // namespace axlec
