// Reductions along an axis whose operands are the same for all lines, as in an all-pairs sum. Each
// warp takes several lines, so that one load serves them all from a register.
#include "Skeletons.h"
#include "axle/Format/Geometry.h"

using namespace llvm;

namespace axlec {

bool isSameForAllLines(const Stage &S, const Node &Load) {
  const Shape &Strides = S.Layout.Operands[Load.Index].Strides;
  return Load.Varies == Scope::Element &&
         size_t(count(Strides, SizeTable::Zero)) + 1 == Strides.size();
}

namespace {

class BlockedSkeleton {
public:
  explicit BlockedSkeleton(const KernelRequest &Request)
      : Code(Request.Code), M(Code.M), S(Code.S), Fold(Code, foldGroups(S).front(), Uniform),
        Inputs(inputsOf(S, Fold.Nodes)), Lines(Request.Shape.Items, Frame{&Uniform}),
        FirstLine((M.block() * M.warps() + M.warp()) * Lines.size()),
        Count(M.word(format::CountWord)), Length(M.word(format::LengthWord)) {}

  void emit() {
    // Past the last line a warp repeats that one, and stores nothing.
    for (auto [Index, F] : enumerate(Lines)) {
      F.Position = Code.unravel(min(FirstLine + Index, Count - 1), S.Layout.Extents.size() - 1);
      Code.hoist(Inputs, F);
    }

    // The chooser gives every lane an element. Runs keep the chains of additions short.
    constexpr unsigned Run = 256 * WarpSize;
    const Values Totals =
        M.loop(M.lane().wide(), Length, M.i64(Run), blanks(), [&](Int First, const Values &Sum) {
          const Values OfRun = foldRun(First, min(First + Run, Length));
          return M.update(First >= Run, OfRun, [&] { return combine(Sum, OfRun); });
        });

    for (auto [Index, F] : enumerate(Lines)) {
      Fold.bind(Fold.overWarp(ofLine(Totals, Index), M.i32(WarpSize)), F);
      M.when((M.lane() == 0) & (FirstLine + Index < Count),
             [&] { Code.commit(effectsOf(S, false), F); });
    }
  }

private:
  Values blanks() const {
    Values All;
    for (size_t Index = 0; Index < Lines.size(); ++Index)
      append_range(All, Fold.blank());
    return All;
  }

  Values ofLine(const Values &All, size_t Index) const {
    return Values(ArrayRef(All).slice(Index * Fold.Nodes.size(), Fold.Nodes.size()));
  }

  Values combine(const Values &Left, const Values &Right) {
    Values All;
    for (size_t Index = 0; Index < Lines.size(); ++Index)
      append_range(All, Fold.combine(ofLine(Left, Index), ofLine(Right, Index)));
    return All;
  }

  Values elementsAt(Int Position) {
    Frame Common{&Uniform, Lines.front().Position};
    Common.Position.push_back(Position);
    for (NodeId Id : Inputs)
      if (S.Nodes[Id].Kind == NodeKind::Load && isSameForAllLines(S, S.Nodes[Id]))
        Code.evaluate(Id, Common);
    Values All;
    for (const Frame &Line : Lines) {
      Frame F{&Line, Line.Position, Common.Known};
      F.Position.push_back(Position);
      append_range(All, Fold.overFrames(F));
    }
    return All;
  }

  Values foldRun(Int First, Int End) {
    return M.loop(
        First + WarpSize, End, M.i64(WarpSize), elementsAt(First),
        [&](Int Position, const Values &Sum) { return combine(Sum, elementsAt(Position)); });
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  Frame Uniform;
  Folds Fold;
  const NodeIds Inputs;
  Frames Lines;
  const Int FirstLine, Count, Length;
};

} // namespace

void emitBlocked(const KernelRequest &Request) { BlockedSkeleton(Request).emit(); }

} // namespace axlec
