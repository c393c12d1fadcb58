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
  // All are in flight before the first store, past which none could move.
  const NodeIds Gathers(make_filter_range(
      inputsOf(S, Effects), [&](NodeId Id) { return S.Nodes[Id].Kind == NodeKind::Gather; }));
  for (size_t Start = 0; Start < All.size(); Start += Width) {
    evaluateTogether(Gathers, All.slice(Start, Width));
    for (Frame &F : All.slice(Start, Width))
      for (NodeId Id : Gathers)
        evaluate(Id, F);
  }
  for (size_t Start = 0; Start < All.size(); Start += Width) {
    evaluateTogether(Adding, All.slice(Start, Width));
    for (Frame &F : All.slice(Start, Width))
      subjects(Adding, F); // before the stores, which may overwrite what these load
    commit(Others, All.slice(Start, Width));
  }
  for (NodeId Id : Adding)
    writeIndexed(*this, Id, All, Width, /*WholeWarp=*/true);
}

void StageCode::load(ArrayRef<NodeId> Consumers, Frame &F) {
  for (NodeId Id : inputsOf(S, Consumers))
    if (S.Nodes[Id].Kind == NodeKind::Load)
      evaluate(Id, F);
}

} // namespace axlec
