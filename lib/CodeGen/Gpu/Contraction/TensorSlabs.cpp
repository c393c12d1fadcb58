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

SlabLayout::SlabLayout(const Stage &S, const Contraction &Form, const TileShape &Shape, Part Side,
                       bool IsTurned)
    : Format(*tensorFormat(S, Form)), Bytes(Format == factors::doubles ? 8 : 2),
      Source(Form.Handed[Side].front()),
      IsAlongFold(Form.Streamed[Side].empty() ||
                  (S.Operands[S.Nodes[Form.Streamed[Side].front()].Index].Usual.Pitch == 1) !=
                      IsTurned),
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

TensorSide::TensorSide(const TileWork &Work, Part Side, bool IsTurned, unsigned &Offset)
    : Layout(Work.Code.S, Work.Form, Work.Shape, Side, IsTurned),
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
    M.startCopyOrClear(M.offset(Slab, Layout.offsetOf(Place, Step) + Start), Address, 16,
                       Step < Valid);
  }
}

void TensorSide::copyElements(Int From, Value *Slab) {
  const unsigned Count = Layout.Lines * Layout.Length / Vector, InLine = Layout.Length / Vector;
  // A warp that holds its factors too has fewer registers for loads.
  const unsigned Wanted = Work.Shape.InGroups || Layout.Bytes == 8 ? 4 : 2;
  const unsigned Batch = std::min(elementCost(Code.S) <= 64 ? Wanted : 1, Count / M.Threads);
  const Int Valid = clampedCount(Work.End - From, Work.Shape.Depth);
  // Neighbouring lanes read neighbours in memory, whichever way the operands lie.
  const Int IsUsual =
      M.fromHost(runsAlongFold(Code.S, Code.Space, Work.Form, Side)) == Layout.IsAlongFold;
  M.forEach(M.i32(0), M.i32(Count), M.i32(Batch * M.Threads), [&](Int First) {
    std::vector<std::tuple<Int, Int, Frames>> Runs;
    for (unsigned Item : seq(Batch)) {
      const Int Index = First + Work.Thread + Item * M.Threads;
      const Int Slow = select(IsUsual, Index / InLine, Index % Layout.Lines);
      const Int Fast = select(IsUsual, Index % InLine, Index / Layout.Lines) * Vector;
      const auto [Place, Step] = Layout.IsAlongFold ? std::pair(Slow, Fast) : std::pair(Fast, Slow);
      Frames Elements;
      for (unsigned Lane : seq(Vector)) {
        const Frame At =
            Work.frameAt(Side, Place + (Layout.IsAlongFold ? 0 : Lane),
                         From + min(Step + (Layout.IsAlongFold ? Lane : 0), Valid - 1), M.i64(1));
        Elements.push_back(copiesAhead() ? At
                                         : Code.fetch(Work.Form.Streamed[Side], At, 1).front());
      }
      Runs.emplace_back(Place, Step, Elements);
    }
    for (auto &[Place, Step, Elements] : Runs) {
      const Int InSlab =
          Layout.IsAlongFold ? Valid - Step : select(Step < Valid, M.i32(Vector), M.i32(0));
      store(Elements, InSlab, M.offset(Slab, Layout.offsetOf(Place, Step) + Start));
    }
  });
}

void TensorSide::store(Frames &Elements, Int Valid, Value *Address) {
  Values Factors;
  for (auto [Lane, F] : enumerate(Elements)) {
    if (copiesAhead()) {
      const AtLine Line(M, Code.S.Nodes[Layout.Source].Where);
      M.startCopyOrClear(M.offset(Address, Lane * Layout.Bytes), Code.addressOf(Layout.Source, F),
                         Layout.Bytes, Valid > Lane);
      continue;
    }
    Value *Factor = Code.evaluate(Layout.Source, F);
    if (Layout.Bytes == 2 && Factor->getType()->isFloatTy())
      Factor = M.CreateFPTrunc(Factor,
                               Layout.Format == factors::halves ? M.getHalfTy() : M.getBFloatTy());
    Factors.push_back(
        M.CreateSelect(Valid > Lane, Factor, Constant::getNullValue(Factor->getType())));
  }
  if (!Factors.empty())
    storeVector(M, Factors, [&](unsigned At) { return M.offset(Address, At); });
}

std::pair<Int, Int> TensorSide::locate(unsigned First) const {
  const unsigned InLine = Layout.Length / Vector;
  const Int Fast = Work.Thread % InLine * Vector, Slow = Work.Thread / InLine + First / InLine;
  return Layout.IsAlongFold ? std::pair(Slow, Fast) : std::pair(Fast, Slow);
}

TensorSlabs::TensorSlabs(const TileWork &Work, unsigned Count, unsigned Turned)
    : Count(Count), Sides{{Work, Part::Rows, Turned % 2 != 0, SlabBytes},
                          {Work, Part::Columns, Turned / 2 != 0, SlabBytes}},
      Work(Work), M(Work.Code.M) {}

void TensorSlabs::startCopies(Int From, Int Slab) {
  for (TensorSide &Side : Sides)
    Side.copyVectors(From, at(Slab));
  M.commitCopies();
}

void leaveFragments(const TileWork &Work, std::array<unsigned, 2> Lengths,
                    std::array<Int, 2> Corner, ArrayRef<Value *> Sums) {
  Machine &M = Work.Code.M;
  M.awaitCopies();
  M.barrier();
  for (unsigned Row = 0; Row < Lengths[0]; Row += 16)
    for (unsigned Column = 0; Column < Lengths[1]; Column += 8)
      for (unsigned Half : {0, 8})
        Work.leave(Corner[0] + M.lane() / 4 + (Row + Half), Corner[1] + M.lane() % 4 * 2 + Column,
                   take(Sums, 2));
}

/// The first round only fills a slab, which saves writing that code twice.
Values TensorSlabs::foldComputed(const Values &Zeros,
                                 function_ref<Values(Int, const Values &)> FoldSlab) {
  const unsigned Depth = Work.Shape.Depth;
  Values Last =
      M.loop(Work.Begin - Depth, Work.End, M.i64(Depth), joined(Zeros, {M.i32(0)}),
             [&](Int Start, Values Sums) {
               const Int Slab = M.wrap(Sums.pop_back_val()), Next = Start + Depth;
               auto CopyElements = [&](bool Ahead) {
                 for (TensorSide &Side : Sides)
                   if (Side.copiesAhead() == Ahead)
                     M.when((!Side.InVectors) & (Next < Work.End),
                            [&] { Side.copyElements(Next, at(after(Slab))); });
               };
               for (TensorSide &Side : Sides)
                 M.when(Side.InVectors, [&] { Side.copyVectors(Next, at(after(Slab))); });
               CopyElements(true);
               Sums = M.update(Start >= Work.Begin, Sums, [&] { return FoldSlab(Slab, Sums); });
               CopyElements(false);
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
