// A map over square tiles of the last two axes, for operands that disagree about which is faster.
// One that runs along the outer of the two is loaded that way, and turned in shared memory. Short
// rows of a result with gaps between them come here too.
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

/// What fits beside the other blocks of a multiprocessor.
constexpr unsigned MostTileBytes = 40 << 10;

bool isTiled(const Stage &S, const Node &N) {
  return N.Kind == NodeKind::Load && N.Varies == Scope::Element &&
         S.Operands[N.Index].Usual.IsAffine;
}

class TiledSkeleton {
public:
  /// The last two axes count tiles of `Side` squared, which cover `Rows` and `Columns`.
  TiledSkeleton(StageCode &Code, const Variant &Shape, unsigned Side, HostInt Rows, HostInt Columns)
      : Code(Code), M(Code.M), Width(Shape.Width), Items(Shape.Items / Width), Side(Side),
        Rows(Rows), Columns(Columns), Effects(effectsOf(Code.S, true)),
        Inputs(inputsOf(Code.S, Effects)), Rank(Code.S.Extents.size()),
        Corner(Code.unravel(M.block(), Rank)), Fast(M.thread() % (Side / Width) * Width) {
    Corner[Rank - 2] = Corner[Rank - 2] * Side;
    Corner[Rank - 1] = Corner[Rank - 1] * Side;
  }

  void emit() {
    Frames Elements;
    for (unsigned Item = 0; Item < Items; ++Item)
      append_range(Elements, ElementCode::vectorAt(frameAt(slow(Item), Fast), Width));

    struct Loaded {
      NodeId Id;
      Int IsTurned;
      std::vector<Values> Items; // each an element, or a vector's units
      Value *Tile;
    };
    std::vector<Loaded> Operands;
    for (NodeId Id : Inputs) {
      const Node &N = Code.S.Nodes[Id];
      if (!isTiled(Code.S, N))
        continue;
      const unsigned Bytes = Side * pitch(Code.operandOf(Id).ElementBytes);
      const bool Fits = M.sharedBytes() + Bytes <= MostTileBytes;
      const Int IsTurned = Fits ? runsAlongOuter(Code.operandOf(Id)) : M.truth(false);
      Operands.push_back({Id, IsTurned, load(Id, IsTurned), M.allocateShared(Fits ? Bytes : 0)});
    }

    for (Loaded &O : Operands)
      M.when(O.IsTurned, [&] {
        for (auto [Item, Units] : enumerate(O.Items))
          for (auto [Index, Unit] : enumerate(Units))
            M.CreateStore(Unit, M.offset(inTile(O.Tile, O.Id, slow(Item), Fast),
                                         Index * byteSize(M, Unit->getType())));
      });
    M.barrier();
    for (Loaded &O : Operands) {
      Type *Element = Code.S.Nodes[O.Id].Type;
      const Values Own = M.choose(
          O.IsTurned,
          [&] {
            return Values(map_range(seq(Items * Width), [&](unsigned Index) {
              return M.CreateLoad(Element,
                                  inTile(O.Tile, O.Id, Fast + Index % Width, slow(Index / Width)));
            }));
          },
          [&] {
            Values All;
            for (const Values &Units : O.Items)
              append_range(All, Width > 1 ? fromUnits(M, Units, Element, Width) : Units);
            return All;
          });
      for (auto [F, Value] : zip_equal(Elements, Own))
        F.Known[O.Id] = Value;
    }

    Code.hoist(Inputs, Shared);
    // Whole tiles need no branch for each element, if the work is light enough to be written twice.
    if (elementCost(Code.S) > 32) {
      commit(Elements, /*IsWhole=*/false);
      return;
    }
    M.choose(
        exists(M.i32(Side - 1), M.i32(Side - 1)), [&] { return commit(Elements, true); },
        [&] { return commit(Elements, false); });
  }

private:
  Values commit(Frames Elements, bool IsWhole) {
    for (unsigned Item : seq(Items))
      M.when(IsWhole ? M.truth(true) : exists(slow(Item), Fast),
             [&] { Code.commit(Effects, MutableArrayRef(Elements).slice(Item * Width, Width)); });
    return {};
  }

  unsigned rowsAtOnce() const { return M.Threads * Width / Side; }
  Int slow(unsigned Item) { return M.thread() / (Side / Width) + Item * rowsAtOnce(); }

  /// A padded row puts a column's elements in different banks.
  unsigned pitch(unsigned Bytes) const { return Side * Bytes + (Width > 1 ? 4 : Bytes); }

  Frame frameAt(Int Row, Int Column) {
    Frame F{&Shared, Corner};
    F.Position[Rank - 2] = Corner[Rank - 2] + Row;
    F.Position[Rank - 1] = Corner[Rank - 1] + Column;
    return F;
  }

  Int exists(Int Row, Int Column) {
    return (Row < clampedCount(M.fromHost(Rows) - Corner[Rank - 2], Side)) &
           (Column < clampedCount(M.fromHost(Columns) - Corner[Rank - 1], Side));
  }

  Int stride(const Operand &O, size_t Axis) { return M.fromHost(Code.Space.stride(O, Axis)); }

  Int runsAlongOuter(const Operand &O) {
    if (Width > 1)
      return stride(O, Rank - 1) != 1;
    auto Distance = [&](size_t Axis) { return max(stride(O, Axis), stride(O, Axis) * -1); };
    return (Distance(Rank - 2) > 0) & (Distance(Rank - 2) < Distance(Rank - 1));
  }

