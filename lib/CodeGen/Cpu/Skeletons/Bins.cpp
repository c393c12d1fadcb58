#include "Bins.h"

using namespace llvm;

namespace axlec::cpu {

Bins::Bins(const Offers &Offered, HostInt Elements)
    : MostCopies(Elements.like(1)), Bytes(Elements.like(0)) {
  constexpr int64_t MostBlocks = 32, LeastPerBin = 8, CacheLine = 64;
  const Stage &S = Offered.S;
  const NodeIds Adding = selectNodes(S, addsToBins);
  if (Adding.empty() || Adding != nodesOf(S, NodeKind::Scatter) || S.Axis != AllAxes)
    return;
  HostInt Largest = Elements.like(1);
  for (auto [Id, Shape] : zip_equal(Adding, S.Bins)) {
    Target &Own = Targets.emplace_back(Target{Id, {}, Elements.like(1), Bytes});
    for (SizeId Extent : Shape)
      Own.Count = Own.Count * Own.Extents.emplace_back(Offered.Host.size(Extent));
    Bytes = Bytes + roundUp(Own.Count * Offered.bytesOf(Id), CacheLine);
    Largest = max(Largest, Own.Count);
  }
  // A power of two is shared evenly by the usual numbers of cores.
  MostCopies = bitFloor(max(min(Elements / (Largest * LeastPerBin), MostBlocks), 1));
}

static Int strideOf(Lanes &Any, const Node &Scatter, size_t Axis) {
  return Any.Code.M.wrap(Any.evaluate(Scatter.Operands[StrideOperand + 2 * Axis]));
}

void Bins::redirect(BlockCode &Code, Int AreUsed, Value *Copy) const {
  KernelWriter &M = Code.M;
  if (Targets.empty())
    return;
  M.when(AreUsed, [&] { M.CreateMemSet(Copy, M.getInt8(0), M.fromHost(Bytes), Align(1)); });
  Lanes Any(Code, {});
  for (const Target &Own : Targets) {
    Value *Private = M.offset(Copy, M.fromHost(Own.Offset));
    Redirection To{M.CreateSelect(AreUsed, Private, Code.baseOf(Own.Id)), {}};
    HostInt Inner = Own.Count;
    for (auto [Axis, Extent] : enumerate(Own.Extents)) {
      const Int Stride = M.fromHost(Inner = Inner / Extent);
      To.Strides.push_back(select(AreUsed, Stride, strideOf(Any, Code.S.Nodes[Own.Id], Axis)));
    }
    Code.Redirected.emplace(Own.Id, To);
  }
}

void Bins::flush(BlockCode &Code, Value *FirstCopy, Int Copies) const {
  KernelWriter &M = Code.M;
  for (const Target &Own : Targets) {
    const Node &N = Code.S.Nodes[Own.Id];
    M.forEach(M.i64(0), M.fromHost(Own.Count), M.i64(1), [&](Int Index) {
      auto InCopy = [&](Int Copy) {
        const Int Offset = M.fromHost(Own.Offset);
        Value *Array = M.offset(FirstCopy, Copy * M.fromHost(Bytes) + Offset);
        return M.CreateLoad(N.Type, M.CreateGEP(N.Type, Array, {Index}));
      };
      Value *Sum = M.loop(M.i64(1), Copies, M.i64(1), {InCopy(M.i64(0))},
                          [&](Int Copy, const Values &Before) {
                            return Values{mergeElements(M, merge::add, Before[0], InCopy(Copy))};
                          })[0];
      // A bin that got nothing must not turn a -0 into 0.
      Int IsSet = M.truth(false);
      for (Value *Part : takeApart(M, Sum))
        IsSet = IsSet | (M.wrap(M.CreateBitCast(
                             Part, M.getIntNTy(Part->getType()->getScalarSizeInBits()))) != 0);
      M.when(IsSet, [&] {
        Lanes Any(Code, {});
        Int Offset = M.i64(0), Rest = Index;
        for (size_t Axis : reverse(seq(Own.Extents.size()))) {
          const Int Place = Axis ? Code.peel(Rest, Own.Extents[Axis]) : Rest;
          Offset = Offset + Place * strideOf(Any, N, Axis);
        }
        Value *Address = M.CreateGEP(N.Type, Code.baseOf(Own.Id), {Offset});
        M.CreateStore(mergeElements(M, merge::add, M.CreateLoad(N.Type, Address), Sum), Address);
      });
    });
  }
}

} // namespace axlec::cpu
