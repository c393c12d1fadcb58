#include "Access.h"

#include "CodeGen/Cpu/X86/Routines.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace axlec::cpu {

static const DataLayout &layoutOf(Emitter &E) { return E.GetInsertBlock()->getDataLayout(); }

static std::optional<int64_t> knownStride(Value *Stride, Value *Mask) {
  auto *Known = dyn_cast<ConstantInt>(Stride);
  return Known && isa<Constant>(Mask) && cast<Constant>(Mask)->isAllOnesValue()
             ? std::optional(Known->getSExtValue())
             : std::nullopt;
}

Access::Access(Emitter &E, const Processor &Target, Type *Element, unsigned Width)
    : E(E), Target(Target), Element(Element), Width(Width), Leaves(leavesOf(layoutOf(E), Element)),
      Bytes(int64_t(layoutOf(E).getTypeAllocSize(Element))) {}

Values Access::tryMasked(Int Stride, Emitter::Producer Inline, Emitter::Producer Otherwise) {
  return E.choose(Leaves.size() == 1 && Target.masks(Bytes) ? Stride == Bytes : E.truth(false),
                  Inline, Otherwise);
}

Value *Access::load(Value *First, Int Stride, Value *Mask) {
  if (Width == 1)
    return E.update(E.wrap(Mask), {Constant::getNullValue(Element)},
                    [&] { return Values{E.CreateLoad(Element, First)}; })[0];
  const std::optional<int64_t> Known = knownStride(Stride, Mask);
  if (Known == 0)
    return widen(E, E.CreateLoad(Element, First), Element, Width);
  Values Parts;
  for (const Leaf &Own : Leaves) {
    Type *Vector = wideType(Own.Type, Width);
    const int64_t Unit = int64_t(Own.Bytes);
    if (Known && Bytes % Unit == 0 && Own.Offset % Unit == 0 &&
        std::abs(*Known) <= MostPitch * Unit)
      Parts.push_back(
          loadShuffled(E, Vector, First, *Known / Unit, int64_t(Own.Offset) / Unit, Bytes / Unit));
    else
      append_range(Parts, tryMasked(
                              Stride,
                              [&] {
                                return Values{E.CreateMaskedLoad(Vector, First, Align(1), Mask,
                                                                 Constant::getNullValue(Vector))};
                              },
                              [&] {
                                return Values{loadLanes(E, Vector, E.offset(First, Own.Offset),
                                                        Stride, Mask)};
                              }));
  }
  return putTogether(E, wideType(Element, Width), Parts);
}

void Access::interleave(ArrayRef<Value *> Wides, Value *First) {
  Values Parts;
  for (Value *Wide : Wides)
    for (Value *Part : takeApart(E, Wide))
      Parts.push_back(E.CreateBitCast(Part, wideType(Leaves.front().Type, Width)));
  E.CreateAlignedStore(Parts.size() == 1
                           ? Parts.front()
                           : E.CreateShuffleVector(concatenateVectors(E, Parts),
                                                   createInterleaveMask(Width, Parts.size())),
                       First, Align(1));
}

void Access::store(Value *Wide, Value *First, Int Stride, Value *Mask) {
  if (Width == 1)
    return E.when(E.wrap(Mask), [&] { E.CreateStore(Wide, First); });
  const std::optional<int64_t> Known = knownStride(Stride, Mask);
  if (Known == -Bytes && Leaves.size() == 1)
    return interleave(E.CreateVectorReverse(Wide), E.offset(First, -Bytes * (Width - 1)));
  if (Known == Bytes && std::ssize(Leaves) <= MostPitch &&
      all_of(Leaves, [&](const Leaf &Own) { return Own.Bytes == Leaves.front().Bytes; }))
    return interleave(Wide, First);
  const Values Parts = takeApart(E, Wide);
  tryMasked(
      Stride,
      [&] {
        E.CreateMaskedStore(Parts.front(), First, Align(1), Mask);
        return Values{};
      },
      [&] {
        for (auto [Own, Part] : zip_equal(Leaves, Parts))
          storeLanes(E, Part, E.offset(First, Own.Offset), Stride, Mask);
        return Values{};
      });
}

Value *Access::gather(Value *Base, Value *ByteOffsets, Value *Mask) {
  if (Width == 1)
    return load(E.offset(Base, E.wrap(ByteOffsets)), E.i64(0), Mask);
  return putTogether(E, wideType(Element, Width), Values(map_range(Leaves, [&](const Leaf &Own) {
                       return gatherLanes(E, wideType(Own.Type, Width), E.offset(Base, Own.Offset),
                                          ByteOffsets, Mask);
                     })));
}

void Access::pack(Value *Wide, Value *First, Int Stride, Value *Mask) {
  if (Width == 1)
    return store(Wide, First, Stride, Mask);
  const Values Parts = takeApart(E, Wide);
  for (auto [Own, Part] : zip_equal(Leaves, Parts))
    packLanes(E, Part, E.offset(First, Own.Offset), Stride, Mask);
}

Values Table::load(Int Index, unsigned Width) const {
  Values All;
  uint64_t Before = 0;
  for (Type *Each : Types) {
    Values Parts;
    for (const Leaf &Own : leavesOf(layoutOf(*E), Each)) {
      Value *Array = E->offset(Base, Capacity * std::exchange(Before, Before + Own.Bytes));
      Parts.push_back(E->CreateAlignedLoad(wideType(Own.Type, Width),
                                           E->offset(Array, Index * Own.Bytes), Align(1)));
    }
    All.push_back(putTogether(*E, wideType(Each, Width), Parts));
  }
  return All;
}

void Table::store(Int Index, const Values &Wides) const {
  uint64_t Before = 0;
  for (auto [Each, Wide] : zip_equal(Types, Wides))
    for (auto [Own, Part] : zip_equal(leavesOf(layoutOf(*E), Each), takeApart(*E, Wide))) {
      Value *Array = E->offset(Base, Capacity * std::exchange(Before, Before + Own.Bytes));
      E->CreateAlignedStore(Part, E->offset(Array, Index * Own.Bytes), Align(1));
    }
}

} // namespace axlec::cpu
