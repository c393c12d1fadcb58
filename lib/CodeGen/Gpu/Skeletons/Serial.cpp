// Sweeps, whose steps cannot be regrouped: a thread takes a line from its start to its end. There
// may be too few lines to hide the memory's latency, so it loads a run of elements ahead.
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

class SerialSkeleton {
public:
  SerialSkeleton(StageCode &Code, const Variant &Shape, Int Index)
      : Code(Code), M(Code.M), S(Code.S), Width(Shape.Width), Run(Shape.Items),
        Sweeps(nodesOf(S, NodeKind::Sweep)), Effects(effectsOf(S, true)),
        Inputs(inputsOf(S, to_vector_of<NodeId>(concat<const NodeId>(Sweeps, Effects)))),
        Loads(make_filter_range(Inputs,
                                [&](NodeId Id) {
                                  return S.Nodes[Id].Kind == NodeKind::Load &&
                                         S.Nodes[Id].Varies == Scope::Element;
                                })),
        Line{nullptr, Code.unravel(Index, S.Extents.size() - 1)} {}

  void emit() {
    Code.hoist(Inputs, Line);
    Frame First = frameAt(M.i64(0));
    Values States = Code.subjects(Sweeps, First);
    const Int Whole = Code.length() / Run * Run;
    States = M.update(Whole > 0, States, [&] { return takeRuns(Whole, States); });
    if (Width < Run)
      M.loop(Whole, Code.length(), M.i64(Width), States, [&](Int At, const Values &Before) {
        Frames Vector = Code.fetch(Loads, frameAt(At), Width);
        return advance(Vector, Before);
      });
  }

private:
  Frame frameAt(Int At, unsigned Ahead = 0) const {
    Frame F{.Shared = &Line, .Position = Line.Position, .Ahead = Ahead};
    F.Position.push_back(At);
    return F;
  }

  Values loadRun(Int Start) {
    Values All;
    for (unsigned Ahead = 0; Ahead < Run; Ahead += Width)
      for (const Frame &F : Code.fetch(Loads, frameAt(Start, Ahead), Width))
        for (NodeId Id : Loads)
          All.push_back(F.Known.at(Id));
    return All;
  }

  Values takeRuns(Int End, const Values &Initial) {
    Values Final = M.loop(M.i64(0), End, M.i64(Run), joined(Initial, loadRun(M.i64(0))),
                          [&](Int Start, const Values &Carried) {
                            // The last run loads itself again, which needs no branch.
                            const Values Next = loadRun(min(Start + Run, End - Run));
                            return joined(takeRun(Start, Carried), Next);
                          });
    Final.truncate(Initial.size());
    return Final;
  }

  /// From the states and then the loaded elements, the states after the run.
  Values takeRun(Int Start, ArrayRef<Value *> Rest) {
    Values States = take(Rest, Sweeps.size());
    for (unsigned Ahead = 0; Ahead < Run; Ahead += Width) {
      Frames Vector = ElementCode::vectorAt(frameAt(Start, Ahead), Width);
      for (Frame &F : Vector)
        for (NodeId Id : Loads)
          F.Known[Id] = Rest.consume_front();
      States = advance(Vector, States);
    }
    return States;
  }

  Values advance(MutableArrayRef<Frame> Vector, Values States) {
    for (Frame &F : Vector)
      States = advanceSweeps(Code, Sweeps, States, F);
    Code.commit(Effects, Vector);
    return States;
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const unsigned Width, Run;
  const NodeIds Sweeps, Effects, Inputs, Loads;
  Frame Line;
};

} // namespace

Values advanceSweeps(StageCode &Code, ArrayRef<NodeId> Sweeps, Values States, Frame &F) {
  for (auto [Id, State] : zip_equal(Sweeps, States)) {
    const Node &N = Code.S.Nodes[Id];
    Values Arguments{State};
    for (NodeId Operand : drop_begin(N.Operands))
      Arguments.push_back(Code.evaluate(Operand, F));
    F.Known[Id] = State = Code.call(N, Arguments);
  }
  return States;
}

void offerSerial(Offers &Offered) {
  // Small blocks spread few lines over many multiprocessors.
  constexpr unsigned Threads = 64, BytesAhead = 64, MostItems = 16;
  auto Add = [&](StringRef Name, unsigned Width) -> Variant & {
    Variant &V = Offered.add(Name, Threads, Offered.itemsFor(BytesAhead, Width, MostItems), Width);
    V.Blocks = select(Offered.hasLines(), ceilDiv(V.Space.count(), V.Threads), 0);
    V.Emit = [](StageCode &Code, const Variant &Shape) {
      Machine &M = Code.M;
      const Int Index = M.block() * M.Threads + M.thread();
      M.when(Index < Code.count(), [&] { SerialSkeleton(Code, Shape, Index).emit(); });
    };
    return V;
  };
  Add("strided", 1);
  if (const unsigned Width = Offered.vectorWidth(); Width > 1)
    Add("vector", Width).requireVectors(Offered.Usual);
}

} // namespace axlec
