#include "TensorSlabs.h"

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

SlabLayout::SlabLayout(const Stage &S, const Contraction &Form, const TileShape &Shape, Part Side)
    : Format(*tensorFormat(S, Form)), Bytes(Format == factors::doubles ? 8 : 2),
      Source(Form.Handed[Side].front()),
      IsAlongFold(Form.Streamed[Side].empty() ||
                  S.Operands[S.Nodes[Form.Streamed[Side].front()].Index].Usual.Pitch == 1),
      IsSwizzled(Shape.InGroups), Length(IsAlongFold ? Shape.Depth : Shape.Sides[Side]),
      Lines(IsAlongFold ? Shape.Sides[Side] : Shape.Depth),
      // What is read at once then lies in different banks.
      Pitch(Length * Bytes + (IsSwizzled   ? 0
                              : Bytes == 8 ? 32
                                           : 16)) {
  if (const Node &N = S.Nodes[Source]; Bytes == 2 && N.Function && onlyWidens(*N.Function) &&
                                       S.Nodes[N.Operands[0]].Type->getScalarSizeInBits() == 16)
    Source = N.Operands[0];
  IsLoaded = is_contained(Form.Streamed[Side], Source) &&
             S.Operands[S.Nodes[Source].Index].ElementBytes == Bytes;
}

Int SlabLayout::offsetOf(Int Place, Int Step) const {
  const Int Line = IsAlongFold ? Place : Step, Byte = (IsAlongFold ? Step : Place) * Bytes;
  return IsSwizzled ? Byte / 128 * (128 * Lines) + Machine::swizzled(Line, Byte % 128)
                    : Line * Pitch + Byte;
}

unsigned tensorSlabBytes(const Stage &S, const Contraction &Form, const TileShape &Shape) {
  const SlabLayout Left(S, Form, Shape, Part::Rows), Right(S, Form, Shape, Part::Columns);
  return Left.Lines * Left.Pitch + Right.Lines * Right.Pitch;
}

TensorSide::TensorSide(const TileWork &Work, Part Side, unsigned &Offset)
    : Layout(Work.Code.S, Work.Form, Work.Shape, Side),
      Start(std::exchange(Offset, Offset + Layout.Lines * Layout.Pitch)),
      InVectors(Work.Code.M.truth(false)), Work(Work), Code(Work.Code), M(Code.M), Side(Side),
      Vector(16 / Layout.Bytes) {
  if (!Layout.IsLoaded)
    return;
  const size_t Axis = Layout.IsAlongFold ? Code.S.Extents.size() - 1 : Work.Form.fastestAxis(Side);
  InVectors = M.fromHost(Code.Space.hasVectors(Code.S.Nodes[Layout.Source].Index, Axis, Vector) &&
                         Code.Space.extent(Axis) % Vector == 0) != 0;
  Stream.emplace(Work, Layout.Source);
  for (unsigned First = 0; First < Layout.Lines * Layout.Length / Vector; First += M.Threads) {
    const auto [Place, Step] = locate(First);
    Stream->add(Work.frameAt(Side, Place, Step, M.i64(Layout.IsAlongFold ? 1 : Vector)));
  }
}

void TensorSide::copyVectors(Int From, Value *Slab) {
  const Int Valid = clampedCount(Work.End - From, Work.Shape.Depth);
  for (auto [Index, Address] : enumerate(Stream ? Stream->addressesFrom(From) : Values{})) {
    const AtLine Line(M, Code.S.Nodes[Layout.Source].Where);
    const auto [Place, Step] = locate(Index * M.Threads);
    M.startCopyOrClear(M.offset(Slab, Layout.offsetOf(Place, Step) + Start), Address, Step < Valid);
  }
}

void TensorSide::copyElements(Int From, Value *Slab) {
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
      M.CreateStore(
          M.CreateSelect(From + Step < Work.End, Factor, Constant::getNullValue(Factor->getType())),
          M.offset(Slab, Layout.offsetOf(Place, Step) + Start));
    }
    return Values{};
  });
}

std::pair<Int, Int> TensorSide::locate(unsigned First) const {
  const unsigned InLine = Layout.Length / Vector;
  const Int Fast = Work.Thread % InLine * Vector, Slow = Work.Thread / InLine + First / InLine;
  return Layout.IsAlongFold ? std::pair(Slow, Fast) : std::pair(Fast, Slow);
}

TensorSlabs::TensorSlabs(const TileWork &Work, unsigned Count)
    : Count(Count), Sides{{Work, Part::Rows, SlabBytes}, {Work, Part::Columns, SlabBytes}},
      Work(Work), M(Work.Code.M) {}

void TensorSlabs::startCopies(Int From, Int Slab) {
  for (TensorSide &Side : Sides)
    Side.copyVectors(From, at(Slab));
  M.commitCopies();
}

void TensorSlabs::fold(std::array<unsigned, 2> Lengths, std::array<Int, 2> Corner,
                       function_ref<Values(const Values &)> FoldCopied,
                       function_ref<Values(Int, const Values &)> FoldSlab) {
  const Values Zeros = Work.Fold.blanks(Lengths[0] * Lengths[1] / WarpSize);
  const Values Sums = M.choose(
      Sides[0].InVectors & Sides[1].InVectors, [&] { return FoldCopied(Zeros); },
      [&] { return foldComputed(Zeros, FoldSlab); });
  M.awaitCopies();
  M.barrier();
  ArrayRef<Value *> Rest = Sums;
  for (unsigned Row = 0; Row < Lengths[0]; Row += 16)
    for (unsigned Column = 0; Column < Lengths[1]; Column += 8)
      for (unsigned Half : {0, 8})
        Work.leave(Corner[0] + M.lane() / 4 + (Row + Half), Corner[1] + M.lane() % 4 * 2 + Column,
                   take(Rest, 2));
}

/// The first round only fills a slab, which saves writing that code twice.
Values TensorSlabs::foldComputed(const Values &Zeros,
                                 function_ref<Values(Int, const Values &)> FoldSlab) {
  const unsigned Depth = Work.Shape.Depth;
  Values Last =
      M.loop(Work.Begin - Depth, Work.End, M.i64(Depth), joined(Zeros, {M.i32(0)}),
             [&](Int Start, Values Sums) {
               const Int Slab = M.wrap(Sums.pop_back_val()), Next = Start + Depth;
               for (TensorSide &Side : Sides)
                 M.when(Side.InVectors, [&] { Side.copyVectors(Next, at(after(Slab))); });
               Sums = M.update(Start >= Work.Begin, Sums, [&] { return FoldSlab(Slab, Sums); });
               for (TensorSide &Side : Sides)
                 M.when((!Side.InVectors) & (Next < Work.End),
                        [&] { Side.copyElements(Next, at(after(Slab))); });
               M.awaitCopies();
               if (Work.Shape.InGroups)
                 M.offerToProducts();
               M.barrier();
               return joined(Sums, {after(Slab)});
             });
  Last.pop_back();
  return Last;
}

} // namespace axlec
