#include "Spine.h"

#include "Lift/Markers.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/IR/CFG.h"

using namespace llvm;

namespace axlec {

Spine::Spine(Function &Entry) : Dominators(Entry) {
  for (auto Component = scc_begin(&Entry); !Component.isAtEnd(); ++Component)
    if (Component.hasCycle())
      InLoops.insert_range(*Component);

  // Simplification leaves one return at most.
  auto Exit = find_if(Entry, [](BasicBlock &Block) { return isa<ReturnInst>(Block.back()); });
  if (Exit == Entry.end())
    return;
  Returning.insert_range(inverse_depth_first(&*Exit));
  SmallVector<BasicBlock *> Backwards;
  for (DomTreeNode *Node = Dominators.getNode(&*Exit); Node; Node = Node->getIDom())
    if (!isInLoop(Node->getBlock()))
      Backwards.push_back(Node->getBlock());
  Blocks.insert_range(reverse(Backwards));
}

/// An element of an `inout` is picked one axis at a time, and then read.
static bool readsElement(const Value &V) {
  const Marker Kind = markerOf(&V);
  if (Kind == Marker::Pick || Kind == Marker::Snapshot)
    return any_of(V.users(), [](const User *Next) { return readsElement(*Next); });
  return Kind == Marker::Read || Kind == Marker::Get;
}

bool checkPlacement(Function &Entry, Diagnoser &Problems) {
  Spine Always(Entry);
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Entry)) {
    if (Always.contains(Block) || (Always.blocks().empty() && !Always.isInLoop(Block)))
      continue;
    for (Instruction &I : *Block)
      if (isSpineMarker(markerOf(&I)))
        return Problems.refuse(Always.isInLoop(Block) ? DiagId::ArrayInLoop
                               : readsElement(I)      ? DiagId::ElementUnderCondition
                                                      : DiagId::ArrayUnderCondition,
                               &I);
  }
  return !Always.blocks().empty() || Problems.refuse(DiagId::NeverReturns, nullptr);
}

} // namespace axlec
