// A map or a reduction that adds into short vectors. Each block adds into a copy in shared memory,
// and adds that to the target once at the end, so there must be few blocks with many tiles each.
#include "Scatter.h"
#include "Skeletons.h"
#include "axle/Format/Geometry.h"

using namespace llvm;

namespace axlec {

/// Leaves room for four blocks on a multiprocessor.
static constexpr unsigned MostBinBytes = 32 << 10;

static unsigned binBytes(const Stage &S, NodeId Id) {
  const Node &N = S.Nodes[Id];
  return onlyCounts(S, N) ? sizeof(uint32_t) : S.Layout.Operands[N.Index].ElementBytes;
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
    if (V.Suits == format::Layout::Tiled)
      continue;
    const bool IsVector = V.Suits == format::Layout::Vector;
    V.Suits = IsVector ? format::Layout::VectorBins : format::Layout::StridedBins;
    // A block that loops needs more loads in flight, as in a reduction.
    if (IsVector && Layout.Kind == Skeleton::Map && elementCost(S) <= 128)
      V.Items = std::max(V.Items, std::min(4 * V.VectorWidth, 16u));
    Layout.Variants.push_back(std::move(V));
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
    const Int Tiles = ceilDiv(M.word(format::CountWord), M.Threads * Request.Shape.Items);
    M.loop(M.block(), Tiles, M.word(format::BlocksWord), {}, [&](Int Tile, const Values &) {
      emitMapTile(Request, Tile);
      return Values{};
    });
  }

  M.barrier();
  for (NodeId Id : Scatters)
    flush(Code, Id);
}

} // namespace axlec
