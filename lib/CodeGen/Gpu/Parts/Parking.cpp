#include "Parking.h"

using namespace llvm;

namespace axlec {

Parking::Parking(const Stage &S) {
  constexpr unsigned MostBytesPerElement = 128;
  auto IsOwn = [&](const Node &N) {
    return (N.Kind == NodeKind::Load || N.Kind == NodeKind::Store) && N.Varies == Scope::Element &&
           !isSameForAllLines(S, N);
  };
  if (none_of(S.Nodes, IsOwn))
    return;
  std::multimap<unsigned, unsigned> Reusable;
  DenseMap<unsigned, unsigned> ByOperand;
  for (NodeKind Kind : {NodeKind::Load, NodeKind::Store})
    for (auto [Id, N] : enumerate(S.Nodes)) {
      if (N.Kind != Kind || N.Varies != Scope::Element || !S.Operands[N.Index].Usual.IsAffine)
        continue;
      const unsigned Bytes = S.Operands[N.Index].ElementBytes;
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

} // namespace axlec
