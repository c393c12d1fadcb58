// A map or a reduction that adds into small views. Each block adds into copies in shared memory,
// and adds those to the target once at the end, so there must be few blocks with many tiles each.
// If the views are so small that each thread has a copy, it needs no atomics until then.
#include "CodeGen/Gpu/Parts/Scatter.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {

static unsigned binBytes(const Stage &S, NodeId Id) {
  const Node &N = S.Nodes[Id];
  return onlyCounts(S, N) ? sizeof(uint32_t) : S.Operands[N.Index].ElementBytes;
}

namespace {

/// A block that loops needs as many loads in flight as a reduction does. What limits them is the
/// length of the code and not `elementCost`: a search for a bin has loops that seldom run.
struct LoopingMap {
  explicit LoopingMap(const Stage &S) {
    constexpr unsigned MostInstructions = 2048, BytesInFlight = 64, MostItems = 16;
    unsigned Instructions = 1, Bytes = 0;
    for (const Node &N : S.Nodes)
      if (N.Varies == Scope::Element)
        Instructions += N.Function ? N.Function->getInstructionCount() : 1;
    for (const Operand &O : S.Operands)
      if (O.IsVector) {
        Widest = std::max(Widest, O.ElementBytes);
        Bytes += O.ElementBytes;
      }
    const unsigned Wanted = divideCeil(BytesInFlight, std::max(Bytes, 1u));
    Items = bit_floor(std::clamp(std::min(Wanted, MostInstructions / Instructions), 1u, MostItems));
    IsLight = Instructions * MostItems <= MostInstructions && Widest <= 8;
  }

  unsigned Items, Widest = 1;
  bool IsLight;
};

} // namespace

/// Without bins it gains too: it sums more terms for a crowded element before it adds them.
unsigned itemsOfAddingMap(const Stage &S) { return LoopingMap(S).Items; }

namespace {

/// One scatter's bins in the variant's further shared memory.
struct BinsLayout {
  NodeId Id;
  SmallVector<HostInt, 2> Extents;
  HostInt AreUsed, Count, Start; // the count is 0 if they are not; the start is for one copy
};

Type *binType(StageCode &Code, NodeId Id) {
  return onlyCounts(Code.S, Code.S.Nodes[Id]) ? Code.M.getInt32Ty() : Code.S.Nodes[Id].Type;
}

/// Shared memory has one instruction only for these. For all else threads try until they succeed.
bool addsAtOnce(const Stage &S) {
  return all_of(S.Nodes, [&](const Node &N) {
    return !addsToBins(N) || onlyCounts(S, N) || N.Type->isIntegerTy(32);
  });
}

void flush(StageCode &Code, const BinsLayout &Layout, Value *Memory, Int CopyBits) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Layout.Id];
  Type *Bin = binType(Code, Layout.Id);
  const Int Copies = M.i32(1) << CopyBits;
  M.forEach(M.thread(), M.fromHost(Layout.Count).narrow(), M.i32(M.Threads), [&](Int Index) {
    // Neighbouring threads start at different copies, which lie in different banks.
    auto Copy = [&](Int Which) {
      return M.CreateLoad(
          Bin, M.CreateGEP(Bin, Memory, {Index << CopyBits | ((Index + Which) & (Copies - 1))}));
    };
    Value *Total =
        M.loop(M.i32(1), Copies, M.i32(1), {Copy(M.i32(0))}, [&](Int Which, const Values &Sum) {
          return Values{mergeElements(M, merge::add, Sum[0], Copy(Which))};
        })[0];
    Int Bits = M.i32(0);
    for (Value *Word : toWords(M, {Total}))
      Bits = Bits | M.wrap(Word);
    M.when(Bits != 0, [&] {
      if (Bin != N.Type)
        Total = N.Type->isIntegerTy() ? M.CreateZExtOrTrunc(Total, N.Type)
                                      : M.CreateUIToFP(Total, N.Type);
      Frame Uniform;
      Int Offset = M.i64(0), Rest = Index;
      for (size_t Axis : reverse(seq(Layout.Extents.size()))) {
        const Int Extent = M.fromHost(Layout.Extents[Axis]).narrow();
        Offset = Offset + (Axis ? Rest % Extent : Rest) *
                              M.wrap(Code.evaluate(N.Operands[StrideOperand + 2 * Axis], Uniform));
        Rest = Rest / Extent;
      }
      addAtomically(M, Total, M.CreateGEP(N.Type, Code.addressOf(Layout.Id, Uniform), {Offset}));
    });
  });
}

