// Sweeps along rows. Threads that each took a row would read memory far apart, so a block computes
// the steps' operands for a stretch of some rows in the order of memory. One warp then takes the
// steps in shared memory, a row in each lane, and the block stores what follows from the states.
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

/// The last values on the way to the steps that differ along a line, and need no state.
NodeIds handedToSteps(const Stage &S) {
  const NodeIds Sweeps = nodesOf(S, NodeKind::Sweep);
  std::vector<bool> NeedsState(S.Nodes.size()), IsHanded(S.Nodes.size());
  for (auto [Id, N] : enumerate(S.Nodes))
    NeedsState[Id] = N.Kind == NodeKind::Sweep ||
                     any_of(N.Operands, [&](NodeId Operand) { return NeedsState[Operand]; });
  const NodeIds Inputs = inputsOf(S, Sweeps);
  for (NodeId Id : concat<const NodeId>(Inputs, Sweeps))
    for (NodeId Operand : drop_begin(S.Nodes[Id].Operands, S.Nodes[Id].Kind == NodeKind::Sweep))
      if (NeedsState[Id] && !NeedsState[Operand] && S.Nodes[Operand].Varies == Scope::Element)
        IsHanded[Operand] = true;
  return selectNodes(S, [&](const Node &N) { return IsHanded[&N - S.Nodes.data()]; });
}

/// An odd pitch spreads the lanes' rows over the banks.
unsigned slotsFor(unsigned Stretch) { return WarpSize * (Stretch + 1); }

class TurnedSweeps {
public:
  TurnedSweeps(StageCode &Code, unsigned Stretch, unsigned Together)
      : Code(Code), M(Code.M), S(Code.S), Stretch(Stretch), Together(Together),
        Sweeps(nodesOf(S, NodeKind::Sweep)), Handed(handedToSteps(S)), Effects(effectsOf(S, true)),
        FirstRow(M.block() * WarpSize), Rows(clampedCount(Code.count() - FirstRow, WarpSize)) {
    for (NodeId Id : concat<const NodeId>(Handed, Sweeps))
      Tiles[Id] = M.allocateShared(slotsFor(Stretch) * bytesOf(S, Id));
  }

  void emit() {
    Frame Line = lineAt(M.thread());
    Code.hoist(inputsOf(S, Sweeps), Line);
    Frame First = elementOf(Line, M.i64(0));
    M.loop(M.i64(0), Code.length(), M.i64(Stretch), Code.subjects(Sweeps, First),
           [&](Int Start, const Values &Before) {
             const Int Places = clampedCount(Code.length() - Start, Stretch);
             parkOperands(Start, Places);
             M.barrier();
             const Values After = M.update(M.thread() < Rows, Before,
                                           [&] { return takeSteps(Line, Start, Places, Before); });
             M.barrier();
             commitEffects(Start, Places);
             return After;
           });
  }

private:
  /// Past the block's rows it is the last.
  Frame lineAt(Int Row) {
    return {nullptr, Code.unravel(FirstRow + min(Row, Rows - 1), S.Extents.size() - 1)};
  }

  static Frame elementOf(const Frame &Line, Int Place) {
    Frame F{&Line, Line.Position};
    F.Position.push_back(Place);
    return F;
  }

  Value *slotOf(NodeId Id, Int Row, Int Place) {
    return M.offset(Tiles.at(Id), (Row * (Stretch + 1) + Place) * bytesOf(S, Id));
  }

  void read(ArrayRef<NodeId> Nodes, Frame &F, Int Row, Int Place) {
    for (NodeId Id : Nodes)
      F.Known[Id] = M.CreateLoad(S.Nodes[Id].Type, slotOf(Id, Row, Place));
  }

  void write(ArrayRef<NodeId> Nodes, const Frame &F, Int Row, Int Place) {
    for (NodeId Id : Nodes)
      M.CreateStore(F.Known.at(Id), slotOf(Id, Row, Place));
  }

