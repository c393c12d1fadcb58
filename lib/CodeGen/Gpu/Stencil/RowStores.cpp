#include "RowStores.h"

#include "CodeGen/Packing.h"
#include "CodeGen/Scalars/LineTable.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace axlec {

static const Operand &targetOf(const Stage &S, NodeId Id) { return S.Operands[S.Nodes[Id].Index]; }

std::vector<NodeIds> interleavedStores(const Stage &S) {
  MapVector<uint32_t, NodeIds> ByLeader;
  for (NodeId Id : effectsOf(S, true))
    ByLeader[targetOf(S, Id).Usual.Leader].push_back(Id);
  std::vector<NodeIds> Groups;
  for (NodeIds &Group : make_second_range(ByLeader)) {
    auto PlaceOf = [&](NodeId Id) { return targetOf(S, Id).Usual.Place; };
    NodeIds Sorted = Group;
    sort(Sorted, [&](NodeId A, NodeId B) { return PlaceOf(A) < PlaceOf(B); });
    if (targetOf(S, Sorted.front()).Usual.Pitch == Sorted.size() &&
        all_of(enumerate(Sorted), [&](auto Each) {
          return PlaceOf(Each.value()) == PlaceOf(Sorted.front()) + int64_t(Each.index());
        }))
      Groups.push_back(Sorted);
    else
      for (NodeId Id : Group)
        Groups.push_back({Id});
  }
  return Groups;
}

HostInt storesInterleave(const Stage &S, const IndexSpace &Space) {
  HostInt Holds = Space.size(SizeTable::One);
  for (const NodeIds &Group : interleavedStores(S))
    for (auto [Place, Id] : drop_begin(enumerate(Group)))
      Holds = Holds && Space.stride(targetOf(S, Id), S.Extents.size() - 1) == Group.size() &&
              Space.size(targetOf(S, Id).Offset) - Space.size(targetOf(S, Group.front()).Offset) ==
                  Place;
  return Holds;
}

unsigned RowStores::sharedBytes(const Stage &S, unsigned Threads, unsigned Width) {
  unsigned Most = 0;
  for (const NodeIds &Group : interleavedStores(S))
    Most = std::max<unsigned>(Most, Group.size() * targetOf(S, Group.front()).ElementBytes);
  return Threads * Width * Most;
}

RowStores::RowStores(StageCode &Code, unsigned Lanes, unsigned Width, Int Begin, Int End)
    : Code(Code), M(Code.M), Lanes(Lanes), Width(Width), Begin(Begin), End(End),
      Lane(M.thread() % Lanes),
      Exchange(M.offset(M.allocateShared(sharedBytes(Code.S, M.Threads, Width)),
                        M.thread() / Lanes * sharedBytes(Code.S, Lanes, Width))) {}

void RowStores::store(const Frame &First, Int RowExists, const DenseMap<NodeId, Values> &Stored) {
  for (const NodeIds &Group : interleavedStores(Code.S)) {
    Values Run;
    for (unsigned Element : seq(Width))
      for (NodeId Id : Group)
        Run.push_back(Stored.at(Id)[Element]);
    storeRun(Group.front(), Group.size(), Run, First, RowExists);
  }
}

void RowStores::storeRun(NodeId Leader, unsigned Pitch, const Values &Run, const Frame &First,
                         Int RowExists) {
  const AtLine Line(M, Code.S.Nodes[Leader].Where);
  Type *Element = Run.front()->getType();
  const unsigned Bytes = Code.operandOf(Leader).ElementBytes, RunBytes = Run.size() * Bytes;
  const unsigned PieceBytes = vectorAlignment(Bytes, Run.size());
  const Int Step = Pitch > 1 ? M.i64(Bytes) : Code.strideBytes(Leader, Code.S.Extents.size() - 1);
  Value *Own = Code.addressOf(Leader, First);
  const Int IsAligned = M.wrap(M.CreatePtrToInt(Own, M.getInt32Ty())) % PieceBytes == 0;
  const Int InVectors =
      (Begin == 0) & (End == Lanes * Width) & (Step == Bytes) & (M.ballot(!IsAligned) == 0);
  Values Units = toUnits(M, Run); // before the branch, or all elements would wait in registers
  auto Share = [&, Units] {
    M.syncWarp();
    storeVector(M, Units, [&](unsigned At) { return M.offset(Exchange, Lane * RunBytes + At); });
    M.syncWarp();
  };

  M.choose(
      InVectors,
      [&] {
        Type *Unit = Units.front()->getType();
        // Piece after piece of all lanes' runs.
        auto Spread = [&](Value *Start) {
          return
              [&, Start](unsigned At) { return M.offset(Start, Lane * PieceBytes + At * Lanes); };
        };
        if (RunBytes > PieceBytes) {
          Share();
          Units = loadVector(M, Unit, Units.size(), Spread(Exchange));
        }
        M.when(RowExists, [&] {
          storeVector(M, Units, Spread(M.offset(Own, Lane.wide() * -int64_t{RunBytes})));
        });
        return Values{};
      },
      [&] {
        Share();
        Value *Address = M.offset(Own, Lane.wide() * (1 - int64_t(Run.size())) * Step);
        const Int Count = select(RowExists, (End - Begin) * Pitch, M.i32(0));
        for (unsigned Index : seq(Run.size())) {
          const Int Place = Lane + Index * Lanes;
          Value *Taken = M.CreateLoad(Element, M.offset(Exchange, Place * Bytes));
          M.when(M.wrap(M.CreateICmpULT(Place - Begin * Pitch, Count)),
                 [&] { M.CreateStore(Taken, Address); });
          Address = M.offset(Address, Step * Lanes);
        }
        return Values{};
      });
}

} // namespace axlec
