// A matrix product on tensor cores. Slabs lie in shared memory as they usually do in global memory,
// so that they can be copied without passing through registers. Steps past the end hold zeros.
#include "TileWork.h"

#include "CodeGen/Packing.h"
#include "CodeGen/Scalars/LineTable.h"

using namespace llvm;

namespace axlec {

using Part = Contraction::Part;

bool foldsProducts(const Stage &S, const Contraction &Form) {
  const NodeIds Reductions = nodesOf(S, NodeKind::Reduce);
  const Node &Term = S.Nodes[S.Nodes[Reductions.front()].Operands[0]];
  return Reductions.size() == 1 && Term.Function && isJust(*Term.Function, Instruction::FMul) &&
         all_of(Form.Handed, [&](const NodeIds &Side) {
           return Side.size() == 1 && is_contained(Term.Operands, Side.front());
         });
}

std::optional<factors> tensorFormat(const Stage &S, const Contraction &Form) {
  const factors Format = S.Nodes[nodesOf(S, NodeKind::Reduce).front()].Factors;
  return Format > factors::any && foldsProducts(S, Form) ? std::optional(Format) : std::nullopt;
}

namespace {

/// How one side's slab lies in shared memory: in lines along its faster axis.
struct SlabLayout {
  SlabLayout(const Stage &S, const Contraction &Form, const TileShape &Shape, Part Side)
      : Format(*tensorFormat(S, Form)), Bytes(Format == factors::doubles ? 8 : 2),
        Source(Form.Handed[Side].front()),
        IsAlongFold(Form.Streamed[Side].empty() ||
                    S.Operands[S.Nodes[Form.Streamed[Side].front()].Index].Usual.Pitch == 1),
        Length(IsAlongFold ? Shape.Depth : Shape.Sides[Side]),
        Lines(IsAlongFold ? Shape.Sides[Side] : Shape.Depth),
        // What is read at once then lies in different banks.
        Pitch(Length * Bytes + (Bytes == 8 ? 32 : 16)) {
    if (const Node &N = S.Nodes[Source]; Bytes == 2 && N.Function && onlyWidens(*N.Function) &&
                                         S.Nodes[N.Operands[0]].Type->getScalarSizeInBits() == 16)
      Source = N.Operands[0];
    IsLoaded = is_contained(Form.Streamed[Side], Source) &&
               S.Operands[S.Nodes[Source].Index].ElementBytes == Bytes;
  }

  Int offsetOf(Int Place, Int Step) const {
    return IsAlongFold ? Place * Pitch + Step * Bytes : Step * Pitch + Place * Bytes;
  }

  const factors Format;
  const unsigned Bytes;
  NodeId Source; // the factor, if possible before it was widened
  const bool IsAlongFold;
  const unsigned Length, Lines, Pitch;
  bool IsLoaded = false;
};

class TensorSide {
public:
  TensorSide(const TileWork &Work, Part Side, unsigned &Offset)
      : Work(Work), Code(Work.Code), M(Code.M), Side(Side),
        Layout(Code.S, Work.Form, Work.Shape, Side),
        Start(std::exchange(Offset, Offset + Layout.Lines * Layout.Pitch)),
        Vector(16 / Layout.Bytes), InVectors(M.truth(false)) {
    if (!Layout.IsLoaded)
      return;
    const size_t Axis =
        Layout.IsAlongFold ? Code.S.Extents.size() - 1 : Work.Form.fastestAxis(Side);
    InVectors = M.fromHost(Code.Space.hasVectors(Code.S.Nodes[Layout.Source].Index, Axis, Vector) &&
                           Code.Space.extent(Axis) % Vector == 0) != 0;
    for (unsigned First = 0; First < Layout.Lines * Layout.Length / Vector; First += M.Threads) {
      const auto [Place, Step] = locate(First, Vector);
      Addresses.push_back(Code.addressOf(
          Layout.Source, Work.frameAt(Side, Place, Step, M.i64(Layout.IsAlongFold ? 1 : Vector))));
    }
  }

  Int isInVectors() const { return InVectors; }

  void copyVectors(Int From, Value *Slab) {
    const Int Valid = clampedCount(Work.End - From, Work.Shape.Depth);
    for (auto [Index, First] : enumerate(Addresses)) {
      const AtLine Line(M, Code.S.Nodes[Layout.Source].Where);
      const auto [Place, Step] = locate(Index * M.Threads, Vector);
      M.startCopyOrClear(
          M.offset(Slab, Layout.offsetOf(Place, Step) + Start),
          M.offset(First, From * Code.strideBytes(Layout.Source, Code.S.Extents.size() - 1)),
          Step < Valid);
    }
  }

