// Stretches are laid out along the dominator tree. One that does not run whenever its parent does
// opens a scope for all that it dominates. That takes any reducible flow, with `break`, `continue`
// and `return` from any depth, and copies no code.
#include "Flow.h"

#include "Handles.h"
#include "Lift/Check/Spine.h"
#include "Lift/Flatten/Simplifier.h"
#include "Lift/Markers.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <set>

using namespace llvm;

namespace axlec {
namespace {

/// Whether the block works on arrays, or chooses among them.
bool hasArrayWork(const BasicBlock &Block, const ValueSet &Handles) {
  return any_of(Block, [&](const Instruction &I) {
    return isSpineMarker(markerOf(&I)) || (isa<PHINode>(I) && Handles.contains(&I));
  });
}

void branchForSelects(Function &Entry) {
  const ValueSet Handles = findHandles(Entry);
  SmallVector<Instruction *> Choices;
  for (Instruction &I : instructions(Entry))
    if (isa<SelectInst, FreezeInst>(I) && Handles.contains(&I))
      Choices.push_back(&I);
  for (Instruction *Each : Choices) {
    if (isa<FreezeInst>(Each)) {
      Each->replaceAllUsesWith(Each->getOperand(0));
      Each->eraseFromParent();
      continue;
    }
    Instruction *Then = nullptr, *Else = nullptr;
    SplitBlockAndInsertIfThenElse(Each->getOperand(0), Each, &Then, &Else);
    PHINode *Phi = PHINode::Create(Each->getType(), 2);
    Phi->addIncoming(Each->getOperand(1), Then->getParent());
    Phi->addIncoming(Each->getOperand(2), Else->getParent());
    ReplaceInstWithInst(Each, Phi);
  }
}

class Straightener {
public:
  Straightener(Function &Entry, Diagnoser &Problems)
      : Entry(Entry), Problems(Problems), Handles(findHandles(Entry)), Paths(Entry),
        Dominators(Entry), Loops(Dominators) {
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Entry))
      Ranks.try_emplace(Block, Ranks.size());
  }

  Flow run() {
    findPieces();
    layOut(0, NoScope);
    connect();
    rewrite();
    return std::move(Ways);
  }

private:
  /// A stretch before it has its place.
  struct Piece {
    BasicBlock *First, *Last;
    SmallVector<unsigned> Children{};
    unsigned Parent = 0, Place = 0;
  };

  SmallVector<BasicBlock *, 2> waysOn(BasicBlock *Block) const {
    SmallSetVector<BasicBlock *, 2> Next;
    for (BasicBlock *Each : successors(Block))
      if (Paths.canReturn(Each) || !Ranks.contains(Each))
        Next.insert(Each);
    return Next.takeVector();
  }

  /// The block at which all ways from this one meet, if nothing but scalar code lies between and no
  /// other way leads there.
  BasicBlock *meetingAfter(BasicBlock *Fork) {
    const Loop *Own = Loops.getLoopFor(Fork);
    std::set<std::tuple<int, unsigned, BasicBlock *>> Open;
    SmallPtrSet<BasicBlock *, 8> Passed;
    for (BasicBlock *Next = Fork;;) {
      Passed.insert(Next);
      for (BasicBlock *Each : waysOn(Next))
        if (Own && (Each == Own->getHeader() || !Own->contains(Each)))
          return nullptr;
        else if (!Passed.contains(Each))
          Open.emplace(-int(Loops.getLoopDepth(Each)), Ranks.lookup(Each), Each);
      if (Open.empty())
        return nullptr;
      Next = std::get<BasicBlock *>(Open.extract(Open.begin()).value());
      const bool IsOwn = Dominators.dominates(Fork, Next);
      if (Open.empty() && Loops.getLoopFor(Next) == Own) {
        if (Passed.size() > 1 &&
            any_of(Next->phis(), [&](PHINode &Phi) { return Handles.contains(&Phi); }))
          return nullptr;
        return IsOwn ? Next : Passed.size() > 1 ? joinAhead(Next, Passed) : nullptr;
      }
      if (!IsOwn || hasArrayWork(*Next, Handles))
        return nullptr;
    }
  }

