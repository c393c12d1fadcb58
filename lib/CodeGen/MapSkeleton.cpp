// One tile for each block and no loop: the hardware's block scheduler balances the load better than
// a grid-stride loop does.
#include "Skeletons.h"
#include "axle/Format/Geometry.h"

using namespace llvm;

namespace axlec {

void emitScalar(const KernelRequest &Request) {
  const Stage &S = Request.Code.S;
  Frame Only;
  Request.Code.commit(selectNodes(S, [](const Node &N) { return N.Kind >= NodeKind::Store; }),
                      Only);
}

void emitMap(const KernelRequest &Request) {
  emitMapTile(Request, Request.Code.M.block(), nullptr);
}

void emitMapTile(const KernelRequest &Request, Int Index, const Frame *Uniform) {
  StageCode &Code = Request.Code;
  Machine &M = Code.M;
  const unsigned Width = Request.Shape.VectorWidth, Tile = M.Threads * Request.Shape.Items;
  const NodeIds Effects = effectsOf(Code.S, true), Inputs = inputsOf(Code.S, Effects);
  const Int First = Index * Tile, Count = M.word(format::CountWord);
  const Int IsWhole = First + Tile <= Count;

  M.when(IsWhole, [&] {
    Frame Shared{Uniform};
    std::vector<Frames> Vectors;
    for (unsigned Start = 0; Start < Tile; Start += M.Threads * Width)
      Vectors.push_back(
          Code.fetch(Inputs, Code.frameAt(First + Start + M.thread() * Width, Shared), Width));
    Code.hoist(Inputs, Shared); // after the loads, so that it waits with them
    for (Frames &Vector : Vectors)
      Code.commit(Effects, Vector, /*WholeWarp=*/true);
  });

  M.when(!IsWhole, [&] {
    Frame Shared{Uniform};
    Code.hoist(Inputs, Shared);
    Code.forEachElement(Inputs, Shared, First + M.thread(), Count, M.Threads, {},
                        [&](Int, Frame &F, const Values &) {
                          Code.commit(Effects, F);
                          return Values{};
                        });
  });
}

} // namespace axlec
