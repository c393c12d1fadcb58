#include "Wide.h"

using namespace llvm;

namespace axlec::cpu {

static SmallVector<Type *> partsOf(Type *Aggregate) {
  if (Aggregate->isArrayTy())
    return SmallVector<Type *>(Aggregate->getArrayNumElements(), Aggregate->getArrayElementType());
  return SmallVector<Type *>(Aggregate->subtypes());
}

SmallVector<Leaf> leavesOf(const DataLayout &Layout, Type *Whole) {
  if (!Whole->isAggregateType())
    return {{Whole, 0, Layout.getTypeAllocSize(Whole)}};
  SmallVector<Leaf> All;
  for (auto [Index, Part] : enumerate(partsOf(Whole)))
    for (Leaf Each : leavesOf(Layout, Part)) {
      Each.Offset += Whole->isArrayTy()
                         ? Index * Layout.getTypeAllocSize(Part)
                         : Layout.getStructLayout(cast<StructType>(Whole))->getElementOffset(Index);
      All.push_back(Each);
    }
  return All;
}

Values takeApart(Emitter &E, Value *Whole) {
  if (!Whole->getType()->isAggregateType())
    return {Whole};
  Values All;
  for (unsigned Index : seq(partsOf(Whole->getType()).size()))
    append_range(All, takeApart(E, E.CreateExtractValue(Whole, Index)));
  return All;
}

static Value *takeNext(Emitter &E, Type *Whole, ArrayRef<Value *> &Leaves) {
  if (!Whole->isAggregateType())
    return E.CreateBitCast(Leaves.consume_front(), Whole);
  Value *Made = PoisonValue::get(Whole);
  for (auto [Index, Part] : enumerate(partsOf(Whole)))
    Made = E.CreateInsertValue(Made, takeNext(E, Part, Leaves), Index);
  return Made;
}

Value *putTogether(Emitter &E, Type *Whole, ArrayRef<Value *> Leaves) {
  return takeNext(E, Whole, Leaves);
}

Type *wideType(Type *Scalar, unsigned Width) {
  if (Width == 1 || Scalar->isVoidTy())
    return Scalar;
  if (Scalar->isArrayTy())
    return ArrayType::get(wideType(Scalar->getArrayElementType(), Width),
                          Scalar->getArrayNumElements());
  if (Scalar->isStructTy())
    return StructType::get(Scalar->getContext(),
                           SmallVector<Type *>(map_range(Scalar->subtypes(), [&](Type *Field) {
                             return wideType(Field, Width);
                           })));
  return FixedVectorType::get(
      Scalar->is16bitFPTy() ? Type::getInt16Ty(Scalar->getContext()) : Scalar, Width);
}

Value *widen(Emitter &E, Value *Any, Type *Scalar, unsigned Width) {
  if (Any->getType() != Scalar || Width == 1)
    return Any;
  return putTogether(E, wideType(Scalar, Width), Values(map_range(takeApart(E, Any), [&](Value *V) {
                       return E.CreateVectorSplat(
                           Width,
                           E.CreateBitCast(V, wideType(V->getType(), Width)->getScalarType()));
                     })));
}

Value *laneOf(Emitter &E, Value *Wide, Type *Scalar, Int Lane) {
  if (Wide->getType() == Scalar)
    return Wide;
  return putTogether(E, Scalar, Values(map_range(takeApart(E, Wide), [&](Value *Vector) {
                       return E.CreateExtractElement(Vector, Lane);
                     })));
}

static Value *byLeaf(Emitter &E, Value *A, Value *B, function_ref<Value *(Value *, Value *)> Make) {
  const Values Left = takeApart(E, A), Right = takeApart(E, B);
  Values Made;
  for (auto [X, Y] : zip_equal(Left, Right))
    Made.push_back(Make(X, Y));
  return putTogether(E, A->getType(), Made);
}

Value *shuffle(Emitter &E, Value *A, Value *B, ArrayRef<int> Picks) {
  return byLeaf(E, A, B, [&](Value *X, Value *Y) { return E.CreateShuffleVector(X, Y, Picks); });
}

Value *blend(Emitter &E, Value *Mask, Value *Then, Value *Else) {
  if (auto *Known = dyn_cast<Constant>(Mask); Known && Known->isAllOnesValue())
    return Then;
  return byLeaf(E, Then, Else, [&](Value *X, Value *Y) { return E.CreateSelect(Mask, X, Y); });
}

Value *loadShuffled(Emitter &E, Type *Vector, Value *First, int64_t Pitch, int64_t Field,
                    int64_t Fields) {
  const int64_t Width = cast<FixedVectorType>(Vector)->getNumElements(), Half = Width * Pitch / 2;
  auto At = [&](int64_t Place) {
    return E.CreateConstGEP1_64(Vector->getScalarType(), First, Place);
  };
  if (Pitch < 0)
    return E.CreateVectorReverse(
        loadShuffled(E, Vector, At(Pitch * (Width - 1)), -Pitch, Field, Fields));
  if (Pitch == 1)
    return E.CreateAlignedLoad(Vector, First, Align(1));
  const int64_t Second = (Width - 1) * Pitch + Fields - Half;
  Type *Piece = FixedVectorType::get(Vector->getScalarType(), Half);
  Value *Low = E.CreateAlignedLoad(Piece, First, Align(1));
  return E.CreateShuffleVector(Low, E.CreateAlignedLoad(Piece, At(Second), Align(1)),
                               SmallVector<int>(map_range(seq(Width), [&](int64_t Lane) {
                                 const int64_t Place = Lane * Pitch + Field;
                                 return int(Place < Half ? Place : Half + Place - Second);
                               })));
}

Constant *laneNumbers(Type *Integer, unsigned Width) {
  const SmallVector<Constant *> Numbers(
      map_range(seq(Width), [&](unsigned Lane) { return ConstantInt::get(Integer, Lane); }));
  return Width == 1 ? Numbers.front() : ConstantVector::get(Numbers);
}

Value *firstLanes(Emitter &E, Int Count, unsigned Width) {
  Type *Number = E.getIntNTy(Width > 16 ? 8 : 32);
  return E.CreateICmpSLT(laneNumbers(Number, Width),
                         widen(E, E.CreateZExtOrTrunc(Count, Number), Number, Width));
}

static unsigned widthOf(Value *Mask) {
  auto *Vector = dyn_cast<FixedVectorType>(Mask->getType());
  return Vector ? Vector->getNumElements() : 1;
}

Int bitsOf(Emitter &E, Value *Mask) {
  if (auto *Known = dyn_cast<Constant>(Mask); Known && Known->isAllOnesValue())
    return E.wrap(E.getInt64(maskTrailingOnes<uint64_t>(widthOf(Mask))));
  return E.wrap(E.CreateBitCast(Mask, E.getIntNTy(widthOf(Mask)))).wide();
}

AllocaInst *stackSlot(Emitter &E, Type *Contents) {
  BasicBlock &Entry = E.GetInsertBlock()->getParent()->front();
  return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Contents);
}

