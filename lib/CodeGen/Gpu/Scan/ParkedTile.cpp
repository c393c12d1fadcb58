#include "ParkedTile.h"

using namespace llvm;

namespace axlec {

ParkedTile::ParkedTile(StageCode &Code, unsigned Items, Int First, Int Valid)
    : Code(Code), M(Code.M), Places(Code.S, /*Widens=*/true), Items(Items), First(First),
      Valid(Valid), WarpStart(M.warp() * (WarpSize * Items)),
      Memory(M.allocateShared(M.Threads * Items * Places.BytesPerElement)) {}

void ParkedTile::findShifted() {
  auto IsKept = [&](const Neighbourhood::Member &Each) {
    return Places.Loads.contains(Each.Id) &&
           !is_contained(make_second_range(Places.Stores), Places.start(Each.Id));
  };
  for (const Neighbourhood &Around : Code.S.Neighbourhoods)
    if (const auto Own = find_if(Around.Members, IsKept); Own != Around.Members.end())
      for (const auto &[Id, Shift] : Around.Members)
        if (const int64_t Apart = Shift[0] - Own->Shift[0];
            Code.S.Nodes[Id].Kind == NodeKind::Gather && std::abs(Apart) <= VectorWidth)
          Neighbours.push_back({Id, Own->Id, int(Apart)});

  for (Shifted &Read : Neighbours) {
    const Values Zeros(VectorWidth, Constant::getNullValue(Code.S.Nodes[Read.Id].Type));
    Read.AtEdge = M.update(isWarpWhole() & isEdgeLane(Read), Zeros, [&] {
      Values All = Zeros;
      for (unsigned Lane : seq(VectorWidth))
        if (Frame F = frameOf(M.thread() * Items + edgeItem(Read) + Lane); reachesOut(Read, Lane))
          All[Lane] = Code.evaluate(Read.Id, F);
      return All;
    });
  }
}

Int ParkedTile::readsVectors() {
  return Neighbours.empty()
             ? Valid - M.thread() * Items >= Items
             : isWarpWhole() & (M.fromHost(Code.Space.size(Code.S.NeighbourhoodsHold)) != 0);
}

void ParkedTile::readShifted(const Shifted &Read, Int Item, Frames &Vector) {
  const Int Element = M.thread() * Items + Item;
  const Int IsEdge = M.wrap(M.CreateLogicalAnd(Item == edgeItem(Read), isEdgeLane(Read)));
  const Int Next = Read.Shift < 0 ? Element - VectorWidth : Element + VectorWidth;
  const Values Own = loadShared(Read.Parked, Element, VectorWidth),
               Beside = loadShared(Read.Parked, select(IsEdge, Element, Next), VectorWidth);
  for (auto [Lane, F] : enumerate(Vector)) {
    const unsigned From = (Lane + VectorWidth + Read.Shift) % VectorWidth;
    F.Known[Read.Id] = reachesOut(Read, Lane)
                           ? M.CreateSelect(IsEdge, Read.AtEdge[Lane], Beside[From])
                           : Own[From];
  }
}

Value *ParkedTile::sharedAddress(NodeId Id, Int Byte) {
  // A smaller input lies at the end of its output's run, which overwrites only what has been read.
  unsigned RunBytes = Items * Code.operandOf(Id).ElementBytes;
  if (const unsigned Room = Items * Places.Widened.lookup(Id)) {
    Byte = Byte / RunBytes * Room + Byte % RunBytes + (Room - RunBytes);
    RunBytes = Room;
  }
  // Eight lanes at a time must reach eight different chunks of a row of banks, whether they read
  // neighbouring chunks or one from each of their runs. Chunks move only within a row.
  if (RunBytes % (2 * ChunkBytes) == 0) {
    const unsigned Period = std::max(8 * ChunkBytes, 1u << countr_zero(RunBytes));
    Byte = Byte ^ (Byte / Period % 8 * ChunkBytes);
  }
  return M.offset(M.offset(Memory, M.Threads * Items * Places.start(Id)), Byte);
}

Values ParkedTile::loadShared(NodeId Id, Int Element, unsigned Width) {
  const Int Byte = Element * Code.operandOf(Id).ElementBytes;
  return loadVector(M, Code.S.Nodes[Id].Type, Width,
                    [&](unsigned At) { return sharedAddress(Id, Byte + At); });
}

void ParkedTile::storeShared(NodeId Id, Int Element, const Values &Elements) {
  const Int Byte = Element * Code.operandOf(Id).ElementBytes;
  storeVector(M, Elements, [&](unsigned At) { return sharedAddress(Id, Byte + At); });
}

Int ParkedTile::isWarpDense() { return Code.Dense ? isWarpWhole() : M.truth(false); }

void ParkedTile::forEachChunk(NodeId Id, ChunkMove Move) {
  const unsigned Bytes = Code.operandOf(Id).ElementBytes, PartBytes = WarpSize * Items * Bytes;
  Value *Global = Code.addressOf(Id, frameOf(WarpStart));
  for (unsigned Row = 0; Row < PartBytes; Row += WarpSize * ChunkBytes) {
    const Int Byte = M.lane() * ChunkBytes + Row;
    Move(M, sharedAddress(Id, WarpStart * Bytes + Byte), M.offset(Global, Byte));
  }
}

/// Whether every lane of a warp has the same number of chunks to move.
static bool movesInChunks(const Operand &O, unsigned Items) {
  return Items * O.ElementBytes % ChunkBytes == 0;
}

void ParkedTile::prefetch(HostInt AheadBytes) {
  if (Places.Loads.empty())
    return;
  const unsigned Tile = M.Threads * Items;
  const Int Ahead = First + M.fromHost(AheadBytes / (Tile * Places.BytesPerElement) * Tile);
  M.when(Ahead + Tile <= Code.count(), [&] {
    for (NodeId Id : make_first_range(Places.Loads)) {
      Value *Start = Code.addressOf(Id, {nullptr, {Ahead + WarpStart}});
      const unsigned PartBytes = WarpSize * Items * Code.operandOf(Id).ElementBytes;
      for (unsigned Row = 0; Row < PartBytes; Row += WarpSize * CacheLineBytes)
        M.when(M.lane() * CacheLineBytes + Row < PartBytes,
               [&] { M.prefetch(M.offset(Start, M.lane() * CacheLineBytes + Row)); });
    }
  });
}

void ParkedTile::copyIn(HostInt PrefetchBytes) {
  auto ByElement = [&](ArrayRef<NodeId> Loads) {
    // Lanes past the end load the warp's first element, so that no branch parts the loads.
    std::vector<std::pair<Int, Frame>> Loaded;
    for (unsigned Item = 0; Item < Items; ++Item) {
      const Int Element = WarpStart + M.lane() + Item * WarpSize;
      const Frame At = frameOf(select(Element < Valid, Element, WarpStart));
      Loaded.emplace_back(Element, Code.fetch(Loads, At, 1).front());
    }
    for (auto &[Element, F] : Loaded)
      for (NodeId Id : Loads)
        storeShared(Id, Element, {F.Known.at(Id)});
  };

  const NodeIds Loads(make_first_range(Places.Loads));
  const Int IsDense = isWarpDense();
  if (Code.Dense && Items >= VectorWidth)
    findShifted();
  M.when(IsDense, [&] {
    NodeIds Narrow;
    for (NodeId Id : Loads)
      if (movesInChunks(Code.operandOf(Id), Items))
        forEachChunk(Id, parkChunk);
      else
        Narrow.push_back(Id);
    ByElement(Narrow);
    prefetch(PrefetchBytes);
    M.awaitCopies();
  });
  M.when((!IsDense) & (WarpStart < Valid), [&] { ByElement(Loads); });
  M.syncWarp();
}

void ParkedTile::copyOut() {
  M.syncWarp();
  for (NodeId Id : make_first_range(Places.Stores)) {
    const Int InChunks = movesInChunks(Code.operandOf(Id), Items) ? isWarpDense() : M.truth(false);
    M.when(InChunks, [&] { forEachChunk(Id, unparkChunk); });
    M.when(!InChunks, [&] {
      M.forEach(WarpStart + M.lane(), min(Valid, WarpStart + WarpSize * Items), M.i32(WarpSize),
                [&](Int Element) {
                  M.CreateStore(loadShared(Id, Element, 1).front(),
                                Code.addressOf(Id, frameOf(Element)));
                });
    });
  }
}

Frames ParkedTile::read(ArrayRef<NodeId> Inputs, const Frame &Shared, Int Item, unsigned Width) {
  const Int Element = M.thread() * Items + Item;
  Frames Vector;
  for (unsigned Lane = 0; Lane < Width; ++Lane)
    Vector.push_back({&Shared, positionOf(First + Element + Lane)});
  for (NodeId Id : Inputs)
    if (Places.Loads.contains(Id))
      for (auto [F, Loaded] : zip_equal(Vector, loadShared(Id, Element, Width)))
        F.Known[Id] = Loaded;
  for (const Shifted &Read : Neighbours)
    if (Width == VectorWidth && is_contained(Inputs, Read.Id))
      readShifted(Read, Item, Vector);
  return Vector;
}

Frame ParkedTile::readAcross(ArrayRef<NodeId> Inputs, const Frame &Shared, Int Row) {
  const Int Element = across(Row);
  Frame F{&Shared, positionOf(First + Element)};
  for (NodeId Id : Inputs)
    if (Places.Loads.contains(Id))
      F.Known[Id] = loadShared(Id, Element, 1).front();
  return F;
}

void ParkedTile::write(ArrayRef<NodeId> Effects, MutableArrayRef<Frame> Vector, Int Item) {
  for (Frame &F : Vector)
    Code.subjects(Effects, F); // every load comes before any store
  for (NodeId Id : Effects) {
    Values Elements;
    for (Frame &F : Vector)
      if (Places.Stores.contains(Id) || Places.Candidates.contains(Id))
        Elements.push_back(Code.subjects(Id, F).front());
      else if (!Places.Holders.contains(Id))
        Code.commit(Id, F);
    if (!Elements.empty())
      storeShared(Id, M.thread() * Items + Item, Elements);
  }
}

Value *ParkedTile::candidate(NodeId Compact, Int InPart) {
  return loadShared(Places.Holders.lookup(Compact), WarpStart + InPart, 1).front();
}

} // namespace axlec