  std::vector<Values> load(NodeId Id, Int IsTurned) {
    Type *Element = Code.S.Nodes[Id].Type;
    const Operand &O = Code.operandOf(Id);
    const Int Step = select(IsTurned, stride(O, Rank - 1), stride(O, Rank - 2)) *
                     (rowsAtOnce() * O.ElementBytes);
    Value *Address = Code.addressOf(
        Id, frameAt(select(IsTurned, Fast, slow(0)), select(IsTurned, slow(0), Fast)));
    const Values Zeros(Width, Constant::getNullValue(Element));
    std::vector<Values> All;
    for (unsigned Item = 0; Item < Items; ++Item, Address = M.offset(Address, Step))
      All.push_back(M.update(select(IsTurned, exists(Fast, slow(Item)), exists(slow(Item), Fast)),
                             Width > 1 ? toUnits(M, Zeros) : Zeros, [&] {
                               return Width > 1 ? loadUnits(M, Element, Width,
                                                            [&](unsigned At) {
                                                              return M.offset(Address, At);
                                                            })
                                                : Values{M.CreateLoad(Element, Address)};
                             }));
    return All;
  }

  Value *inTile(Value *Tile, NodeId Id, Int Row, Int Column) {
    const unsigned Bytes = Code.operandOf(Id).ElementBytes;
    return M.offset(Tile, Row * pitch(Bytes) + Column * Bytes);
  }

  StageCode &Code;
  Machine &M;
  const unsigned Width, Items, Side; // items are vectors
  const HostInt Rows, Columns;
  const NodeIds Effects, Inputs;
  const size_t Rank;
  SmallVector<Int, 3> Corner;
  const Int Fast;
  Frame Shared;
};

void coverInTiles(const Offers &Offered, Variant &V, unsigned Side) {
  const Stage &S = Offered.S;
  // Emptiness costs instructions, which is what a brief stage waits for.
  const unsigned Usual = Offered.Tuned.LeastTiledRows;
  const HostInt Least = select(Offered.isBrief(), 2 * Usual, Usual);
  V.Threads = Side * Side / V.Items; // even with small tiles
  V.Applies = V.Space.isAffineAsUsual();

  IndexSpace &Space = V.Space;
  const size_t Last = S.Extents.size() - 1;
  const HostInt IsReadAcrossRows = Space.bringTo(Last - 1, [&](size_t Axis) {
    HostInt Any = Offered.Host.number(0);
    for (const Operand &O : S.Operands)
      if (O.isInMemory() && !O.IsWritten && !O.IsGathered && O.Usual.IsAffine)
        Any = Any || (abs(Space.stride(O, Axis)) == 1 && abs(Space.stride(O, Last)) >= Least);
    return Any && Space.extent(Axis) >= Least;
  });
  const HostInt Rows = Space.extent(Last - 1), Columns = Space.length();
  // A warp of the plain map divides for each element once it leaves a row, and after a gap in the
  // result it stores parts of sectors.
  HostInt HasGaps = Rows.like(0);
  for (NodeId Id : nodesOf(S, NodeKind::Gather).empty() ? nodesOf(S, NodeKind::Store) : NodeIds{})
    HasGaps = HasGaps || Space.stride(S.Operands[S.Nodes[Id].Index], Last - 1) > Columns;
  const HostInt HasShortRows =
      HasGaps && Columns < WarpSize * Offered.find("strided")->Items && Rows >= Side &&
      roundUp(Columns, Side) * 3 <= Columns * 4 && S.Bins.empty() && !Offered.favours("vector") &&
      !Offered.favours("brief") && (Offered.isBrief() || !Offered.isStencil());
  V.IsPreferred = (IsReadAcrossRows && Columns >= Offered.Tuned.LeastTiledColumns) || HasShortRows;
  if (V.Width > 1) {
    V.Applies = V.Applies && (Rows | Columns) % V.Width == 0;
    for (const Node &N : S.Nodes)
      if (N.Kind == NodeKind::Store && N.Varies == Scope::Element)
        V.Applies = V.Applies && Space.hasVectors(S.Operands[N.Index], Last, V.Width);
      else if (isTiled(S, N))
        V.Applies = V.Applies && select(Space.stride(S.Operands[N.Index], Last) == 1,
                                        Space.hasVectors(S.Operands[N.Index], Last, V.Width),
                                        Space.hasVectors(S.Operands[N.Index], Last - 1, V.Width));
  }
  Space.group(Last - 1, Rows.like(Side));
  V.Blocks = Space.group(Last, Rows.like(Side));
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    TiledSkeleton(Code, Shape, Side, Rows, Columns).emit();
  };
}

} // namespace

void offerTiled(Offers &Offered) {
  const Stage &S = Offered.S;
  if (S.Extents.size() < 2 || Offered.ReadBytes == 0 || Offered.Widest > 32)
    return;
  const bool IsLarge = S.Operands.size() <= 3 && Offered.ReadBytes <= 8 && Offered.Cost <= 32;
  coverInTiles(Offered, Offered.add("tiled", 0, IsLarge ? 8 : 4), IsLarge ? 64 : 32);

  // Moved one by one, narrow elements are bound by instructions.
  auto IsNarrow = [](const Operand &O) { return O.IsVector && O.ElementBytes <= 2; };
  auto IsWide = [](const Operand &O) { return O.ElementBytes > 4 || O.ElementBytes == 3; };
  if (!IsLarge || none_of(S.Operands, IsNarrow) || any_of(S.Operands, IsWide) ||
      all_of(S.Operands, [](const Operand &O) { return !O.IsVector || O.Usual.Pitch; }))
    return;
  coverInTiles(Offered, Offered.add("tiled_vector", 0, /*Items=*/16, Offered.Widest == 4 ? 4 : 8),
               64);
}

} // namespace axlec
