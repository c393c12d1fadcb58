// A map that reads neighbours. A block brings the box around its tile into shared memory, and each
// thread computes a small tile of results, in which equal reads and equal values are there once.
#include "CodeGen/Accumulators.h"
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "CodeGen/Packing.h"
#include "CodeGen/Scalars/LineTable.h"
#include "HaloBox.h"
#include "RowStores.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace axlec {
namespace {

struct StencilShape {
  Place Threads, Runs; // along each axis
  int64_t Lead = 0;    // places before the first, so that the stores' vectors are aligned
  /// Tiles follow each other in bands along this axis, so that those above stay in the cache.
  std::optional<size_t> Banded{};

  Place tile() const {
    return Place(map_range(seq(Runs.size()), [&](size_t K) { return Threads[K] * Runs[K]; }));
  }
};

struct StencilGrid {
  SmallVector<HostInt, 3> Tiles; // along each axis, or in a band
  HostInt Bands;
};

class StencilSkeleton {
public:
  StencilSkeleton(StageCode &Code, const StencilShape &Shape, const StencilGrid &Grid)
      : Code(Code), M(Code.M), S(Code.S), Shape(Shape), Last(S.Extents.size() - 1),
        Width(Shape.Runs.back()), Rows(product_of(Shape.Runs) / Width), Shared(S, Shape.Runs),
        Corner(Last + 1, M.i64(0)), InTile(Last + 1, M.i32(0)) {
    Int Block = M.block(), Thread = M.thread();
    for (size_t Axis : reverse(seq(Last + 1))) {
      Corner[Axis] = Code.peel(Block, Grid.Tiles[Axis]);
      InTile[Axis] = std::exchange(Thread, Thread / Shape.Threads[Axis]) % Shape.Threads[Axis] *
                     Shape.Runs[Axis];
    }
    if (Shape.Banded)
      Corner[*Shape.Banded] = Corner[*Shape.Banded] + Block * M.fromHost(Grid.Tiles[*Shape.Banded]);
    for (auto [Axis, Length] : enumerate(Shape.tile()))
      Corner[Axis] = Corner[Axis] * Length - (Axis == Last ? Shape.Lead : 0);
  }

  void emit() {
    M.when(Shape.Banded ? Corner[*Shape.Banded] < extent(*Shape.Banded) : M.truth(true),
           [&] { computeTile(); });
  }

private:
  Int extent(size_t Axis) { return M.fromHost(Code.Space.extent(Axis)); }
  Int firstColumn() const { return Corner[Last] + InTile[Last]; }

  void computeTile() {
    std::deque<HaloShape> Shapes;
    for (const Neighbourhood &Around : S.Neighbourhoods)
      Boxes
          .emplace_back(Code, Around, Shapes.emplace_back(S, Around, Shape.tile(), Shape.Lead),
                        Corner)
          .moveTo(InTile, Width);

    // What is read only once goes straight to registers, some rows ahead.
    constexpr unsigned BytesAhead = 128;
    const NodeIds Direct(make_filter_range(Shared.Early, [&](NodeId Id) {
      return S.Nodes[Id].Kind == NodeKind::Load && !Shared.memberOf(Id) &&
             Code.operandOf(Id).IsVector;
    }));
    unsigned RowBytes = 1;
    for (NodeId Id : Direct)
      RowBytes += Width * Code.operandOf(Id).ElementBytes;
    const unsigned Ahead = std::min<unsigned>(Rows, divideCeil(BytesAhead, RowBytes));
    std::deque<Values> Loaded;
    for (unsigned Row : seq(Ahead))
      Loaded.push_back(loadDirectly(Direct, Row));
    M.awaitCopies();
    M.barrier();

    const unsigned Lanes = std::min<unsigned>(Shape.Threads[Last], WarpSize);
    const Int OfLanes = firstColumn() - M.thread() % Lanes * Width;
    RowStores Stores(Code, Lanes, Width, clampedCount(OfLanes * -1, Lanes * Width),
                     clampedCount(extent(Last) - OfLanes, Lanes * Width));
    for (unsigned Row : seq(Rows)) {
      defineDirect(Direct, Row, Loaded.front());
      Loaded.pop_front();
      if (Row + Ahead < Rows)
        Loaded.push_back(loadDirectly(Direct, Row + Ahead));
      Stores.store(frameOf(Row), exists(Row), computeRow(Row));
    }
  }

