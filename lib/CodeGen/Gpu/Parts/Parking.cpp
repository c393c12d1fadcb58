#include "Parking.h"

using namespace llvm;

namespace axlec {

/// Pairs the outputs that find no input of their size with smaller ones.
static DenseMap<NodeId, unsigned> widenedLoads(const Stage &S) {
  std::multimap<unsigned, NodeId> Free;
  for (auto [Id, N] : enumerate(S.Nodes))
    if (N.Kind == NodeKind::Load && N.Varies == Scope::Element &&
        S.Operands[N.Index].Usual.IsAffine)
      Free.emplace(S.Operands[N.Index].ElementBytes, Id);
  DenseMap<NodeId, unsigned> Widened;
  for (const Operand &O : S.Operands)
    if (auto Next = Free.upper_bound(O.ElementBytes);
        O.IsWritten && O.IsVector && Next != Free.begin()) {
      const auto [Bytes, Id] = *--Next;
      if (Bytes < O.ElementBytes && has_single_bit(Bytes) && has_single_bit(O.ElementBytes))
        Widened[Id] = O.ElementBytes;
      Free.erase(Next);
    }
  return Widened;
}

Parking::Parking(const Stage &S, bool Widens) {
  constexpr unsigned MostBytesPerElement = 128;
  auto IsOwn = [&](const Node &N) {
    return (N.Kind == NodeKind::Load || N.Kind == NodeKind::Store) && N.Varies == Scope::Element &&
           !isSameForAllLines(S, N);
  };
  if (none_of(S.Nodes, IsOwn))
    return;
  if (Widens)
    Widened = widenedLoads(S);
  std::multimap<unsigned, unsigned> Reusable;
  DenseMap<unsigned, unsigned> ByOperand;
  for (NodeKind Kind : {NodeKind::Load, NodeKind::Store})
    for (auto [Id, N] : enumerate(S.Nodes)) {
      if (N.Kind != Kind || N.Varies != Scope::Element || !S.Operands[N.Index].Usual.IsAffine)
        continue;
      const unsigned Bytes = Widened.lookup_or(Id, S.Operands[N.Index].ElementBytes);
      auto &Own = Kind == NodeKind::Load ? Loads : Stores;
      if (Kind == NodeKind::Store && ByOperand.contains(N.Index)) {
        Own[Id] = ByOperand[N.Index]; // the later store to the same elements must win
      } else if (auto Free = Reusable.find(Bytes);
                 Kind == NodeKind::Store && Free != Reusable.end()) {
        Own[Id] = ByOperand[N.Index] = Free->second;
        Reusable.erase(Free);
      } else if (BytesPerElement + Bytes <= MostBytesPerElement) {
        Own[Id] = ByOperand[N.Index] = std::exchange(BytesPerElement, BytesPerElement + Bytes);
        if (Kind == NodeKind::Load)
          Reusable.emplace(Bytes, Own[Id]);
      }
    }
}

void parkChunk(Machine &M, Value *Shared, Value *Global) {
  M.startCopy(Shared, Global, ChunkBytes);
}

void unparkChunk(Machine &M, Value *Shared, Value *Global) {
  M.CreateStore(M.CreateLoad(FixedVectorType::get(M.getInt32Ty(), ChunkBytes / 4), Shared), Global);
}

} // namespace axlec
