// A map or a reduction that adds into short vectors. Each block adds into a copy in shared memory,
// and adds that to the target once at the end, so there must be few blocks with many tiles each.
#include "CodeGen/Gpu/Parts/Scatter.h"
#include "Format/Geometry.h"
#include "Skeletons.h"

using namespace llvm;

namespace axlec {

/// Leaves room for several blocks on a multiprocessor.
static constexpr unsigned MostBinBytes = 32 << 10;

static unsigned binBytes(const Stage &S, NodeId Id) {
  const Node &N = S.Nodes[Id];
  return onlyCounts(S, N) ? sizeof(uint32_t) : S.Layout.Operands[N.Index].ElementBytes;
}

/// A block that loops needs as many loads in flight as a reduction does. What limits them is the
/// length of the code and not `elementCost`: a search for a bin has loops that seldom run.
static void addLoopingMaps(const Stage &S, std::vector<format::Variant> &Variants) {
  constexpr unsigned MostInstructions = 2048, BytesInFlight = 64, MostItems = 16;
  unsigned Instructions = 1, Widest = 1, Bytes = 0;
  for (const Node &N : S.Nodes)
    if (N.Varies == Scope::Element)
      Instructions += N.Function ? N.Function->getInstructionCount() : 1;
  for (const format::Operand &O : S.Layout.Operands)
    if (O.IsVector) {
      Widest = std::max(Widest, O.ElementBytes);
      Bytes += O.ElementBytes;
    }
  const unsigned Wanted = divideCeil(BytesInFlight, std::max(Bytes, 1u));
  // The plain variant gains too: it sums more terms for a crowded element before it adds them.
  Variants.front().Items =
      bit_floor(std::clamp(std::min(Wanted, MostInstructions / Instructions), 1u, MostItems));
  format::Variant Shape = Variants.front();
  Shape.Suits = format::Layout::StridedBins;
  // Large blocks have fewer copies of the bins. Light work fits two of the largest on a
  // multiprocessor, where one loads while the other counts.
  const bool IsLight = Instructions * MostItems <= MostInstructions && Widest <= 8;
  if (Shape.Threads >= 256) {
    Shape.Threads = IsLight ? 1024 : 512;
    Shape.Items = IsLight ? divideCeil(Shape.Items, 2) : Shape.Items;
  }
  Variants.push_back(Shape);

  Shape.Suits = format::Layout::VectorBins;
  Shape.VectorWidth = std::min(Shape.Items, 16 / format::vectorAlignment(Widest, 1));
  if (Shape.VectorWidth > 1)
    Variants.push_back(Shape);
}

void addVariantsWithBins(const Stage &S, format::Stage &Layout) {
  using format::Skeleton;
  unsigned Bytes = 0;
  for (NodeId Id : selectNodes(S, addsToBins))
    Bytes += binBytes(S, Id);
  if (Bytes == 0 || (Layout.Kind != Skeleton::Map && Layout.Kind != Skeleton::Reduce))
    return;
  Layout.MostBins = MostBinBytes / Bytes;
  for (format::Variant V : std::vector(Layout.Variants)) {
    if (V.Suits == format::Layout::Strided && Layout.Kind == Skeleton::Map) {
      addLoopingMaps(S, Layout.Variants);
    } else if (Layout.Kind == Skeleton::Reduce) {
      V.Suits = V.Suits == format::Layout::Vector ? format::Layout::VectorBins
                                                  : format::Layout::StridedBins;
      Layout.Variants.push_back(std::move(V));
    }
  }
}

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

void emitWithBins(const KernelRequest &Request) {
  StageCode &Code = Request.Code;
  Machine &M = Code.M;
  const NodeIds Scatters = selectNodes(Code.S, addsToBins);
  for (NodeId Id : Scatters) {
    Code.Bins[Id] = M.allocateShared(Request.Layout.MostBins * binBytes(Code.S, Id));
    forEachBin(Code, Id, [&](Int, Type *Bin, Value *Address) {
      M.CreateStore(Constant::getNullValue(Bin), Address);
    });
  }
  M.barrier();

  if (Request.Layout.Kind == format::Skeleton::Reduce) {
    emitReduce(Request);
  } else {
    Frame Uniform;
    Code.hoist(inputsOf(Code.S, effectsOf(Code.S, true)), Uniform);
    const Int Tiles = ceilDiv(M.word(format::CountWord), M.Threads * Request.Shape.Items);
    M.loop(M.block(), Tiles, M.word(format::BlocksWord), {}, [&](Int Tile, const Values &) {
      emitMapTile(Request, Tile, &Uniform);
      return Values{};
    });
  }

  M.barrier();
  for (NodeId Id : Scatters)
    flush(Code, Id);
}

} // namespace axlec
