// A product of 16-bit floats on sm_90, whose tensor cores read their factors from shared memory by
// themselves. Each group of four warps has 64 rows of the tile, and starts on a slab while the last
// is still being multiplied.
#include "TensorSlabs.h"

using namespace llvm;

namespace axlec {
namespace {

using Part = Contraction::Part;

class GroupTiles {
public:
  GroupTiles(const TileWork &Work, unsigned Count)
      : Work(Work), M(Work.Code.M), Count(Count), Depth(Work.Shape.Depth),
        Zeros(Work.Fold.blanks(16 * Work.Shape.Sides[1] / WarpSize)) {}

  void emit() {
    leaveFragments(Work, {16, Work.Shape.Sides[1]}, {M.warp() * 16, M.i32(0)}, foldAsTheyLie(0));
  }

private:
  /// The loop is short, so there is one for each way that the two sides can lie.
  Values foldAsTheyLie(unsigned Turned) {
    TensorSlabs Slabs(Work, Count, Turned % 4);
    if (Turned < 4 && all_of(Slabs.Sides, [](const TensorSide &S) { return S.Layout.IsLoaded; }))
      return M.choose(
          Slabs.areInVectors(), [&] { return foldCopied(Slabs); },
          [&] { return foldAsTheyLie(Turned + 1); });
    return Slabs.foldComputed(Zeros, [&](Int Slab, const Values &Sums) {
      return M.awaitProducts(0, start(Slabs, Slab, Sums));
    });
  }

  Values start(const TensorSlabs &Slabs, Int Slab, const Values &Sums) {
    auto FactorAt = [&](Part Side, Int Place, unsigned Step) -> Machine::Factor {
      const TensorSide &Own = Slabs.Sides[Side];
      return {M.offset(Slabs.at(Slab), Own.Layout.offsetOf(Place, M.i32(Step)) + Own.Start),
              !Own.Layout.IsAlongFold, 128 * Own.Layout.Lines};
    };
    SmallVector<std::array<Machine::Factor, 2>, 4> Steps;
    for (unsigned Step = 0; Step < Depth; Step += 16)
      Steps.push_back({FactorAt(Part::Rows, M.thread() / GroupSize * 64, Step),
                       FactorAt(Part::Columns, M.i32(0), Step)});
    return M.startProducts(Slabs.Sides[0].Layout.Format, Steps, Sums);
  }

  /// Past a barrier all groups are done with the slab before the last, so that one is filled again.
  Values foldCopied(TensorSlabs &Slabs) {
    const unsigned Ahead = Count - 2;
    for (unsigned Slab : seq(Ahead))
      Slabs.startCopies(Work.Begin + Slab * Depth, M.i32(Slab));
    Values Last =
        M.loop(Work.Begin, Work.End, M.i64(Depth), joined(Zeros, {M.i32(0), M.i32(Ahead)}),
               [&](Int From, Values Sums) {
                 const Int Free = M.wrap(Sums.pop_back_val()), Slab = M.wrap(Sums.pop_back_val());
                 M.awaitGroups(Ahead - 1);
                 M.offerToProducts();
                 M.barrier();
                 Sums = start(Slabs, Slab, Sums);
                 Slabs.startCopies(From + Ahead * Depth, Free);
                 return joined(M.awaitProducts(1, Sums), {Slabs.after(Slab), Slabs.after(Free)});
               });
    Last.truncate(Zeros.size());
    return M.awaitProducts(0, Last);
  }

  const TileWork &Work;
  Machine &M;
  const unsigned Count, Depth;
  const Values Zeros;
};

} // namespace

void foldInGroups(const TileWork &Work, unsigned Slabs) { GroupTiles(Work, Slabs).emit(); }

} // namespace axlec