  /// Lets some of a block's predecessors meet before they get there.
  BasicBlock *joinAhead(BasicBlock *Shared, const SmallPtrSetImpl<BasicBlock *> &Some) {
    SmallSetVector<BasicBlock *, 4> From;
    for (BasicBlock *Each : predecessors(Shared))
      if (Some.contains(Each))
        From.insert(Each);
    return SplitBlockPredecessors(Shared, From.getArrayRef(), "", &Dominators, &Loops);
  }

  void findPieces() {
    std::map<unsigned, BasicBlock *> Starts{{0, &Entry.front()}};
    while (!Starts.empty()) {
      BasicBlock *First = Starts.extract(Starts.begin()).mapped(), *Last = First;
      const unsigned Index = Pieces.size();
      Piece New{First, First};
      if (Index > 0) {
        // What follows a loop belongs to what precedes it.
        DomTreeNode *Above = Dominators.getNode(First)->getIDom();
        auto IsLeft = [&](const Loop *L) { return L && !L->contains(First); };
        while (IsLeft(Loops.getLoopFor(Above->getBlock())) || !PieceOf.contains(Above->getBlock()))
          Above = Above->getIDom();
        New.Parent = PieceOf.lookup(Above->getBlock());
        Pieces[New.Parent].Children.push_back(Index);
      }
      for (BasicBlock *Next = First; Next; Next = meetingAfter(Last))
        PieceOf[Last = Next] = Index;
      New.Last = Last;
      Pieces.push_back(New);
      for (BasicBlock *Next : waysOn(Last))
        if (!PieceOf.contains(Next))
          Starts.emplace(Ranks.lookup(Next), Next);
    }
  }

  /// Whether each way from the piece's parent comes to it, in the same round of its loop.
  bool isAlwaysReached(const Piece &Wanted) const {
    const Loop *Own = Loops.getLoopFor(Wanted.First);
    SmallSetVector<unsigned, 8> Reached;
    Reached.insert(Wanted.Parent);
    for (size_t Index = 0; Index < Reached.size(); ++Index) {
      const auto Next = waysOn(Pieces[Reached[Index]].Last);
      if (Next.empty())
        return false;
      for (BasicBlock *Each : Next)
        if (Own && (Each == Own->getHeader() || !Own->contains(Each)))
          return false;
        else if (Each != Wanted.First)
          Reached.insert(PieceOf.lookup(Each));
    }
    return true;
  }

  void layOut(unsigned Index, int Scope) {
    Piece &Own = Pieces[Index];
    Own.Place = Order.size();
    Order.push_back(Index);
    const bool IsLoop = Loops.isLoopHeader(Own.First);
    const bool Opens = IsLoop || (Index > 0 && !isAlwaysReached(Own));
    if (Opens) {
      const Piece &Parent = Pieces[Own.Parent];
      const Instruction *Test = (IsLoop ? Loops.getLoopFor(Own.First)->getLoopLatch()
                                        : Dominators.getNode(Own.First)->getIDom()->getBlock())
                                    ->getTerminator();
      Ways.Scopes.push_back({IsLoop, Scope, Own.Place, 0, IsLoop ? Own.Place : Parent.Place, false,
                             Problems.locate(*Test)});
      Scope = Ways.Scopes.size() - 1;
    }
    Ways.Stretches.emplace_back().Scope = Scope;
    for (unsigned Child : Own.Children)
      layOut(Child, Scope);
    if (Opens)
      Ways.Scopes[Scope].End = Order.size();
  }

  static Value *isTaken(BasicBlock *From, BasicBlock *To, bool IsOnlyWay) {
    IRBuilder<> B(From->getTerminator());
    if (IsOnlyWay)
      return B.getTrue();
    auto *Branch = cast<BranchInst>(From->getTerminator());
    return Branch->getSuccessor(0) == To ? Branch->getCondition()
                                         : B.CreateNot(Branch->getCondition());
  }

