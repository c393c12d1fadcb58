// Arrays made of pieces, and of their own elements again. All are gathers and maps, so they fuse.
#include "ArrayBuilder.h"

#include "IR/IndexFunctions.h"

using namespace llvm;

namespace axlec {

Array ArrayBuilder::choose(const Array &Mask, const Array &Then, const Array &Else) {
  Type *Element = typeOf(Then.Base);
  auto Select = [](IRBuilderBase &B, ArrayRef<Value *> In) {
    return B.CreateSelect(B.CreateIsNotNull(In[0]), In[1], In[2]);
  };
  return map({Pool.build("choose", Element, {typeOf(Mask.Base), Element, Element}, Select)},
             {Mask, Then, Else});
}

Array ArrayBuilder::both(const Array &A, const Array &B) {
  Type *Flag = typeOf(A.Base);
  auto And = [](IRBuilderBase &Builder, ArrayRef<Value *> In) {
    return Builder.CreateAnd(In[0], In[1]);
  };
  return map({Pool.build("both", Flag, {Flag, Flag}, And)}, {A, B});
}

Array ArrayBuilder::extend(const Array &X, beyond How, const Array &Fill, ArrayRef<SizeId> Widths) {
  Shape Extents;
  for (auto [Axis, Extent] : enumerate(X.Extents))
    Extents.push_back(Sizes.add(Sizes.add(Widths[2 * Axis], Extent), Widths[2 * Axis + 1]));
  requireValid(Extents);

  auto IsBelow = [](IRBuilderBase &B, ArrayRef<Value *> In) {
    return B.CreateZExt(B.CreateICmpULT(In[0], In[1]), B.getInt8Ty());
  };
  SmallVector<Array> Indices = positions({.Extents = Extents});
  std::optional<Array> Mask;
  for (auto [Axis, Index] : enumerate(Indices)) {
    if (Extents[Axis] == X.Extents[Axis])
      continue;
    const ValueId Length = sizeValue(X.Extents[Axis]);
    const ValueId Ahead = sizeValue(Sizes.apply(SizeOp::Sub, SizeTable::Zero, Widths[2 * Axis]));
    Index = map({edgeFunction(Scalars, How), {Ahead, Length}}, Index);
    if (How != beyond::fill)
      continue;
    Type *Flag = Type::getInt8Ty(Scalars.getContext());
    const Array Inside =
        map({Pool.build("inside", Flag, {IndexType, IndexType}, IsBelow), {Length}}, Index);
    Mask = Mask ? both(*Mask, Inside) : Inside;
  }
  if (!Mask) {
    Array Continued = gather(X, Indices);
    commonShape({Continued, Fill});
    return Continued;
  }
  Indices.push_back(*Mask);
  const Array Own = elementwise(
      {.Kind = OpKind::Gather, .Type = typeOf(X.Base), .Operands = {value(X)}, .Masked = true},
      Indices, {});
  return choose(*Mask, Own, Fill);
}

Array ArrayBuilder::stack(ArrayRef<Array> Xs, unsigned Axis) {
  Op New{.Kind = OpKind::Stack, .Type = typeOf(Xs.front().Base), .Axis = int(Axis)};
  for (const Array &Part : broadcastTogether(Xs))
    New.Operands.push_back(value(Part));
  New.Extents = K[New.Operands.front()].Extents;
  New.Extents.insert(New.Extents.begin() + Axis, Sizes.constant(Xs.size()));
  return whole(append(std::move(New)));
}

Array ArrayBuilder::rolled(const Array &X, unsigned Axis, SizeId Shift) {
  const SizeId Extent = X.Extents[Axis];
  const SizeId Ahead = Sizes.apply(
      SizeOp::URem, Sizes.apply(SizeOp::Sub, Extent, Sizes.apply(SizeOp::SRem, Shift, Extent)),
      Extent);
  return map({rollFunction(Scalars), {sizeValue(Ahead), sizeValue(Extent)}}, position(X, Axis));
}

} // namespace axlec