  /// For what is computed, or lies otherwise than usual.
  void copyElements(Int From, Value *Slab) {
    const unsigned Count = Layout.Lines * Layout.Length;
    const unsigned Batch = std::min(elementCost(Code.S) <= 64 ? 16u : 2u, Count / M.Threads);
    const Int Along = M.fromHost(runsAlongFold(Code.S, Code.Space, Work.Form, Side)) != 0;
    const unsigned Depth = Work.Shape.Depth, Length = Work.Shape.Sides[Side];
    M.loop(M.i32(0), M.i32(Count), M.i32(Batch * M.Threads), {}, [&](Int First, const Values &) {
      std::vector<std::tuple<Int, Int, Frame>> Elements;
      for (unsigned Item : seq(Batch)) {
        const Int Index = First + Work.Thread + Item * M.Threads;
        const Int Place = select(Along, Index / Depth, Index % Length);
        const Int Step = select(Along, Index % Depth, Index / Length);
        const Frame At = Work.frameAt(Side, Place, min(From + Step, Work.End - 1), M.i64(1));
        Elements.emplace_back(Place, Step, Code.fetch(Work.Form.Streamed[Side], At, 1).front());
      }
      for (auto &[Place, Step, F] : Elements) {
        Value *Factor = Code.evaluate(Layout.Source, F);
        if (Layout.Bytes == 2 && Factor->getType()->isFloatTy())
          Factor = M.CreateFPTrunc(Factor, Layout.Format == factors::halves ? M.getHalfTy()
                                                                            : M.getBFloatTy());
        M.CreateStore(M.CreateSelect(From + Step < Work.End, Factor,
                                     Constant::getNullValue(Factor->getType())),
                      M.offset(Slab, Layout.offsetOf(Place, Step) + Start));
      }
      return Values{};
    });
  }