namespace {

/// A wide value on the stack, where a lane's number can index it.
class Spilled {
public:
  Spilled(Emitter &E, Value *Wide, Type *Scalar) : E(E), Wide(Wide->getType()), Scalar(Scalar) {
    for (Value *Vector : takeApart(E, Wide)) {
      Type *Stored = Vector->getType();
      if (Stored->isIntOrIntVectorTy())
        Stored = Stored->getWithNewBitWidth(bit_ceil(std::max(Stored->getScalarSizeInBits(), 8u)));
      Slots.push_back({stackSlot(E, Stored), Vector->getType()});
      E.CreateStore(convert(Vector, Stored), Slots.back().first);
    }
  }

  Value *get(Int Lane) {
    return putTogether(E, Scalar, Values(map_range(Slots, [&](const auto &Slot) {
                         return convert(E.CreateLoad(elementOf(Slot.first), at(Slot.first, Lane)),
                                        Slot.second->getScalarType());
                       })));
  }

  void set(Int Lane, Value *Element) {
    for (auto [Slot, Part] : zip_equal(Slots, takeApart(E, Element)))
      E.CreateStore(convert(Part, elementOf(Slot.first)), at(Slot.first, Lane));
  }

  Value *whole() {
    return putTogether(E, Wide, Values(map_range(Slots, [&](const auto &Slot) {
                         return convert(E.CreateLoad(Slot.first->getAllocatedType(), Slot.first),
                                        Slot.second);
                       })));
  }

private:
  static Type *elementOf(AllocaInst *Slot) { return Slot->getAllocatedType()->getScalarType(); }
  Value *at(AllocaInst *Slot, Int Lane) { return E.CreateGEP(elementOf(Slot), Slot, {Lane}); }
  Value *convert(Value *V, Type *To) {
    return V->getType()->isIntOrIntVectorTy() ? E.CreateZExtOrTrunc(V, To) : E.CreateBitCast(V, To);
  }

  Emitter &E;
  Type *const Wide, *const Scalar;
  SmallVector<std::pair<AllocaInst *, Type *>> Slots;
};

} // namespace

Value *forEachLane(Emitter &E, Value *Mask, ArrayRef<Typed> Inputs, Type *Result,
                   function_ref<Value *(const Values &)> Body) {
  const unsigned Width = widthOf(Mask);
  const Values Zeros =
      Result->isVoidTy() ? Values{} : Values{Constant::getNullValue(wideType(Result, Width))};
  Values Own(map_range(Inputs, [](const Typed &Each) { return Each.Value; }));
  if (Width == 1) {
    const Values Made =
        E.update(E.wrap(Mask), Zeros, [&] { return Values(Zeros.size(), Body(Own)); });
    return Made.empty() ? nullptr : Made.front();
  }

  SmallVector<std::pair<size_t, Spilled>> Sources;
  for (auto [Index, Each] : enumerate(Inputs))
    if (Each.Value->getType() != Each.Scalar)
      Sources.emplace_back(Index, Spilled(E, Each.Value, Each.Scalar));
  std::optional<Spilled> Results;
  if (!Zeros.empty())
    Results.emplace(E, Zeros.front(), Result);
  E.repeat(
      {bitsOf(E, Mask)}, [&](const Values &Left) { return E.wrap(Left[0]) != 0; },
      [&](const Values &Left) {
        const Int Bits = E.wrap(Left[0]);
        const Int Lane = E.wrap(E.CreateBinaryIntrinsic(Intrinsic::cttz, Bits, E.getTrue()));
        for (auto &[Index, Source] : Sources)
          Own[Index] = Source.get(Lane);
        Value *Made = Body(Own);
        if (Results)
          Results->set(Lane, Made);
        return Values{Bits & (Bits - 1)};
      });
  return Results ? Results->whole() : nullptr;
}

} // namespace axlec::cpu
