// Reductions along an axis whose operands are the same for all lines, as in an all-pairs sum. A
// block brings those into shared memory, a stretch at a time. Each warp takes several lines, so
// that one load from there serves them all from a register.
#include "Skeletons.h"

using namespace llvm;

namespace axlec {

namespace {

/// How many elements a block holds of the loads that all lines share, or 0 if there are none.
unsigned stretchOfSharedLoads(const Stage &S) {
  constexpr unsigned ParkedBytes = 16 << 10, MostElements = 2048;
  unsigned Bytes = 0;
  for (const Node &N : S.Nodes)
    Bytes += isSameForAllLines(S, N) ? S.Operands[N.Index].ElementBytes : 0;
  return Bytes ? std::min(bit_floor(ParkedBytes / Bytes), MostElements) : 0;
}

class BlockedSkeleton {
public:
  BlockedSkeleton(StageCode &Code, const Variant &Shape)
      : Code(Code), M(Code.M), S(Code.S), Fold(Code, foldGroups(S).front(), Uniform),
        Inputs(inputsOf(S, Fold.Nodes)), Lines(Shape.Items, Frame{&Uniform}),
        FirstLine((M.block() * M.warps() + M.warp()) * Lines.size()), Count(Code.count()),
        Length(Code.length()) {}

  void emit() {
    // Past the last line a warp repeats that one, and stores nothing.
    for (auto [Index, F] : enumerate(Lines)) {
      F.Position = Code.unravel(min(FirstLine + Index, Count - 1), S.Extents.size() - 1);
      Code.hoist(Inputs, F);
    }

    const unsigned Stretch = stretchOfSharedLoads(S);
    for (NodeId Id : Inputs)
      if (isSameForAllLines(S, S.Nodes[Id]))
        Parked.emplace_back(Id, M.allocateShared(Stretch * Code.operandOf(Id).ElementBytes));

    // Every lane has an element in the first stretch.
    const Values Totals =
        M.loop(M.i64(0), Length, M.i64(Stretch), Fold.blanks(Lines.size()),
               [&](Int Start, const Values &Sum) {
                 const Int Valid = min(Length - Start, Stretch).narrow();
                 park(Start, Valid);
                 return M.update(M.lane() < Valid, Sum, [&] {
                   const Values Next = foldStretch(Start, Valid);
                   return M.update(Start > 0, Next, [&] { return Fold.combineSets(Sum, Next); });
                 });
               });

    for (auto [Index, F] : enumerate(Lines)) {
      Fold.bind(Fold.overWarp(Fold.setOf(Totals, Index), M.i32(WarpSize)), F);
      M.when((M.lane() == 0) & (FirstLine + Index < Count),
             [&] { Code.commit(effectsOf(S, false), F); });
    }
  }

private:
  /// Holds barriers.
  void park(Int Start, Int Valid) {
    M.barrier();
    constexpr unsigned Batch = 4;
    M.forEach(M.thread(), Valid, M.i32(Batch * M.Threads), [&](Int First) {
      // Past the end a thread takes its first element again, so that no branch parts the loads.
      std::vector<std::pair<Int, Frame>> Loaded;
      for (unsigned Item = 0; Item < Batch; ++Item) {
        const Int Place = select(First + Item * M.Threads < Valid, First + Item * M.Threads, First);
        Frame F{nullptr, SmallVector<Int, 3>(S.Extents.size(), M.i64(0))};
        F.Position.back() = Start + Place;
        Loaded.emplace_back(Place, Code.fetch(NodeIds(make_first_range(Parked)), F, 1).front());
      }
      for (auto &[Place, F] : Loaded)
        for (auto [Id, Array] : Parked)
          M.CreateStore(F.Known.at(Id), M.CreateGEP(S.Nodes[Id].Type, Array, {Place}));
    });
    M.barrier();
  }

  /// Each line's element there, on top of its total if there are any yet.
  Values addElements(Int Start, Int Place, const Values &Totals) {
    Frame Common;
    for (auto [Id, Array] : Parked)
      Common.Known[Id] =
          M.CreateLoad(S.Nodes[Id].Type, M.CreateGEP(S.Nodes[Id].Type, Array, {Place}));
    Values All;
    for (auto [Index, Line] : enumerate(Lines)) {
      Frame F{&Line, Line.Position, Common.Known};
      F.Position.push_back(Start + Place);
      append_range(All, Totals.empty() ? Fold.overFrames(F)
                                       : Fold.accumulate(Fold.setOf(Totals, Index), F));
    }
    return All;
  }

  /// The lane must have an element there.
  Values foldStretch(Int Start, Int Valid) {
    return M.loop(M.lane() + WarpSize, Valid, M.i32(WarpSize), addElements(Start, M.lane(), {}),
                  [&](Int Place, const Values &Sum) { return addElements(Start, Place, Sum); });
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  Frame Uniform;
  Folds Fold;
  const NodeIds Inputs;
  Frames Lines;
  SmallVector<std::pair<NodeId, Value *>> Parked;
  const Int FirstLine, Count, Length;
};

} // namespace

void offerBlocked(Offers &Offered) {
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  // A line's own elements come from memory, which then sets the pace.
  if (!onlyReducesLightly(S) || sweepsAgain(S) || (hasOwnVector(S) && S.Extents.size() == 2) ||
      stretchOfSharedLoads(S) < WarpSize)
    return;
  const HostInt Lines = Offered.Space.count(), Length = Offered.Space.length();
  Variant &V =
      Offered.add("blocked", 256,
                  Offered.copies(Tuned.BlockedLines, 8 * Tuned.BlockedLines / largestFoldGroup(S)));
  V.Applies = Length >= WarpSize;
  V.IsPreferred = Offered.Space.hasRows() && Length >= Tuned.LeastBlockedLength &&
                  Lines >= Tuned.LeastBlockedLines;
  V.Blocks = ceilDiv(Lines, V.Threads / WarpSize * V.Items);
  V.Emit = [](StageCode &Code, const Variant &Shape) { BlockedSkeleton(Code, Shape).emit(); };
}

} // namespace axlec