/// Makes the variant add into private bins. Returns how many blocks have enough elements to pay
/// for that.
HostInt useBins(const Offers &Offered, Variant &V, bool ForEachThread) {
  constexpr unsigned RoomForTotals = 16 << 10;
  constexpr int64_t MostElements = int64_t{1} << 38; // a block counts in 32 bits
  const Stage &S = Offered.S;
  const Tuning &Tuned = Offered.Tuned;
  const HostInt Room = min(Offered.Host.sharedBytes() - RoomForTotals, Tuned.MostBinBytes);
  // A target that does not fit leaves the room to the others.
  const bool IsAllOrNone = S.Bins.size() == 1 || ForEachThread;
  std::vector<BinsLayout> Layouts;
  HostInt Bytes = Room.like(0), Most = Room.like(1);
  for (auto [Id, Extents] : zip_equal(selectNodes(S, addsToBins), S.Bins)) {
    BinsLayout &Own = Layouts.emplace_back(BinsLayout{Id, {}, Room.like(1), Room.like(1), Bytes});
    for (SizeId Extent : Extents)
      Own.Count = Own.Count * Own.Extents.emplace_back(Offered.Host.size(Extent));
    if (!IsAllOrNone)
      Own.AreUsed = Bytes + roundUp(Own.Count * binBytes(S, Id), 16) <= Room;
    Own.Count = select(Own.AreUsed, Own.Count, 0);
    Bytes = Bytes + roundUp(Own.Count * binBytes(S, Id), 16);
    Most = max(Most, Own.Count);
  }
  const HostInt Copies = ForEachThread ? Room.like(V.Threads)
                         : addsAtOnce(S)
                             ? Room.like(1)
                             : bitFloor(max(min(Tuned.CopiedBinBytes / Bytes, WarpSize), 1));
  const HostInt Blocks = min(V.Space.count() / (Most * Copies * Tuned.LeastPerBin),
                             Tuned.MostBinBlocks * (ForEachThread ? 4 : 1));

  V.Name += ForEachThread ? "_own_bins" : "_bins";
  V.MoreSharedBytes = Bytes * Copies;
  V.Applies = V.Applies && V.MoreSharedBytes <= Room && V.Space.count() <= MostElements;
  // Too few blocks leave a GPU idle, which is worse than atomics unless those are crowded.
  const HostInt Gains = ForEachThread
                            ? Bytes <= Tuned.MostOwnBinBytes && !Offered.isBrief()
                            : Blocks >= Tuned.LeastBinBlocks || Most <= Tuned.MostCrowdedBins;
  V.IsPreferred = Blocks > 0 && Bytes > 0 && Gains;
  V.Emit = [=, Work = V.Emit](StageCode &Code, const Variant &Shape) {
    Machine &M = Code.M;
    Value *Memory = M.moreShared();
    const Int CopyBits = M.fromHost(bitWidth(Copies - 1)).narrow();
    auto StartOf = [&](const BinsLayout &Own) {
      return M.offset(Memory, M.fromHost(Own.Start * Copies).narrow());
    };
    M.forEach(M.thread() * 4, M.fromHost(Shape.MoreSharedBytes).narrow(), M.i32(M.Threads * 4),
              [&](Int Byte) { M.CreateStore(M.i32(0), M.offset(Memory, Byte)); });
    for (const BinsLayout &Own : Layouts) {
      Value *First = M.CreateGEP(binType(Code, Own.Id), StartOf(Own),
                                 {M.thread() & ((M.i32(1) << CopyBits) - 1)});
      Bins Made{First, CopyBits, M.fromHost(Own.AreUsed) != 0, {}, ForEachThread};
      for (HostInt Extent : Own.Extents)
        Made.Extents.push_back(M.fromHost(Extent).narrow());
      Code.BinsOf.emplace(Own.Id, Made);
    }
    M.barrier();
    Work(Code, Shape);
    M.barrier();
    for (const BinsLayout &Own : Layouts)
      flush(Code, Own, StartOf(Own), CopyBits);
  };
  return Blocks;
}

} // namespace

void offerReduceWithBins(Offers &Offered) {
  if (Offered.S.Bins.empty())
    return;
  for (size_t Plain : seq(Offered.All.size()))
    useBins(Offered, Offered.All.emplace_back(Offered.All[Plain]), /*ForEachThread=*/false);
}

static void emitLoopingMap(StageCode &Code, const Variant &Shape) {
  Machine &M = Code.M;
  Frame Uniform;
  Code.hoist(inputsOf(Code.S, effectsOf(Code.S, true)), Uniform);
  const Int Tiles = ceilDiv(Code.count(), M.Threads * Shape.Items);
  M.forEach(M.block(), Tiles, M.word(format::BlocksWord),
            [&](Int Tile) { emitMapPart(Code, Shape, Tile * M.warps() + M.warp(), &Uniform); });
}

void offerMapWithBins(Offers &Offered) {
  if (Offered.S.Bins.empty())
    return;
  // Large blocks have fewer copies of the bins. Light work fits two of the largest on a
  // multiprocessor, where one loads while the other counts.
  const LoopingMap Map(Offered.S);
  const bool FitsTwo = Map.IsLight && !Offered.Options.SmallTiles;
  const unsigned Items = FitsTwo ? divideCeil(Map.Items, 2) : Map.Items;
  auto Add = [&](unsigned Width, bool ForEachThread) {
    Variant &V = Offered.add(Width > 1 ? "vector" : "strided",
                             ForEachThread ? Offered.Tuned.OwnBinsThreads
                             : FitsTwo     ? 1024
                                           : 512,
                             ForEachThread ? Map.Items : Items, Width);
    V.BlocksToFit = FitsTwo && addsAtOnce(Offered.S) ? 2 : 1;
    V.Emit = emitLoopingMap;
    if (Width > 1)
      V.requireVectors(Offered.Usual);
    const HostInt Worthwhile = useBins(Offered, V, ForEachThread);
    V.Blocks = min(ceilDiv(V.Space.count(), V.Threads * V.Items), max(Worthwhile, 1));
  };
  for (const bool ForEachThread : {false, true}) {
    if (ForEachThread && addsAtOnce(Offered.S))
      return;
    Add(1, ForEachThread);
    if (const unsigned Width =
            std::min(ForEachThread ? Map.Items : Items, 16 / vectorAlignment(Map.Widest, 1));
        Width > 1)
      Add(Width, ForEachThread);
  }
}

} // namespace axlec
