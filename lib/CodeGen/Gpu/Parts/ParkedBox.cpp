#include "ParkedBox.h"

#include "CodeGen/Packing.h"

using namespace llvm;

namespace axlec {

SmallVector<Int, 3> LineGroups::corner(StageCode &Code, Int Group, Int Place) const {
  SmallVector<Int, 3> Corner = Code.unravel(Group, Code.S.Extents.size() - 1);
  Corner.back() = Corner.back() * Code.M.fromHost(Abreast);
  Corner.push_back(Place);
  return Corner;
}

Int LineGroups::linesFrom(Machine &M, Int Position) const {
  return min(M.fromHost(Neighbours) - Position, M.fromHost(Abreast)).narrow();
}

ParkedBox::ParkedBox(StageCode &Code, unsigned Slots, ArrayRef<Int> Corner, Side Slow, Side Fast,
                     Int Pitch, HostInt Across, HostInt InQuads, bool MayBeOnePiece)
    : Code(Code), M(Code.M), Places(Code.S), Slots(Slots), Corner(Corner), Slow(Slow), Fast(Fast),
      Pitch(Pitch), CopiedAcross(Across), InQuads(InQuads), MayBeOnePiece(MayBeOnePiece),
      Memory(M.allocateShared(Slots * Places.BytesPerElement)) {}

Value *ParkedBox::sharedAddress(NodeId Id, Int Slot) {
  return M.offset(M.offset(Memory, Slots * Places.start(Id)),
                  Slot * Code.operandOf(Id).ElementBytes);
}

unsigned ParkedBox::asyncBytes(NodeId Id) const {
  const DataLayout &Layout = M.GetInsertBlock()->getDataLayout();
  const unsigned Alignment = Layout.getABITypeAlign(Code.S.Nodes[Id].Type).value();
  return M.hasAsyncCopy() && Alignment >= 4 ? std::min(Alignment, 8u) : 0;
}

Int ParkedBox::haveQuads(const NodeIds &Nodes) const {
  HostInt All = InQuads;
  for (NodeId Id : Nodes)
    All = All && is_contained({2u, 4u}, Code.operandOf(Id).ElementBytes) &&
          Code.Space.hasVectors(Code.S.Nodes[Id].Index, Fast.Axis, 4);
  return M.fromHost(All) != 0;
}

Int ParkedBox::isOnePiece(const NodeIds &Nodes) {
  if (!MayBeOnePiece)
    return M.truth(false);
  Int All = Pitch == Fast.Valid;
  for (NodeId Id : Nodes) {
    const Operand &O = Code.operandOf(Id);
    const Int Bits =
        M.wrap(M.CreatePtrToInt(Code.addressOf(Id, {nullptr, Corner}), M.getInt32Ty())) |
        Slow.Valid * Pitch * O.ElementBytes;
    All = All & (Bits % ChunkBytes == 0) &
          (M.fromHost(Code.Space.stride(O, Slow.Axis)) == Pitch.wide()) &
          ((M.fromHost(Code.Space.stride(O, Fast.Axis)) == 1) | (Pitch == 1));
  }
  return All;
}

void ParkedBox::forEachChunk(const NodeIds &Nodes, ChunkMove Move) {
  for (NodeId Id : Nodes) {
    Value *Shared = sharedAddress(Id, M.i32(0)), *Global = Code.addressOf(Id, {nullptr, Corner});
    M.forEach(M.thread() * ChunkBytes, Slow.Valid * Pitch * Code.operandOf(Id).ElementBytes,
              M.i32(M.Threads * ChunkBytes),
              [&](Int Byte) { Move(M, M.offset(Shared, Byte), M.offset(Global, Byte)); });
  }
}

void ParkedBox::forEachBatch(const NodeIds &Nodes, unsigned Width, unsigned Batch,
                             function_ref<void(ArrayRef<Move>)> Visit) {
  // A thread keeps its place along the fast side, so its addresses advance by a constant.
  const HostInt Across = CopiedAcross / Width, AtOnce = M.Threads / Across;
  const Int Step = M.fromHost(AtOnce).narrow();
  const auto [First, InRow] = M.divideSmall(M.thread(), Across);
  const Int End = select(First < Step, Slow.Valid, M.i32(0));
  M.forEach(InRow * Width, Fast.Valid, M.fromHost(CopiedAcross).narrow(), [&](Int Place) {
    Frame Start{nullptr, Corner};
    Start.Position[Slow.Axis] = Corner[Slow.Axis] + First;
    Start.Position[Fast.Axis] = Corner[Fast.Axis] + Place;
    const Values Initial(map_range(Nodes, [&](NodeId Id) { return Code.addressOf(Id, Start); }));
    M.loop(First, End, Step * Batch, joined(Initial, {First * Pitch + Place}),
           [&](Int Row, const Values &State) {
             std::vector<Move> Moves;
             Values Next = State;
             Int Slot = M.wrap(Next.pop_back_val());
             for (unsigned Item = 0; Item < Batch;
                  ++Item, Row = Row + Step, Slot = Slot + Step * Pitch)
               for (auto [Id, Address, Fallback] : zip(Nodes, Next, State)) {
                 const Operand &O = Code.operandOf(Id);
                 Moves.push_back({Id, Item ? Row < End : M.truth(true), sharedAddress(Id, Slot),
                                  Address, Fallback});
                 Address = M.offset(Address, M.fromHost(Code.Space.stride(O, Slow.Axis) *
                                                        O.ElementBytes * AtOnce));
               }
             Visit(Moves);
             return joined(Next, {Slot});
           });
  });
}

void ParkedBox::copyElementsIn(const NodeIds &Loads) {
  // What passes through registers needs many loads in flight.
  const unsigned InRegisters = count_if(Loads, [&](NodeId Id) { return asyncBytes(Id) == 0; });
  forEachBatch(Loads, 1, std::max(InRegisters ? 11 / InRegisters : 0, 3u),
               [&](ArrayRef<Move> Moves) {
                 Values Loaded;
                 for (const Move &Each : Moves)
                   Loaded.push_back(
                       asyncBytes(Each.Id)
                           ? nullptr
                           : M.CreateLoad(Code.S.Nodes[Each.Id].Type,
                                          M.CreateSelect(Each.Exists, Each.Global, Each.Fallback)));
                 for (auto [Each, Element] : zip_equal(Moves, Loaded))
                   M.when(Each.Exists, [&] {
                     if (Element) {
                       M.CreateStore(Element, Each.Shared);
                       return;
                     }
                     const unsigned Bytes = asyncBytes(Each.Id);
                     for (unsigned At = 0; At < Code.operandOf(Each.Id).ElementBytes; At += Bytes)
                       M.startCopy(M.offset(Each.Shared, At), M.offset(Each.Global, At), Bytes);
                   });
               });
}

void ParkedBox::copyIn() {
  const NodeIds Loads(make_first_range(Places.Loads));
  if (Loads.empty())
    return;
  const Int IsOnePiece = M.hasAsyncCopy() ? isOnePiece(Loads) : M.truth(false);
  const Int Quads = M.hasAsyncCopy() ? haveQuads(Loads) : M.truth(false);
  M.when(IsOnePiece, [&] { forEachChunk(Loads, parkChunk); });
  M.when(Quads & !IsOnePiece, [&] {
    forEachBatch(Loads, 4, 1, [&](ArrayRef<Move> Moves) {
      for (const Move &Each : Moves)
        M.startCopy(Each.Shared, Each.Global, 4 * Code.operandOf(Each.Id).ElementBytes);
    });
  });
  M.when(!(Quads | IsOnePiece), [&] { copyElementsIn(Loads); });
  M.awaitCopies();
  M.barrier();
}

void ParkedBox::copyOut() {
  const NodeIds Stores(make_first_range(Places.Stores));
  if (Stores.empty())
    return;
  M.barrier();
  auto Copy = [&](unsigned Width, unsigned Batch) {
    forEachBatch(Stores, Width, Batch, [&](ArrayRef<Move> Moves) {
      for (const Move &Each : Moves)
        M.when(Each.Exists, [&] {
          Type *Element = Code.S.Nodes[Each.Id].Type;
          if (Width > 1)
            Element = FixedVectorType::get(M.getInt32Ty(), byteSize(M, Element));
          M.CreateStore(M.CreateLoad(Element, Each.Shared), Each.Global);
        });
    });
    return Values{};
  };
  const Int IsOnePiece = isOnePiece(Stores);
  M.when(IsOnePiece, [&] { forEachChunk(Stores, unparkChunk); });
  M.when(!IsOnePiece, [&] {
    M.choose(haveQuads(Stores), [&] { return Copy(4, 1); }, [&] { return Copy(1, 3); });
  });
}

void ParkedBox::read(ArrayRef<NodeId> Inputs, Frame &F, Int Slot) {
  for (NodeId Id : Inputs)
    if (Places.Loads.contains(Id))
      F.Known[Id] = M.CreateLoad(Code.S.Nodes[Id].Type, sharedAddress(Id, Slot));
}

void ParkedBox::write(ArrayRef<NodeId> Effects, Frame &F, Int Slot) {
  const Values Elements = Code.subjects(Effects, F); // every load comes before any store
  for (auto [Id, Element] : zip_equal(Effects, Elements))
    if (Places.Stores.contains(Id))
      M.CreateStore(Element, sharedAddress(Id, Slot));
    else
      Code.commit(Id, F);
}

} // namespace axlec
