#include "Spine.h"

#include "llvm/ADT/DepthFirstIterator.h"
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

} // namespace axlec
