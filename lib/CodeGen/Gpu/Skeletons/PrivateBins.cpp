// A map or a reduction that adds into short vectors. Each block adds into a copy in shared memory,
// and adds that to the target once at the end, so there must be few blocks with many tiles each.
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

/// Calls `Visit(index, type, address)` for this thread's share of a scatter's bins.
static void forEachBin(StageCode &Code, NodeId Id, function_ref<void(Int, Type *, Value *)> Visit) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Id];
  Type *Bin = onlyCounts(Code.S, N) ? M.getInt32Ty() : N.Type;
  Frame Uniform;
  const Int Length = M.wrap(Code.evaluate(N.Operands[LengthOperand], Uniform)).narrow();
  M.loop(M.thread(), Length, M.i32(M.Threads), {}, [&](Int Index, const Values &) {
    Visit(Index, Bin, M.CreateGEP(Bin, Code.Bins.at(Id), {Index}));
    return Values{};
  });
}

static void flush(StageCode &Code, NodeId Id) {
  Machine &M = Code.M;
  const Node &N = Code.S.Nodes[Id];
  Frame Uniform;
  const Int Stride = M.wrap(Code.evaluate(N.Operands[StrideOperand], Uniform));
  forEachBin(Code, Id, [&](Int Index, Type *Bin, Value *Address) {
    Value *Total = M.CreateLoad(Bin, Address);
    Int Bits = M.i32(0);
    for (Value *Word : toWords(M, {Total}))
      Bits = Bits | M.wrap(Word);
    M.when(Bits != 0, [&] {
      if (Bin != N.Type)
        Total = N.Type->isIntegerTy() ? M.CreateZExtOrTrunc(Total, N.Type)
                                      : M.CreateUIToFP(Total, N.Type);
      addAtomically(M, Total, M.CreateGEP(N.Type, Code.addressOf(Id, Uniform), {Index * Stride}));
    });
  });
}

/// Makes the variant add into private bins. Returns how many blocks have enough elements to pay
/// for that.
static HostInt useBins(const Offers &Offered, Variant &V) {
  const NodeIds Scatters = selectNodes(Offered.S, addsToBins);
  unsigned Bytes = 0;
  for (NodeId Id : Scatters)
    Bytes += binBytes(Offered.S, Id);
  const unsigned MostBins = Offered.Tuned.MostBinBytes / Bytes;
  HostInt Longest = Offered.Host.number(1);
  for (SizeId Length : Offered.S.Bins)
    Longest = max(Longest, Offered.Host.size(Length));
  constexpr int64_t MostElements = int64_t{1} << 38; // a block counts in 32 bits
  const HostInt Blocks =
      min(V.Space.count() / (Longest * Offered.Tuned.LeastPerBin), Offered.Tuned.MostBinBlocks);

  V.Name += "_bins";
  V.Applies = V.Applies && Longest <= MostBins && V.Space.count() <= MostElements;
  V.IsPreferred = Blocks > 0;
  V.Emit = [=, Work = V.Emit](StageCode &Code, const Variant &Shape) {
    Machine &M = Code.M;
    for (NodeId Id : Scatters) {
      Code.Bins[Id] = M.allocateShared(MostBins * binBytes(Code.S, Id));
      forEachBin(Code, Id, [&](Int, Type *Bin, Value *Address) {
        M.CreateStore(Constant::getNullValue(Bin), Address);
      });
    }
    M.barrier();
    Work(Code, Shape);
    M.barrier();
    for (NodeId Id : Scatters)
      flush(Code, Id);
  };
  return Blocks;
}

void offerReduceWithBins(Offers &Offered) {
  if (Offered.S.Bins.empty())
    return;
  for (size_t Plain : seq(Offered.All.size()))
    useBins(Offered, Offered.All.emplace_back(Offered.All[Plain]));
}

static void emitLoopingMap(StageCode &Code, const Variant &Shape) {
  Machine &M = Code.M;
  Frame Uniform;
  Code.hoist(inputsOf(Code.S, effectsOf(Code.S, true)), Uniform);
  const Int Tiles = ceilDiv(Code.count(), M.Threads * Shape.Items);
  M.loop(M.block(), Tiles, M.word(format::BlocksWord), {}, [&](Int Tile, const Values &) {
    emitMapPart(Code, Shape, Tile * M.warps() + M.warp(), &Uniform);
    return Values{};
  });
}

void offerMapWithBins(Offers &Offered) {
  if (Offered.S.Bins.empty())
    return;
  // Large blocks have fewer copies of the bins. Light work fits two of the largest on a
  // multiprocessor, where one loads while the other counts.
  const LoopingMap Map(Offered.S);
  const bool FitsTwo = Map.IsLight && !Offered.Options.SmallTiles;
  const unsigned Items = FitsTwo ? divideCeil(Map.Items, 2) : Map.Items;
  auto Add = [&](StringRef Name, unsigned Width) -> Variant & {
    Variant &V = Offered.add(Name, FitsTwo ? 1024 : 512, Items, Width);
    V.BlocksToFit = FitsTwo ? 2 : 1;
    V.Emit = emitLoopingMap;
    const HostInt Worthwhile = useBins(Offered, V);
    V.Blocks = min(ceilDiv(V.Space.count(), V.Threads * Items), max(Worthwhile, 1));
    return V;
  };
  Add("strided", 1);
  if (const unsigned Width = std::min(Items, 16 / vectorAlignment(Map.Widest, 1)); Width > 1)
    Add("vector", Width).requireVectors();
}

} // namespace axlec