  /// Of 16 places and the steps of one `multiplyTiles`: for the rows, its first operand, and for
  /// the columns, its second one twice.
  Values fragments(Value *Slab, Int Place, unsigned Step) {
    auto Halves = [&](Int Quarter) {
      return Side == Part::Rows ? std::pair(Quarter % 2, Quarter / 2)
                                : std::pair(Quarter / 2, Quarter % 2);
    };
    auto At = [&](Int OwnPlace, Int OwnStep) {
      return M.offset(M.offset(Slab, Layout.offsetOf(OwnPlace, OwnStep)),
                      Layout.offsetOf(Place, M.i32(Step)) + Start);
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

private:
  /// The place and the step of this thread's run, when the team takes those from `First` on.
  std::pair<Int, Int> locate(unsigned First, unsigned Run) const {
    const unsigned InLine = Layout.Length / Run;
    const Int Fast = Work.Thread % InLine * Run, Slow = Work.Thread / InLine + First / InLine;
    return Layout.IsAlongFold ? std::pair(Slow, Fast) : std::pair(Fast, Slow);
  }

  const TileWork &Work;
  StageCode &Code;
  Machine &M;
  const Part Side;
  const SlabLayout Layout;
  const unsigned Start, Vector;
  Int InVectors;
  Values Addresses; // of the thread's vectors in the slab that starts at 0
};

class TensorTiles {
public:
  TensorTiles(const TileWork &Work, unsigned Slabs)
      : Work(Work), M(Work.Code.M), Format(*tensorFormat(Work.Code.S, Work.Form)), Slabs(Slabs),
        Depth(Work.Shape.Depth),
        Lengths{Work.Shape.Sides[0] / (M.warps() / 2), Work.Shape.Sides[1] / 2},
        Corner{M.warp() / 2 * Lengths[0], M.warp() % 2 * Lengths[1]},
        Sides{{Work, Part::Rows, SlabBytes}, {Work, Part::Columns, SlabBytes}} {}

  void emit() {
    const unsigned Count = Lengths[0] * Lengths[1] / WarpSize;
    const Values Zeros = Work.Fold.blanks(Count);
    const Values Sums = M.choose(
        Sides[0].isInVectors() & Sides[1].isInVectors(), [&] { return foldCopied(Zeros); },
        [&] { return foldComputed(Zeros); });
    M.awaitCopies();
    M.barrier();
    ArrayRef<Value *> Rest = Sums;
    for (unsigned Row = 0; Row < Lengths[0]; Row += 16)
      for (unsigned Column = 0; Column < Lengths[1]; Column += 8)
        for (unsigned Half : {0, 8})
          Work.leave(Corner[0] + M.lane() / 4 + (Row + Half), Corner[1] + M.lane() % 4 * 2 + Column,
                     take(Rest, 2));
  }

private:
  Value *slabAt(Int Slab) { return M.offset(Work.Memory, Slab * SlabBytes); }
  Int after(Int Slab) { return select(Slab == Slabs - 1, M.i32(0), Slab + 1); }
  unsigned stepLength() const { return Format == factors::doubles ? 8 : 16; }

  /// The rows' and then the columns'.
  Values fragments(Int Slab, unsigned Step) {
    Values All;
    for (const Part Side : {Part::Rows, Part::Columns})
      for (unsigned Place = 0; Place < Lengths[Side]; Place += 16)
        append_range(All, Sides[Side].fragments(slabAt(Slab), Corner[Side] + Place, Step));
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
    auto Copy = [&](Int From, Int Slab) {
      for (TensorSide &Side : Sides)
        Side.copyVectors(From, slabAt(Slab));
      M.commitCopies();
    };
    for (unsigned Slab : seq(Slabs))
      Copy(Work.Begin + Slab * Depth, M.i32(Slab));
    M.awaitGroups(Slabs - 1);
    M.barrier();
    Values Last = M.loop(Work.Begin, Work.End, M.i64(Depth),
                         joined(joined(Zeros, fragments(M.i32(0), 0)), {M.i32(0)}),
                         [&](Int Start, ArrayRef<Value *> State) {
                           const Int Slab = M.wrap(State.consume_back());
                           Values Sums = take(State, Zeros.size()), Read(State);
                           for (unsigned Step = stepLength(); Step < Depth; Step += stepLength())
                             Sums = multiply(std::exchange(Read, fragments(Slab, Step)), Sums);
                           M.awaitGroups(Slabs - 2);
                           M.barrier();
                           const Values Next = fragments(after(Slab), 0);
                           Copy(Start + Slabs * Depth, Slab);
                           return joined(joined(multiply(Read, Sums), Next), {after(Slab)});
                         });
    Last.truncate(Zeros.size());
    return Last;
  }

  /// The first round only fills a slab, which saves writing that code twice.
  Values foldComputed(const Values &Zeros) {
    Values Last =
        M.loop(Work.Begin - Depth, Work.End, M.i64(Depth), joined(Zeros, {M.i32(0)}),
               [&](Int Start, Values Sums) {
                 const Int Slab = M.wrap(Sums.pop_back_val()), Next = Start + Depth;
                 for (TensorSide &Side : Sides)
                   M.when(Side.isInVectors(), [&] { Side.copyVectors(Next, slabAt(after(Slab))); });
                 Sums = M.update(Start >= Work.Begin, Sums, [&] {
                   Values All = Sums;
                   for (unsigned Step = 0; Step < Depth; Step += stepLength())
                     All = multiply(fragments(Slab, Step), All);
                   return All;
                 });
                 for (TensorSide &Side : Sides)
                   M.when((!Side.isInVectors()) & (Next < Work.End),
                          [&] { Side.copyElements(Next, slabAt(after(Slab))); });
                 M.awaitCopies();
                 M.barrier();
                 return joined(Sums, {after(Slab)});
               });
    Last.pop_back();
    return Last;
  }

  const TileWork &Work;
  Machine &M;
  const factors Format;
  const unsigned Slabs, Depth, Lengths[2]; // of a warp's tile
  const Int Corner[2];
  unsigned SlabBytes = 0; // of both sides
  TensorSide Sides[2];
};

} // namespace

unsigned tensorSlabBytes(const Stage &S, const Contraction &Form, const TileShape &Shape) {
  const SlabLayout Left(S, Form, Shape, Part::Rows), Right(S, Form, Shape, Part::Columns);
  return Left.Lines * Left.Pitch + Right.Lines * Right.Pitch;
}

void foldOnTensorCores(const TileWork &Work, unsigned Slabs) { TensorTiles(Work, Slabs).emit(); }

} // namespace axlec