  /// Notes the edges, and has each Leave marker hold on to what they carry.
  void connect() {
    DenseMap<Value *, Value *> Joined;
    for (auto [Index, Own] : zip_equal(Order, Ways.Stretches)) {
      BasicBlock *First = Pieces[Index].First;
      IRBuilder<> B(First, First->getFirstNonPHIOrDbgOrAlloca());
      B.SetCurrentDebugLocation(First->getFirstNonPHIIt()->getDebugLoc());
      createMarker(B, Marker::Enter, B.getVoidTy(), {});
      for (PHINode &Phi : First->phis()) {
        if (Phi.getType()->isPointerTy())
          Problems.refuse(DiagId::CarriedAddress, &Phi);
        Own.Joins.push_back(
            {createMarker(B, Marker::Join, Phi.getType(), {}), {}, Handles.contains(&Phi)});
        Joined[&Phi] = Own.Joins.back().Call;
      }
    }
    auto Renamed = [&](Value *V) { return Joined.lookup_or(V, V); };
    for (auto [From, Index] : enumerate(Order)) {
      BasicBlock *Last = Pieces[Index].Last;
      const auto Next = waysOn(Last);
      SmallVector<Value *> Carried(
          make_filter_range(make_pointer_range(Entry.front()), IsaPred<AllocaInst>));
      for (BasicBlock *To : Next) {
        const unsigned Place = Pieces[PieceOf.lookup(To)].Place;
        Ways.Stretches[From].Successors.push_back(Place);
        Carried.push_back(Renamed(isTaken(Last, To, Next.size() == 1)));
        Ways.Stretches[Place].Edges.push_back({unsigned(From), Carried.back()});
        for (auto [Phi, Join] : zip_equal(To->phis(), Ways.Stretches[Place].Joins))
          Carried.push_back(Join.Sources.emplace_back(Renamed(Phi.getIncomingValueForBlock(Last))));
      }
      Leaving.push_back(std::move(Carried));
    }
    for (auto [Phi, Call] : Joined) {
      Phi->replaceAllUsesWith(Call);
      cast<Instruction>(Phi)->eraseFromParent();
    }
  }

  void rewrite() {
    for (auto [Place, Index] : enumerate(Order)) {
      BasicBlock *Last = Pieces[Index].Last;
      // The branch of an assertion stays.
      if (const auto Next = waysOn(Last); Next.size() == 1 && !Last->getUniqueSuccessor()) {
        BasicBlock *Passed = BasicBlock::Create(Entry.getContext(), "", &Entry);
        BranchInst::Create(Next[0], Passed)->setDebugLoc(Last->getTerminator()->getDebugLoc());
        Last->getTerminator()->replaceSuccessorWith(Next[0], Passed);
        Last = Passed;
      }
      IRBuilder<> B(Last->getTerminator());
      createMarker(B, Marker::Leave, B.getVoidTy(), Leaving[Place]);
      if (Place + 1 < Order.size())
        ReplaceInstWithInst(Last->getTerminator(),
                            BranchInst::Create(Pieces[Order[Place + 1]].First));
    }
  }

  Function &Entry;
  Diagnoser &Problems;
  const ValueSet Handles;
  const Spine Paths;
  DominatorTree Dominators;
  LoopInfo Loops;
  DenseMap<const BasicBlock *, unsigned> Ranks;
  std::vector<Piece> Pieces;
  DenseMap<BasicBlock *, unsigned> PieceOf; // for the blocks that always run when it does
  std::vector<unsigned> Order;
  std::vector<SmallVector<Value *>> Leaving;
  Flow Ways;
};

/// Refuses array operations from which no way leads to the kernel's end.
bool hasFlow(Function &Entry, Diagnoser &Problems) {
  const Spine Always(Entry);
  if (Always.blocks().empty())
    return Problems.refuse(DiagId::NeverReturns, nullptr);
  const ValueSet Handles = findHandles(Entry);
  bool Found = false;
  for (Instruction &I : instructions(Entry))
    if (!isSpineMarker(markerOf(&I)))
      Found |= isa<PHINode, SelectInst>(I) && Handles.contains(&I);
    else if (!Always.canReturn(I.getParent()))
      return Problems.refuse(DiagId::ArrayBeforeTrap, &I);
    else
      Found |= !Always.contains(I.getParent());
  return Found;
}

} // namespace

Flow straightenFlow(Function &Entry, Simplifier &Passes, Diagnoser &Problems) {
  if (!hasFlow(Entry, Problems))
    return {};
  shapeLoops(Entry, Passes);
  branchForSelects(Entry);
  Passes.run(Simplifier::Reducible, Entry);
  Flow Ways = Straightener(Entry, Problems).run();
  findDeciders(Entry, Ways);
  return Ways;
}

} // namespace axlec