  /// Visits the thread's elements of the stretch, some rows at a time. All of those are prepared
  /// before any is finished, so that their loads are in flight together.
  void forEachElement(Int Start, Int Places, function_ref<void(Frame &)> Prepare,
                      function_ref<void(Frame &, Int)> Finish) {
    const unsigned Step = M.Threads / Stretch;
    M.forEach(M.thread() / Stretch, select(ownPlace() < Places, Rows, M.i32(0)),
              M.i32(Step * Together), [&](Int First) {
                Frames Elements;
                for (unsigned Item : seq(Together)) {
                  const Int Row = First + Item * Step;
                  Elements.push_back(lineAt(Row));
                  Elements.back().Position.push_back(Start + ownPlace());
                  Prepare(Elements.back());
                }
                for (auto [Item, F] : enumerate(Elements)) {
                  const Int Row = First + Item * Step;
                  M.when(Row < Rows, [&] { Finish(F, Row); });
                }
              });
  }

  Int ownPlace() { return M.thread() % Stretch; }

  void parkOperands(Int Start, Int Places) {
    forEachElement(
        Start, Places,
        [&](Frame &F) {
          Code.load(Handed, F);
          for (NodeId Id : Handed)
            Code.evaluate(Id, F);
        },
        [&](Frame &F, Int Row) { write(Handed, F, Row, ownPlace()); });
  }

  Values takeSteps(const Frame &Line, Int Start, Int Places, const Values &Initial) {
    return M.loop(M.i32(0), Places, M.i32(1), Initial, [&](Int Place, const Values &Before) {
      Frame F = elementOf(Line, Start + Place);
      read(Handed, F, M.thread(), Place);
      const Values After = advanceSweeps(Code, Sweeps, Before, F);
      write(Sweeps, F, M.thread(), Place);
      return After;
    });
  }

  void commitEffects(Int Start, Int Places) {
    forEachElement(
        Start, Places, [&](Frame &F) { Code.load(Effects, F); },
        [&](Frame &F, Int Row) {
          read(Sweeps, F, Row, ownPlace());
          Code.commit(Effects, F);
        });
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const unsigned Stretch, Together;
  const NodeIds Sweeps, Handed, Effects;
  const Int FirstRow, Rows;
  DenseMap<NodeId, Value *> Tiles;
};

} // namespace

void offerTurnedSweeps(Offers &Offered) {
  constexpr unsigned LeastStretch = 4, MostBytes = 32 << 10;
  const Stage &S = Offered.S;
  unsigned Bytes = 0;
  for (const NodeIds &Nodes : {handedToSteps(S), nodesOf(S, NodeKind::Sweep)})
    for (NodeId Id : Nodes)
      Bytes += bytesOf(S, Id);
  unsigned Stretch = Offered.Options.SmallTiles ? 8 : WarpSize;
  while (Stretch >= LeastStretch && slotsFor(Stretch) * Bytes > MostBytes)
    Stretch /= 2;
  if (Stretch < LeastStretch || S.Extents.size() < 2)
    return;

  // A thread that loads vectors of its row wastes less.
  const HostInt Rival = Offered.favours("vector");
  Variant &V = Offered.add("turned", Offered.Tuned.TurnedThreads, 1);
  V.Items = Offered.copies(WarpSize * Stretch / V.Threads, 4, /*MostUnrolledCost=*/512);
  V.Blocks = select(Offered.hasLines(), ceilDiv(V.Space.count(), WarpSize), 0);
  const unsigned LeastRows = Offered.Options.SmallTiles ? 8 : Offered.Tuned.LeastTurnedRows;
  V.IsPreferred = V.Space.hasRows() && V.Space.length() >= select(Rival, 32, 12) &&
                  V.Space.count() >= select(Rival, LeastRows, LeastRows / 4);
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    TurnedSweeps(Code, Stretch, Shape.Items).emit();
  };
}

} // namespace axlec
