#include "ParkedBox.h"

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
                     Int Pitch, HostInt Across)
    : Code(Code), M(Code.M), Places(Code.S), Slots(Slots), Corner(Corner), Slow(Slow), Fast(Fast),
      Pitch(Pitch), CopiedAcross(Across), Memory(M.allocateShared(Slots * Places.BytesPerElement)) {
}

Value *ParkedBox::sharedAddress(NodeId Id, Int Slot) {
  return M.offset(M.offset(Memory, Slots * Places.start(Id)),
                  Slot * Code.operandOf(Id).ElementBytes);
}

unsigned ParkedBox::asyncBytes(NodeId Id) const {
  const DataLayout &Layout = M.GetInsertBlock()->getDataLayout();
  const unsigned Alignment = Layout.getABITypeAlign(Code.S.Nodes[Id].Type).value();
  return M.hasAsyncCopy() && Alignment >= 4 ? std::min(Alignment, 8u) : 0;
}

void ParkedBox::forEachBatch(const NodeIds &Nodes, unsigned Batch,
                             function_ref<void(ArrayRef<Move>)> Visit) {
  // A thread keeps its place along the fast side, so its addresses advance by a constant.
  const Int Across = M.fromHost(CopiedAcross).narrow(), Step = M.i32(M.Threads) / Across;
  const Int First = M.thread() / Across, End = select(First < Step, Slow.Valid, M.i32(0));
  M.loop(M.thread() - First * Across, Fast.Valid, Across, {}, [&](Int Place, const Values &) {
    Frame Start{nullptr, Corner};
    Start.Position[Slow.Axis] = Corner[Slow.Axis] + First;
    Start.Position[Fast.Axis] = Corner[Fast.Axis] + Place;
    const Values Initial(map_range(Nodes, [&](NodeId Id) { return Code.addressOf(Id, Start); }));
    M.loop(First, End, Step * Batch, Initial, [&](Int Row, const Values &Addresses) {
      std::vector<Move> Moves;
      Values Next = Addresses;
      for (unsigned Item = 0; Item < Batch; ++Item, Row = Row + Step)
        for (auto [Id, Address, Fallback] : zip_equal(Nodes, Next, Addresses)) {
          Moves.push_back({Id, Item ? Row < End : M.truth(true),
                           sharedAddress(Id, Row * Pitch + Place), Address, Fallback});
          Address = M.offset(Address, Code.strideBytes(Id, Slow.Axis) * Step);
        }
      Visit(Moves);
      return Next;
    });
    return Values{};
  });
}

void ParkedBox::copyIn() {
  const NodeIds Loads(make_first_range(Places.Loads));
  if (Loads.empty())
    return;
  // What passes through registers needs many loads in flight.
  const unsigned InRegisters = count_if(Loads, [&](NodeId Id) { return asyncBytes(Id) == 0; });
  forEachBatch(Loads, std::max(InRegisters ? 11 / InRegisters : 0, 3u), [&](ArrayRef<Move> Moves) {
    Values Loaded;
    for (const Move &Each : Moves)
      Loaded.push_back(asyncBytes(Each.Id)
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
  M.awaitCopies();
  M.barrier();
}

void ParkedBox::copyOut() {
  if (Places.Stores.empty())
    return;
  M.barrier();
  forEachBatch(NodeIds(make_first_range(Places.Stores)), 3, [&](ArrayRef<Move> Moves) {
    for (const Move &Each : Moves)
      M.when(Each.Exists, [&] {
        M.CreateStore(M.CreateLoad(Code.S.Nodes[Each.Id].Type, Each.Shared), Each.Global);
      });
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
