// Several maps of different shapes in one launch.
//
// Each block takes one tile of every leading part, so parts that read one array find it in the
// cache. The thin parts that must wait are left to one block, which runs them in turn: the last to
// finish, or after much work one that is launched for it. Where they are too large for that, or the
// leading parts overlap after all, each has a pass of its own.
#include "CodeGen/Gpu/Parts/Arena.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

struct Piece {
  SmallVector<Variant, 2> Forms; // by single elements, and perhaps in vectors
  HostInt InVectors, Tiles, Pass;
};

void runPart(StageCode &Whole, const Stage &Part, const Piece &Own, Int First, Int Step) {
  Machine &M = Whole.M;
  const Int Tiles =
      select(M.word(format::PassWord) == M.fromHost(Own.Pass), M.fromHost(Own.Tiles), M.i64(0));
  M.forEach(First, Tiles, Step, [&](Int Tile) {
    for (const Variant &Form : Own.Forms)
      M.when(M.fromHost(Own.InVectors) == (Form.Width > 1), [&] {
        StageCode Code(Whole, Part, Form.Space, Form.Vectors);
        if (Part.Kind == StageKind::Scalar)
          M.when(M.thread() == 0, [&] { Form.Emit(Code, Form); });
        else
          emitMapPart(Code, Form, Tile * M.warps() + M.warp(), nullptr);
      });
  });
}

Piece pieceOf(const Offers &Offered, const Stage &Part, unsigned Threads) {
  const Offers Own(Part, Offered.Host, Offered.Options);
  const HostInt Zero = Offered.Host.number(0);
  Piece Made{{*Own.find("strided")}, Zero, Zero, Zero};
  if (Part.IsThin)
    Made.Forms.front().Items = std::min(Made.Forms.front().Items, 2u);
  if (const Variant *Vector = Own.find("vector"); Vector && !Part.IsThin) {
    Made.Forms.push_back(*Vector);
    Made.InVectors = Vector->Applies;
    // Tiles of one length keep the parts in step.
    Made.Forms.front().Items = Made.Forms.back().Items =
        std::max(Made.Forms.front().Items, Vector->Items);
  }
  Made.Tiles = ceilDiv(Own.Space.count(), Threads * Made.Forms.front().Items);
  return Made;
}

} // namespace

void offerJoint(Offers &Offered) {
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  const bool IsLightAndThin =
      all_of(S.Parts, [](const Stage &Part) { return Part.IsThin && elementCost(Part) <= 32; });
  Variant &V = Offered.add("joint", IsLightAndThin ? Tuned.LightMapThreads : Tuned.MapThreads, 1);

  std::vector<Piece> Pieces;
  const HostInt Clash = Offered.Host.size(S.Clash), Zero = Clash.like(0);
  HostInt Leading = Zero, Following = Zero, IsAlone = !Clash, IsBrief = Clash.like(1);
  for (auto [Index, Part] : enumerate(S.Parts)) {
    const Piece &Own = Pieces.emplace_back(pieceOf(Offered, Part, V.Threads));
    const HostInt Count = Own.Forms.front().Space.count();
    if (Index < S.Leading) {
      Leading = max(Leading, Own.Tiles);
      IsBrief = IsBrief && Count <= Tuned.MostBriefElements;
    } else {
      Following = max(Following, Own.Tiles);
      IsAlone = IsAlone && Count <= (Offered.Options.SmallTiles ? 100 : Tuned.MostEdgeElements);
    }
  }
  for (auto [Index, Own] : enumerate(Pieces))
    Own.Pass = select(Clash, Index,
                      Index < S.Leading ? Zero : select(IsAlone, !IsBrief, Index - S.Leading + 1));
  const bool Waits = S.Leading < S.Parts.size();
  V.Blocks = max(select(IsAlone, Leading, max(Leading, Following)), 1);
  V.Passes = Pieces.back().Pass + 1;
  V.IdleInLastPass =
      select(V.Passes > 1, V.Blocks - select(IsAlone, 1, max(Pieces.back().Tiles, 1)), 0);
  const HostInt LastGoesOn = IsAlone && IsBrief && V.Blocks > 1 && Waits;
  V.ArenaBytes = select(LastGoesOn, ArenaCounterBytes, 0);

  V.Emit = [=](StageCode &Code, const Variant &) {
    Machine &M = Code.M;
    const Int Blocks = M.word(format::BlocksWord), Alone = M.fromHost(IsAlone) != 0;
    for (unsigned Index : seq(Code.S.Leading))
      runPart(Code, Code.S.Parts[Index], Pieces[Index], M.block(), Blocks);
    if (!Waits)
      return;
    const Values GoesOn = M.update(M.fromHost(LastGoesOn) != 0, {M.truth(true)}, [&] {
      M.barrier();
      return Values{M.arrivesLast(M.pointerWord(format::ArenaWord), Blocks)};
    });
    M.when(M.wrap(GoesOn[0]) &
               (M.word(format::PassWord) >= M.fromHost(Pieces[Code.S.Leading].Pass)),
           [&] {
             for (size_t Index : seq<size_t>(Code.S.Leading, Pieces.size())) {
               M.barrier();
               runPart(Code, Code.S.Parts[Index], Pieces[Index], select(Alone, M.i64(0), M.block()),
                       select(Alone, M.i64(1), Blocks));
             }
           });
  };
}

} // namespace axlec
