// A map over square tiles of the last two axes, for operands that disagree about which is faster.
// One that runs along the outer of the two is loaded that way, and turned in shared memory.
#include "Skeletons.h"

using namespace llvm;

namespace axlec {
namespace {

/// What fits beside the other blocks of a multiprocessor.
constexpr unsigned MostTileBytes = 40 << 10;

class TiledSkeleton {
public:
  /// The last two axes count tiles of `Side` squared, which cover `Rows` and `Columns`.
  TiledSkeleton(StageCode &Code, unsigned Items, unsigned Side, HostInt Rows, HostInt Columns)
      : Code(Code), M(Code.M), Items(Items), Side(Side), Rows(Rows), Columns(Columns),
        Effects(effectsOf(Code.S, true)), Inputs(inputsOf(Code.S, Effects)),
        Rank(Code.S.Extents.size()), Corner(Code.unravel(M.block(), Rank)),
        Fast(M.thread() % Side) {
    Corner[Rank - 2] = Corner[Rank - 2] * Side;
    Corner[Rank - 1] = Corner[Rank - 1] * Side;
  }

  void emit() {
    Frames Elements;
    for (unsigned Item = 0; Item < Items; ++Item)
      Elements.push_back(frameAt(slow(Item), Fast));

    struct Loaded {
      NodeId Id;
      Int IsTurned;
      Values Items;
      Value *Tile;
    };
    std::vector<Loaded> Operands;
    for (NodeId Id : Inputs) {
      const Node &N = Code.S.Nodes[Id];
      if (N.Kind != NodeKind::Load || N.Varies != Scope::Element)
        continue;
      // A padded row puts a column's elements in different banks.
      const unsigned Bytes = Side * (Side + 1) * Code.operandOf(Id).ElementBytes;
      const bool Fits = M.sharedBytes() + Bytes <= MostTileBytes;
      const Int IsTurned = Fits ? runsAlongOuter(Code.operandOf(Id)) : M.truth(false);
      Operands.push_back({Id, IsTurned, load(Id, IsTurned), M.allocateShared(Fits ? Bytes : 0)});
    }

    for (Loaded &O : Operands)
      M.when(O.IsTurned, [&] {
        for (auto [Item, Element] : enumerate(O.Items))
          M.CreateStore(Element, inTile(O.Tile, Element->getType(), slow(Item), Fast));
      });
    M.barrier();
    for (Loaded &O : Operands) {
      Type *Element = Code.S.Nodes[O.Id].Type;
      const Values Own = M.update(O.IsTurned, O.Items, [&] {
        return Values(map_range(seq(Items), [&](unsigned Item) {
          return M.CreateLoad(Element, inTile(O.Tile, Element, Fast, slow(Item)));
        }));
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
    for (auto [Item, F] : enumerate(Elements))
      M.when(IsWhole ? M.truth(true) : exists(slow(Item), Fast), [&] { Code.commit(Effects, F); });
    return {};
  }

  Int slow(unsigned Item) { return M.thread() / Side + Item * (M.Threads / Side); }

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
    auto Distance = [&](size_t Axis) { return max(stride(O, Axis), stride(O, Axis) * -1); };
    return (Distance(Rank - 2) > 0) & (Distance(Rank - 2) < Distance(Rank - 1));
  }

  Values load(NodeId Id, Int IsTurned) {
    Type *Element = Code.S.Nodes[Id].Type;
    const Operand &O = Code.operandOf(Id);
    const Int Step = select(IsTurned, stride(O, Rank - 1), stride(O, Rank - 2)) *
                     (M.Threads / Side * O.ElementBytes);
    Value *Address = Code.addressOf(
        Id, frameAt(select(IsTurned, Fast, slow(0)), select(IsTurned, slow(0), Fast)));
    Values All;
    for (unsigned Item = 0; Item < Items; ++Item, Address = M.offset(Address, Step))
      append_range(All,
                   M.update(select(IsTurned, exists(Fast, slow(Item)), exists(slow(Item), Fast)),
                            {Constant::getNullValue(Element)},
                            [&] { return Values{M.CreateLoad(Element, Address)}; }));
    return All;
  }

  Value *inTile(Value *Tile, Type *Element, Int Row, Int Column) {
    return M.offset(Tile, (Row * (Side + 1) + Column) * byteSize(M, Element));
  }

  StageCode &Code;
  Machine &M;
  const unsigned Items, Side;
  const HostInt Rows, Columns;
  const NodeIds Effects, Inputs;
  const size_t Rank;
  SmallVector<Int, 3> Corner;
  const Int Fast;
  Frame Shared;
};

} // namespace

void offerTiled(Offers &Offered) {
  const Stage &S = Offered.S;
  if (S.Extents.size() < 2 || Offered.ReadBytes == 0 || Offered.Widest > 32)
    return;
  const bool IsLarge = S.Operands.size() <= 3 && Offered.ReadBytes <= 8 && Offered.Cost <= 32;
  const unsigned Side = IsLarge ? 64 : 32, Least = Offered.Tuned.LeastTiledExtent;
  Variant &V = Offered.add("tiled", 0, IsLarge ? 8 : 4);
  V.Threads = Side * Side / V.Items; // even with small tiles

  IndexSpace &Space = V.Space;
  const size_t Last = S.Extents.size() - 1;
  const HostInt IsReadAcrossRows = Space.bringTo(Last - 1, [&](size_t Axis) {
    HostInt Any = Offered.Host.number(0);
    for (const Operand &O : S.Operands)
      if (O.isInMemory() && !O.IsWritten)
        Any = Any || (abs(Space.stride(O, Axis)) == 1 && abs(Space.stride(O, Last)) >= Least);
    return Any && Space.extent(Axis) >= Least;
  });
  const HostInt Rows = Space.extent(Last - 1), Columns = Space.length();
  V.IsPreferred = IsReadAcrossRows && Columns >= Least;
  Space.group(Last - 1, Rows.like(Side));
  V.Blocks = Space.group(Last, Rows.like(Side));
  V.Emit = [=](StageCode &Code, const Variant &Shape) {
    TiledSkeleton(Code, Shape.Items, Side, Rows, Columns).emit();
  };
}

} // namespace axlec