  Int positionOf(unsigned Row, size_t Axis) const {
    return Corner[Axis] + InTile[Axis] + placeAt(Row * Width, Shape.Runs)[Axis];
  }

  Int exists(unsigned Row) {
    Int All = M.truth(true);
    for (size_t Axis : seq(Last))
      All = All & (InTile[Axis] + placeAt(Row * Width, Shape.Runs)[Axis] <
                   clampedCount(extent(Axis) - Corner[Axis], Shape.tile()[Axis]));
    return All;
  }

  /// Of a row's first element, which may not exist.
  Frame frameOf(unsigned Row) {
    Frame F{&Uniform};
    for (size_t Axis : seq(Last + 1))
      F.Position.push_back(positionOf(Row, Axis));
    return F;
  }

  /// Of the nearest element that does.
  Frame nearest(unsigned Row, unsigned Column) {
    Frame F = frameOf(Row);
    F.Position[Last] = max(F.Position[Last] + Column, 0);
    for (auto [Axis, At] : enumerate(F.Position))
      At = min(At, extent(Axis) - 1);
    return F;
  }

  Values loadDirectly(ArrayRef<NodeId> Loads, unsigned Row) {
    Values All;
    const Int IsWhole =
        exists(Row) & (firstColumn() >= 0) & (firstColumn() + Width <= extent(Last));
    for (NodeId Id : Loads) {
      const AtLine Line(M, S.Nodes[Id].Where);
      Type *Element = S.Nodes[Id].Type;
      const Operand &O = Code.operandOf(Id);
      Value *Address = O.Quotients.empty() ? Code.addressOf(Id, frameOf(Row)) : Code.baseOf(Id);
      const Int IsAligned = M.wrap(M.CreatePtrToInt(Address, M.getInt32Ty())) %
                                vectorAlignment(O.ElementBytes, Width) ==
                            0;
      const Int IsVector =
          O.Quotients.empty() ? IsWhole & IsAligned & (Code.strideBytes(Id, Last) == O.ElementBytes)
                              : M.truth(false);
      append_range(All, M.choose(
                            IsVector,
                            [&] {
                              return loadUnits(M, Element, Width,
                                               [&](unsigned At) { return M.offset(Address, At); });
                            },
                            [&] {
                              return toUnits(M, Values(map_range(seq(Width), [&](unsigned Column) {
                                               return M.CreateLoad(
                                                   Element,
                                                   Code.addressOf(Id, nearest(Row, Column)));
                                             })));
                            }));
    }
    return All;
  }

  void defineDirect(ArrayRef<NodeId> Loads, unsigned Row, ArrayRef<Value *> Units) {
    for (NodeId Id : Loads) {
      const size_t Count =
          Width * Code.operandOf(Id).ElementBytes / byteSize(M, Units[0]->getType());
      for (auto [Column, Each] :
           enumerate(fromUnits(M, take(Units, Count), S.Nodes[Id].Type, Width)))
        Made.try_emplace(Shared.numberOf(Row * Width + Column, Id), Each);
    }
  }

  Value *compute(NodeId Id, unsigned Row, unsigned Column) {
    const Node &N = S.Nodes[Id];
    const size_t Element = Row * Width + Column;
    if (const auto Member = Shared.memberOf(Id)) {
      const AtLine Line(M, N.Where);
      return Boxes[Member->first].read(placeAt(Element, Shape.Runs), Member->second);
    }
    if (N.Kind != NodeKind::Call) {
      Frame F = frameOf(Row);
      F.Ahead = Column;
      // Its neighbours may share a position, though the element itself does not exist.
      if (!Code.operandOf(Id).Position)
        F = nearest(Row, Column);
      return Code.evaluate(Id, F);
    }
    return Code.call(N, Values(map_range(N.Operands, [&](NodeId Operand) {
                       return S.Nodes[Operand].Varies == Scope::Element
                                  ? Made.at(Shared.numberOf(Element, Operand))
                                  : Code.evaluate(Operand, Uniform);
                     })));
  }

