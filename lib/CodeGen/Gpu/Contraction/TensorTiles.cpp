// A matrix product on tensor cores, in which each warp takes its factors through registers.
#include "TensorSlabs.h"

using namespace llvm;

namespace axlec {
namespace {

using Part = Contraction::Part;

class TensorTiles {
public:
  TensorTiles(const TileWork &Work, unsigned Count)
      : Work(Work), M(Work.Code.M), Slabs(Work, Count), Format(Slabs.Sides[0].Layout.Format),
        Depth(Work.Shape.Depth),
        Lengths{Work.Shape.Sides[0] / (M.warps() / 2), Work.Shape.Sides[1] / 2},
        Corner{M.warp() / 2 * Lengths[0], M.warp() % 2 * Lengths[1]} {}

  void emit() {
    const Values Zeros = Work.Fold.blanks(Lengths[0] * Lengths[1] / WarpSize);
    auto FoldSlab = [&](Int Slab, Values Sums) {
      for (unsigned Step = 0; Step < Depth; Step += stepLength())
        Sums = multiply(fragments(Slab, Step), Sums);
      return Sums;
    };
    leaveFragments(Work, Lengths, Corner,
                   M.choose(
                       Slabs.areInVectors(), [&] { return foldCopied(Zeros); },
                       [&] { return Slabs.foldComputed(Zeros, FoldSlab); }));
  }

private:
  unsigned stepLength() const { return Format == factors::doubles ? 8 : 16; }

  /// Of 16 places and the steps of one `multiplyTiles`: for the rows, its first operand, and for
  /// the columns, its second one twice.
  Values fragments(Part Side, Value *Slab, Int Place, unsigned Step) {
    const SlabLayout &Layout = Slabs.Sides[Side].Layout;
    auto Halves = [&](Int Quarter) {
      return Side == Part::Rows ? std::pair(Quarter % 2, Quarter / 2)
                                : std::pair(Quarter / 2, Quarter % 2);
    };
    auto At = [&](Int OwnPlace, Int OwnStep) {
      return M.offset(M.offset(Slab, Layout.offsetOf(OwnPlace, OwnStep)),
                      Layout.offsetOf(Place, M.i32(Step)) + Slabs.Sides[Side].Start);
    };
    if (Layout.Bytes == 8)
      return Values(map_range(seq(4), [&](int Quarter) {
        const auto [OfPlaces, OfSteps] = Halves(M.i32(Quarter));
        return M.CreateLoad(M.getDoubleTy(),
                            At(OfPlaces * 8 + M.lane() / 4, OfSteps * 4 + M.lane() % 4));
      }));
    const auto [OfPlaces, OfSteps] = Halves(M.lane() / 8);
    const Int Line = M.lane() % 8;
    return M.loadMatrices(Layout.IsAlongFold ? At(OfPlaces * 8 + Line, OfSteps * 8)
                                             : At(OfPlaces * 8, OfSteps * 8 + Line),
                          !Layout.IsAlongFold);
  }

  /// The rows' and then the columns'.
  Values fragments(Int Slab, unsigned Step) {
    Values All;
    for (const Part Side : {Part::Rows, Part::Columns})
      for (unsigned Place = 0; Place < Lengths[Side]; Place += 16)
        append_range(All, fragments(Side, Slabs.at(Slab), Corner[Side] + Place, Step));
    return All;
  }

  Values multiply(ArrayRef<Value *> Fragments, ArrayRef<Value *> Sums) {
    const Values OfRows = take(Fragments, Lengths[0] / 4);
    Values Next;
    for (ArrayRef<Value *> Rows = OfRows; !Rows.empty();) {
      const Values Left = take(Rows, 4);
      for (ArrayRef<Value *> Columns = Fragments; !Columns.empty();)
        append_range(Next, M.multiplyTiles(Format, Left, take(Columns, 2), take(Sums, 4)));
    }
    return Next;
  }

  /// Each step's fragments are read during the step before, also across the barrier between slabs.
  Values foldCopied(const Values &Zeros) {
    for (unsigned Slab : seq(Slabs.Count))
      Slabs.startCopies(Work.Begin + Slab * Depth, M.i32(Slab));
    M.awaitGroups(Slabs.Count - 1);
    M.barrier();
    Values Last = M.loop(Work.Begin, Work.End, M.i64(Depth),
                         joined(joined(Zeros, fragments(M.i32(0), 0)), {M.i32(0)}),
                         [&](Int Start, ArrayRef<Value *> State) {
                           const Int Slab = M.wrap(State.consume_back());
                           Values Sums = take(State, Zeros.size()), Read(State);
                           for (unsigned Step = stepLength(); Step < Depth; Step += stepLength())
                             Sums = multiply(std::exchange(Read, fragments(Slab, Step)), Sums);
                           M.awaitGroups(Slabs.Count - 2);
                           M.barrier();
                           const Values Next = fragments(Slabs.after(Slab), 0);
                           Slabs.startCopies(Start + Slabs.Count * Depth, Slab);
                           return joined(joined(multiply(Read, Sums), Next), {Slabs.after(Slab)});
                         });
    Last.truncate(Zeros.size());
    return Last;
  }

  const TileWork &Work;
  Machine &M;
  TensorSlabs Slabs;
  const factors Format;
  const unsigned Depth;
  const std::array<unsigned, 2> Lengths; // of a warp's tile
  const std::array<Int, 2> Corner;
};

} // namespace

void foldOnTensorCores(const TileWork &Work, unsigned Slabs) { TensorTiles(Work, Slabs).emit(); }

} // namespace axlec
