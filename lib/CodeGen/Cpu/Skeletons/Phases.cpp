#include "Phases.h"

#include "CodeGen/Sweeps.h"

using namespace llvm;

namespace axlec::cpu {

Phases::Phases(const Offers &Offered) : OfLines(effectsOf(Offered.S, false)) {
  const Stage &S = Offered.S;
  const NodeIds Effects = effectsOf(S, true), Bands = nodesOf(S, NodeKind::Bands);
  unsigned Count = std::max(S.Phases, 1u);
  for (NodeId Id : concat<const NodeId>(Effects, Bands))
    Count = std::max(Count, S.Nodes[Id].Depth + 1);
  Sweeps.resize(Count);
  Phase &Last = Sweeps.back();
  Last.Effects = Effects;
  Last.Bands = Bands;
  append_range(Last.Users, concat<const NodeId>(Effects, Bands));
  Last.RunsOnWholeLines = !Last.Users.empty();

  for (const NodeIds &Nodes : foldGroups(S)) {
    const Node &First = S.Nodes[Nodes.front()];
    const bool IsScan = First.Kind == NodeKind::Scan;
    for (Phase &Each :
         MutableArrayRef(Sweeps).drop_front(First.Depth - 1).take_front(IsScan ? ~0u : 1)) {
      (&Each == &Sweeps[First.Depth - 1] ? Each.Folded : Each.Scanned).push_back(Groups.size());
      append_range(Each.Users, Nodes);
      Each.RunsOnWholeLines |= !IsScan;
    }
    Groups.push_back({Folds(S, Nodes), First.Depth, IsScan, Bytes});
    Bytes += Offered.bytesOf(Nodes);
  }
}

} // namespace axlec::cpu
