#include "HaloBox.h"

#include "CodeGen/Packing.h"

using namespace llvm;

namespace axlec {

HaloShape::HaloShape(const Stage &S, const Neighbourhood &Around, const Place &Tile, int64_t Lead)
    : Tile(Tile), ElementBytes(S.Operands[S.Nodes[Around.Members.front().Id].Index].ElementBytes) {
  for (auto [Axis, Length] : enumerate(Tile)) {
    const auto [From, To] = Around.reach(Axis);
    Least.push_back(From);
    Extents.push_back((Length - 1) * (Axis + 1 == Tile.size() ? Around.Pitch : 1) + 1 + To - From);
  }
  // In the usual layout, vectors of memory are then vectors of the box.
  const int64_t Vector = 16 / ElementBytes;
  const int64_t Before = mod(Around.Place - Around.Pitch * Lead + Least.back(), Vector);
  Least.back() -= Before;
  Extents.back() = alignTo(Extents.back() + Before, Vector);
}

HaloBox::HaloBox(StageCode &Code, const Neighbourhood &Around, const HaloShape &Shape,
                 ArrayRef<Int> Corner)
    : Code(Code), M(Code.M), Around(Around), Shape(Shape), Corner(Corner), Last(Corner.size() - 1),
      Element(Code.S.Nodes[Around.Members.front().Id].Type),
      Memory(M.allocateShared(Shape.bytes())),
      FirstColumn(Corner.back() * Around.Pitch + Shape.Least.back()) {
  const auto [From, To] = Around.reach(Last);
  const Int Begin = clampedColumn(M.i64(From));
  const Int End = clampedColumn((Code.length() - 1) * Around.Pitch + (To + 1));
  Int InnerBegin = Begin, InnerEnd = End;
  if (Around.Lengths[Last] != SizeTable::Zero) {
    InnerBegin = clampedColumn(M.i64(0));
    InnerEnd = clampedColumn(M.fromHost(Code.Space.size(Around.Lengths[Last])));
  }

  HostInt Strides = Code.Space.size(SizeTable::Zero);
  for (SizeId Stride : drop_end(Around.Strides))
    Strides = Strides | Code.Space.size(Stride);
  const Int Bits =
      M.wrap(M.CreatePtrToInt(Code.baseOf(Around.Members.front().Id), M.getInt32Ty())) +
      (M.fromHost(Code.Space.size(Around.Origin)) + FirstColumn).narrow() * Shape.ElementBytes;
  const Int IsAligned = (Bits | M.fromHost(Strides * Shape.ElementBytes % 16).narrow()) % 16 == 0;
  const unsigned Vector = 16 / Shape.ElementBytes;
  const Values Inner = M.choose(
      IsAligned,
      [&] {
        const Int First = ceilDiv(InnerBegin, Vector) * Vector, Past = InnerEnd / Vector * Vector;
        copyPieces(First, Past, Vector);
        return Values{First, Past};
      },
      [&] {
        copyPieces(InnerBegin, InnerEnd, 1);
        return Values{InnerBegin, InnerEnd};
      });
  copyEdges(Begin, M.wrap(Inner[0]), max(M.wrap(Inner[0]), M.wrap(Inner[1])), End);
}

Int HaloBox::clampedColumn(Int Column) {
  return clampedCount(Column - FirstColumn, Shape.Extents.back());
}

Int HaloBox::inside(Int Index, size_t Axis) {
  if (Around.Lengths[Axis] == SizeTable::Zero)
    return Index;
  const Int Length = M.fromHost(Code.Space.size(Around.Lengths[Axis]));
  if (Around.Edges[Axis] == beyond::wrap)
    return select(Index < 0, Index + Length, select(Index < Length, Index, Index - Length));
  if (Around.Edges[Axis] == beyond::edge)
    return max(min(Index, Length - 1), 0);
  return min(max(Index, Index * -1), (Length - 1) * 2 - Index);
}

HaloBox::Row HaloBox::rowAt(Int Index) {
  // A star leaves out the rows that lie beside the tile along two axes.
  Place Centre;
  for (size_t Axis : seq(Last)) {
    SmallVector<int64_t> Shifts(
        map_range(Around.Members, [&](auto &Each) { return Each.Shift[Axis]; }));
    sort(Shifts);
    Centre.push_back(Shifts[Shifts.size() / 2]);
  }
  const bool IsStar = all_of(Around.Members, [&](const Neighbourhood::Member &Each) {
    return count_if(seq(Last), [&](size_t Axis) { return Each.Shift[Axis] != Centre[Axis]; }) <= 1;
  });

  Value *To = M.offset(Memory, Index * (Shape.Extents.back() * Shape.ElementBytes));
  Int Offset = M.fromHost(Code.Space.size(Around.Origin)) + FirstColumn;
  Int IsNeeded = M.truth(true), Beside = M.i32(0);
  for (size_t Axis : reverse(seq(Last))) {
    const Int Own =
        Axis > 0 ? std::exchange(Index, Index / Shape.Extents[Axis]) % Shape.Extents[Axis] : Index;
    const int64_t Length = Shape.Tile[Axis], Spread = Shape.Extents[Axis] - Length;
    const Int Valid = clampedCount(M.fromHost(Code.Space.extent(Axis)) - Corner[Axis], Length);
    IsNeeded = IsNeeded & (Own < Valid + Spread);
    if (IsStar && Spread > 0)
      Beside =
          Beside + M.wrap(M.CreateICmpUGE(Own - (Centre[Axis] - Shape.Least[Axis]), M.i32(Length)));
    Offset = Offset + inside(Corner[Axis] + Shape.Least[Axis] + Own, Axis) *
                          M.fromHost(Code.Space.size(Around.Strides[Axis]));
  }
  return {IsNeeded & (Beside <= 1),
          M.offset(Code.baseOf(Around.Members.front().Id), Offset * Shape.ElementBytes), To};
}

/// Neighbouring threads take a row together, and find its address once.
void HaloBox::copyPieces(Int Begin, Int End, unsigned Elements) {
  const unsigned Bytes = Elements * Shape.ElementBytes, InRow = Shape.Extents.back() / Elements;
  const unsigned Lanes =
      std::max<unsigned>(Bytes == 16 ? 8 : WarpSize, M.Threads / bit_ceil(uint64_t(Shape.rows())));
  const Int First = M.thread() % Lanes * Elements;
  M.forEach(M.thread() / Lanes, M.i32(Shape.rows()), M.i32(M.Threads / Lanes), [&](Int Index) {
    const Row R = rowAt(Index);
    M.when(R.IsNeeded, [&] {
      Value *From = M.offset(R.From, First * Shape.ElementBytes);
      Value *To = M.offset(R.To, First * Shape.ElementBytes);
      const bool IsDirect = Bytes >= 4 && M.hasAsyncCopy();
      Type *Piece = Bytes > 8 ? static_cast<Type *>(FixedVectorType::get(M.getInt32Ty(), 4))
                              : M.getIntNTy(8 * Bytes);
      auto Exists = [&](unsigned Step) {
        const Int Column = First + Step * Lanes * Elements;
        return (Column >= Begin) & (Column < End);
      };
      Values Loaded;
      for (unsigned Step : seq(divideCeil(InRow, Lanes)))
        append_range(Loaded, M.update(Exists(Step), {UndefValue::get(Piece)}, [&] {
          Value *Source = M.offset(From, Step * Lanes * Bytes);
          if (IsDirect)
            M.startCopy(M.offset(To, Step * Lanes * Bytes), Source, Bytes);
          return Values{IsDirect ? UndefValue::get(Piece)
                                 : static_cast<Value *>(M.CreateLoad(Piece, Source))};
        }));
      for (auto [Step, Each] : enumerate(IsDirect ? Values{} : Loaded))
        M.when(Exists(Step), [&] { M.CreateStore(Each, M.offset(To, Step * Lanes * Bytes)); });
    });
  });
}

/// The few columns at the ends of the array's rows that lie beyond an edge, or fill no vector.
void HaloBox::copyEdges(Int Begin, Int InnerBegin, Int InnerEnd, Int End) {
  const Int Left = max(min(InnerBegin, End) - Begin, 0), RightBegin = max(InnerEnd, Begin);
  const Int Count = Left + max(End - RightBegin, 0);
  M.forEach(M.thread(), Count * Shape.rows(), M.i32(M.Threads), [&](Int Index) {
    const Row R = rowAt(Index / Count);
    const Int Which = Index % Count;
    const Int Column = select(Which < Left, Begin + Which, RightBegin + (Which - Left));
    M.when(R.IsNeeded, [&] {
      Value *From =
          M.offset(R.From, (inside(FirstColumn + Column, Last) - FirstColumn) * Shape.ElementBytes);
      Value *To = M.offset(R.To, Column * Shape.ElementBytes);
      if (Shape.ElementBytes >= 4)
        M.copyToShared(To, From, Shape.ElementBytes);
      else
        M.CreateStore(M.CreateLoad(M.getIntNTy(8 * Shape.ElementBytes), From), To);
    });
  });
}

void HaloBox::moveTo(ArrayRef<Int> InTile, unsigned Width) {
  Int Index = M.i32(0);
  for (auto [Axis, At] : enumerate(InTile))
    Index = Index * Shape.Extents[Axis] + At * (Axis == Last ? Around.Pitch : 1);
  Own = M.offset(Memory, Index * Shape.ElementBytes);
  PieceElements = vectorAlignment(Shape.ElementBytes, Width * Around.Pitch) / Shape.ElementBytes;
}

Value *HaloBox::read(const Place &At, const Place &Shift) {
  int64_t Index = 0;
  for (size_t Axis : seq(At.size()))
    Index = Index * Shape.Extents[Axis] + At[Axis] * (Axis == Last ? Around.Pitch : 1) +
            Shift[Axis] - Shape.Least[Axis];
  const int64_t First = Index - Index % PieceElements;
  Values &Piece = Pieces[First];
  if (Piece.empty())
    Piece = loadVector(M, Element, PieceElements, [&](unsigned Byte) {
      return M.offset(Own, First * Shape.ElementBytes + Byte);
    });
  return Piece[Index - First];
}

} // namespace axlec
