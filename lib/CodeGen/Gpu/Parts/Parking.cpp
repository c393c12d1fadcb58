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
  auto IsOwn = [&](const Node &N) {
    return (N.Kind == NodeKind::Load || N.Kind == NodeKind::Store) && N.Varies == Scope::Element &&
           !isSameForAllLines(S, N);
  };
  if (none_of(S.Nodes, IsOwn))
    return;
  if (Widens)
    Widened = widenedLoads(S);
  FreeLoads Free, None;
  DenseMap<unsigned, unsigned> ByOperand;
  for (NodeKind Kind : {NodeKind::Load, NodeKind::Store})
    for (auto [Id, N] : enumerate(S.Nodes)) {
      if (N.Kind != Kind || N.Varies != Scope::Element || !S.Operands[N.Index].Usual.IsAffine)
        continue;
      const unsigned Bytes = Widened.lookup_or(Id, S.Operands[N.Index].ElementBytes);
      const bool IsLoad = Kind == NodeKind::Load;
      if (!IsLoad && ByOperand.contains(N.Index)) {
        Stores[Id] = ByOperand[N.Index]; // the later store to the same elements must win
      } else if (const std::optional<unsigned> Start = takePlace(Bytes, IsLoad ? None : Free)) {
        (IsLoad ? Loads : Stores)[Id] = ByOperand[N.Index] = *Start;
        if (IsLoad)
          Free.emplace(Bytes, Id);
      }
    }
  parkCandidates(S, std::move(Free));
}

std::optional<unsigned> Parking::takePlace(unsigned Bytes, FreeLoads &Free) {
  constexpr unsigned MostBytesPerElement = 128;
  if (const auto Found = Free.find(Bytes); Found != Free.end())
    return Loads.lookup(Free.extract(Found).mapped());
  if (BytesPerElement + Bytes > MostBytesPerElement)
    return std::nullopt;
  return std::exchange(BytesPerElement, BytesPerElement + Bytes);
}

void Parking::parkCandidates(const Stage &S, FreeLoads Free) {
  auto Keep = [&](NodeId Load) {
    return std::erase_if(Free, [&](const auto &Each) { return Each.second == Load; }) > 0;
  };
  const NodeIds Compacts = selectNodes(S, [&](const Node &N) { return waitsForScan(S, N); });
  for (NodeId Id : Compacts)
    if (const NodeId Value = S.Nodes[Id].Operands[ValueOperand]; Keep(Value))
      Holders[Id] = Value;
  // Other threads read these.
  for (const Neighbourhood &Around : S.Neighbourhoods)
    for (const Neighbourhood::Member &Each : Around.Members)
      Keep(Each.Id);
  for (NodeId Id : Compacts)
    if (!Holders.contains(Id))
      if (const auto Start = takePlace(S.Operands[S.Nodes[Id].Index].ElementBytes, Free))
        Candidates[Holders[Id] = Id] = *Start;
}

bool waitsForScan(const Stage &S, const Node &N) {
  return N.Kind == NodeKind::Compact && any_of(S.Nodes, [&](const Node &Other) {
           return Other.Kind == NodeKind::Compact &&
                  Other.Operands[MaskOperand] == N.Operands[MaskOperand] &&
                  S.Nodes[Other.Operands[ValueOperand]].Depth > 0;
         });
}

void parkChunk(Machine &M, Value *Shared, Value *Global) {
  M.startCopy(Shared, Global, ChunkBytes);
}

void unparkChunk(Machine &M, Value *Shared, Value *Global) {
  M.CreateStore(M.CreateLoad(FixedVectorType::get(M.getInt32Ty(), ChunkBytes / 4), Shared), Global);
}

} // namespace axlec