  /// Node by node, so that a weight or an element is used up soon after it is loaded.
  DenseMap<NodeId, Values> computeRow(unsigned Row) {
    Frames Elements = ElementCode::vectorAt(frameOf(Row), Width);
    for (NodeId Id : Shared.Early)
      for (auto [Column, F] : enumerate(Elements)) {
        const unsigned Number = Shared.numberOf(Row * Width + Column, Id);
        if (!Made.contains(Number)) {
          Value *New = compute(Id, Row, Column);
          Made[Number] = New;
        }
        F.Known[Id] = Made.at(Number);
      }

    const NodeIds Effects = effectsOf(S, true);
    const bool AreAtHand = all_of(
        Effects, [&](NodeId Id) { return is_contained(Shared.Early, S.Nodes[Id].Operands[0]); });
    DenseMap<NodeId, Values> Stored;
    for (auto [Column, F] : enumerate(Elements)) {
      const Int At = firstColumn() + Column;
      const Values Own =
          M.update(AreAtHand ? M.truth(true) : exists(Row) & (At >= 0) & (At < extent(Last)),
                   zerosFor(S, Effects), [&] { return Code.subjects(Effects, F); });
      for (auto [Id, Each] : zip_equal(Effects, Own))
        Stored[Id].push_back(Each);
    }
    return Stored;
  }

  StageCode &Code;
  Machine &M;
  const Stage &S;
  const StencilShape &Shape;
  const size_t Last;
  const unsigned Width, Rows; // of a thread's tile
  const TileValues Shared;
  SmallVector<Int, 3> Corner, InTile;
  Frame Uniform;
  std::deque<HaloBox> Boxes;
  DenseMap<unsigned, Value *> Made; // by number
};

unsigned sharedBytesOf(const Stage &S, const StencilShape &Shape) {
  unsigned Bytes = RowStores::sharedBytes(S, product_of(Shape.Threads), Shape.Runs.back()) + 16;
  for (const Neighbourhood &Around : S.Neighbourhoods)
    Bytes += HaloShape(S, Around, Shape.tile(), Shape.Lead).bytes();
  return Bytes;
}

/// Threads lie along the last axis, and along up to two more in which the reads spread.
StencilShape wantedShape(const Offers &Offered) {
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  const size_t Last = S.Extents.size() - 1;
  auto Spread = [&](size_t Axis) {
    int64_t Most = 0;
    for (const Neighbourhood &Around : S.Neighbourhoods)
      Most = std::max(Most, Around.reach(Axis).second - Around.reach(Axis).first);
    return Most;
  };
  unsigned Widest = Offered.Widest;
  for (const Neighbourhood &Around : S.Neighbourhoods)
    Widest = std::max(Widest, S.Operands[S.Nodes[Around.Members.front().Id].Index].ElementBytes);
  const unsigned Vector =
      Widest >= 8 && Spread(Last) == 0 ? 1 : std::max(16 / bit_ceil(Widest), 1u);
  const unsigned Warps = Offered.Options.SmallTiles ? 2 : Tuned.StencilThreads / WarpSize;
  const SmallVector<size_t> Outer = filter_to_vector(seq(Last), Spread);

  StencilShape Shape{Place(Last + 1, 1), Place(Last + 1, 1)};
  Shape.Threads[Last] = WarpSize;
  Shape.Runs[Last] = Vector;
  if (Outer.size() >= 2) {
    const size_t Planes = Outer.end()[-2], Rows = Outer.back();
    Shape.Threads[Last] = Vector > 1 ? WarpSize / 2 : WarpSize;
    Shape.Threads[Planes] = 2;
    Shape.Threads[Rows] = Warps * WarpSize / Shape.Threads[Last] / 2;
    Shape.Runs[Planes] = Tuned.StencilPlanes;
    Shape.Runs[Rows] = Vector > 4 ? 1 : Tuned.StencilPlaneRows;
    Shape.Banded = Rows;
  } else if (!Outer.empty()) {
    Shape.Threads[Outer.front()] = Warps;
    Shape.Runs[Outer.front()] = Tuned.StencilRows;
  } else if (Last > 0 && Spread(Last) < 4 * Vector) {
    Shape.Threads[Last - 1] = Warps;
    Shape.Runs[Last - 1] = Tuned.StencilRows / 2;
  } else {
    // Runs of an odd number of vectors meet in no bank.
    Shape.Threads[Last ? Last - 1 : Last] *= Warps;
    Shape.Runs[Last] *= 3;
  }

  const Operand &Target = S.Operands[S.Nodes[interleavedStores(S).front().front()].Index];
  const int64_t Pitch = Target.Usual.Pitch.value_or(1);
  for (int64_t Lead : reverse(seq<int64_t>(Vector)))
    if ((Target.Usual.Place - Pitch * Lead) * Target.ElementBytes %
            vectorAlignment(Target.ElementBytes, std::abs(Pitch) * Vector) ==
        0)
      Shape.Lead = Lead;
  return Shape;
}

/// Shortens the longest run until the code and the boxes are small enough.
std::optional<StencilShape> shapeFor(const Offers &Offered) {
  constexpr unsigned MostCost = 3072, MostBytes = 96 << 10;
  StencilShape Shape = wantedShape(Offered);
  while (TileValues(Offered.S, Shape.Runs).cost() > MostCost ||
         sharedBytesOf(Offered.S, Shape) > MostBytes) {
    int64_t *Longest = std::max_element(Shape.Runs.begin(), Shape.Runs.end() - 1);
    if (Longest != &Shape.Runs.back() && *Longest > 1)
      *Longest /= 2;
    else if (Shape.Runs.back() > 4)
      Shape.Runs.back() /= Shape.Runs.back() % 3 == 0 ? 3 : 2;
    else
      return std::nullopt;
  }
  Shape.Lead %= Shape.Runs.back();
  return Shape;
}

} // namespace

