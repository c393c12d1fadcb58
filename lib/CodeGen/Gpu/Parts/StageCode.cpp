#include "StageCode.h"
#include "Scatter.h"

using namespace llvm;

namespace axlec {

void StageCode::commitIndexed(NodeId Id, MutableArrayRef<Frame> Vector) {
  writeIndexed(*this, Id, Vector, Vector.size(), /*WholeWarp=*/false);
}

void StageCode::commitVectors(ArrayRef<NodeId> Effects, MutableArrayRef<Frame> All,
                              unsigned Width) {
  NodeIds Adding, Others;
  for (NodeId Id : Effects)
    (S.Nodes[Id].adds() ? Adding : Others).push_back(Id);
  for (size_t Start = 0; Start < All.size(); Start += Width)
    evaluateTogether(nodesOf(S, NodeKind::Gather), All.slice(Start, Width)); // all are in flight
  for (size_t Start = 0; Start < All.size(); Start += Width) {
    evaluateTogether(Adding, All.slice(Start, Width));
    for (Frame &F : All.slice(Start, Width))
      subjects(Adding, F); // before the stores, which may overwrite what these load
    commit(Others, All.slice(Start, Width));
  }
  for (NodeId Id : Adding)
    writeIndexed(*this, Id, All, Width, /*WholeWarp=*/true);
}

Values StageCode::forEachElement(ArrayRef<NodeId> Inputs, const Frame &Shared, Int First, Int End,
                                 unsigned Step, const Values &Initial,
                                 function_ref<Values(Int, Frame &, const Values &)> Visit) {
  // More would cost the whole kernel registers for the sake of its last tile.
  const unsigned Batch = elementCost(S) <= (S.Extents.size() == 1 ? 32 : 8) ? 4 : 1;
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