void offerStencil(Offers &Offered) {
  constexpr unsigned TilesInBand = 8, MostSharedBytes = 224 << 10;
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  // The cache serves a few repeated loads of wide elements as fast as memory delivers them.
  const size_t Reads =
      sum_of(map_range(S.Neighbourhoods, [](auto &Each) { return Each.Members.size() - 1; }));
  const bool HasEdges = !nodesOf(S, NodeKind::Gather).empty();
  const unsigned Least = Tuned.LeastStencilRepeats * (Offered.Widest >= 8 ? 3 : 2) / 2;
  if (Reads == 0 || (Reads < Least && Offered.Widest >= 4 && !HasEdges))
    return;
  const std::optional<StencilShape> Shape = shapeFor(Offered);
  if (!Shape)
    return;

  Variant &V = Offered.add("stencil", 0, product_of(Shape->Runs), Shape->Runs.back());
  V.Threads = product_of(Shape->Threads);
  // Left to itself ptxas takes all registers for loads that are far ahead.
  V.BlocksToFit =
      std::clamp(MostSharedBytes / sharedBytesOf(S, *Shape), 1u, std::max(512 / V.Threads, 1u));
  V.Space = IndexSpace(S, Offered.Host, /*Rearranges=*/false);
  StencilGrid Grid{{}, V.Blocks};
  for (auto [Axis, Length] : enumerate(Shape->tile())) {
    HostInt Tiles =
        ceilDiv(V.Space.extent(Axis) + (Axis + 1 == S.Extents.size() ? Shape->Lead : 0), Length);
    if (Axis == Shape->Banded) {
      Grid.Bands = ceilDiv(Tiles, TilesInBand);
      Tiles = ceilDiv(Tiles, Grid.Bands);
    }
    V.Blocks = V.Blocks * Grid.Tiles.emplace_back(Tiles);
  }
  V.Blocks = V.Blocks * Grid.Bands;
  const HostInt Count = V.Space.count();
  V.Applies = Count > 0 && Offered.Host.size(S.NeighbourhoodsHold) &&
              storesInterleave(S, V.Space) &&
              sharedBytesOf(S, *Shape) <= Offered.Host.sharedBytes();
  for (const Neighbourhood &Around : S.Neighbourhoods) {
    const uint32_t First = S.Nodes[Around.Members.front().Id].Index;
    V.Applies = V.Applies && Offered.Host.misalignment(First, S.Operands[First].ElementBytes) == 0;
  }
  // Idle rows cost less than idle lanes.
  const HostInt FillsTiles = V.Blocks * (V.Threads * V.Items) <= 6 * Count &&
                             Shape->tile().back() <= 3 * V.Space.extent(S.Extents.size() - 1);
  V.IsPreferred =
      FillsTiles && (Offered.Options.SmallTiles || V.Blocks >= Tuned.LeastStencilBlocks);
  V.Emit = [=](StageCode &Code, const Variant &) { StencilSkeleton(Code, *Shape, Grid).emit(); };
}

} // namespace axlec
