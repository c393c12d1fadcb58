#include "Selections.h"

#include "IR/Flagged.h"

using namespace llvm;

namespace axlec {
namespace {

std::optional<ValueId> maskOf(ArrayRef<Array> Xs) {
  const auto *First = find_if(Xs, [](const Array &X) { return X.Mask.has_value(); });
  return First == Xs.end() ? std::nullopt : First->Mask;
}

Array withMask(Array X, std::optional<ValueId> Mask) {
  X.Mask = Mask;
  return X;
}

} // namespace

/// By structure, so that writing `x > 0` twice gives one mask.
bool Selections::isSameValue(ValueId A, ValueId B) {
  if (A == B || Same.contains({A, B}))
    return true;
  if (K[A].is(op::Version) || K[A].attributes() != K[B].attributes() ||
      !equal(K[A].Operands, K[B].Operands, [&](ValueId X, ValueId Y) { return isSameValue(X, Y); }))
    return false;
  Same.insert({A, B});
  return true;
}

ValueId Selections::firstSame(ValueId Mask) {
  const auto *Known = find_if(Masks, [&](ValueId Other) { return isSameValue(Mask, Other); });
  return Known != Masks.end() ? *Known : Masks.emplace_back(Mask);
}

bool Selections::compatible(ArrayRef<Array> Xs) {
  std::optional<ValueId> Mask = maskOf(Xs);
  return !Mask || all_of(Xs, [&](const Array &X) {
    return X.Mask ? isSameValue(*X.Mask, *Mask)
                  : X.rank() == 0 || (X.rank() == 1 && X.stretches(0));
  });
}

Array Selections::select(const Array &X, const Array &Mask) {
  std::optional<ValueId> Earlier = maskOf({X, Mask});
  SmallVector<Array> Flat =
      Arrays.broadcastTogether({X, Earlier ? Arrays.both(Mask, Arrays.whole(*Earlier)) : Mask});
  if (X.rank() > 1)
    for (Array &Each : Flat)
      Each = Arrays.reshape(Each, {K.Sizes.product(Each.Extents)});
  ValueId Elements = Arrays.value(Flat[0]);
  return withMask(Arrays.whole(Elements), Arrays.value(Flat[1]));
}

Array Selections::ones(ValueId Mask) {
  auto Widen = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    return B.CreateZExt(B.CreateIsNotNull(In[0]), IndexType);
  };
  return Arrays.map({Pool.build("one_if", IndexType, Arrays.typeOf(Mask), Widen)},
                    Arrays.whole(Mask));
}

Closure Selections::addition() {
  auto Add = [](IRBuilderBase &B, ArrayRef<Value *> In) { return B.CreateAdd(In[0], In[1]); };
  return {Pool.build("add", IndexType, {IndexType, IndexType}, Add)};
}

ValueId Selections::count(const Array &Selection) {
  auto [Known, IsNew] = Counts.try_emplace(firstSame(*Selection.Mask));
  if (!IsNew)
    return Known->second;
  ValueId Total = Arrays.reduce(addition(), ones(*Selection.Mask), 1, true).Base;
  // The fold of no elements is unspecified.
  auto OrZero = [](IRBuilderBase &B, ArrayRef<Value *> In) {
    return B.CreateSelect(B.CreateIsNull(In[1]), B.getInt64(0), In[0]);
  };
  return Known->second = Arrays.call(Pool.build("count", IndexType, {IndexType, IndexType}, OrZero),
                                     {Total, Arrays.sizeValue(Selection.Extents[0])});
}

Array Selections::position(const Array &X, int Axis) {
  if (!X.Mask)
    return Arrays.position(X, Axis);
  Array Running = Arrays.scan(addition(), ones(*X.Mask), 0, false);
  Array Step = Arrays.whole(Arrays.sizeValue(K.Sizes.constant(-1)));
  return withMask(Arrays.map(addition(), {Running, Step}), X.Mask);
}

/// Gives zeros where the mask is not set.
Array Selections::map(const Closure &F, ArrayRef<Array> Xs) {
  std::optional<ValueId> Mask = maskOf(Xs);
  if (!Mask)
    return Arrays.map(F, Xs);
  Type *Result = F.Function->getReturnType();
  SmallVector<Type *> Parameters{Arrays.typeOf(*Mask)};
  append_range(Parameters, F.Function->getFunctionType()->params());
  auto Build = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    return callIf(B, B.CreateIsNotNull(In[0]), F.Function, In.drop_front(),
                  Constant::getNullValue(Result));
  };
  SmallVector<Array> Operands{Arrays.whole(*Mask)};
  append_range(Operands, Xs);
  return withMask(
      Arrays.map({Pool.build("if_selected", Result, Parameters, Build), F.Captures}, Operands),
      Mask);
}

/// The indices come from `map`, so those that are not selected read element 0.
Array Selections::gather(const Array &X, ArrayRef<Array> Indices) {
  return withMask(Arrays.gather(X, Indices), maskOf(Indices));
}

Array Selections::paired(const Array &Selection) {
  Type *Element = Arrays.typeOf(Selection.Base);
  auto Build = [](IRBuilderBase &B, ArrayRef<Value *> In) {
    return withFlag(B, In[0], B.CreateIsNotNull(In[1]));
  };
  return Arrays.map(
      {Pool.build("pair", flaggedType(Element), {Element, Arrays.typeOf(*Selection.Mask)}, Build)},
      {Selection, Arrays.whole(*Selection.Mask)});
}

/// A pair that is not valid is the identity, so the operator sees selected elements only.
Closure Selections::overPairs(const Closure &F) {
  Type *Element = F.Function->getReturnType(), *Pair = flaggedType(Element);
  SmallVector<Type *> Parameters(F.Function->getFunctionType()->params());
  Parameters[0] = Parameters[1] = Pair;
  auto Build = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    Value *HasLeft = isFlagSet(B, In[0]), *HasRight = isFlagSet(B, In[1]);
    SmallVector<Value *> Operands(In);
    Operands[0] = withoutFlag(B, In[0], Element);
    Operands[1] = withoutFlag(B, In[1], Element);
    Value *Either = B.CreateSelect(HasLeft, Operands[0], Operands[1]);
    Value *Folded = callIf(B, B.CreateAnd(HasLeft, HasRight), F.Function, Operands, Either);
    return withFlag(B, Folded, B.CreateOr(HasLeft, HasRight));
  };
  return {Pool.build("fold_selected", Pair, Parameters, Build), F.Captures};
}

Array Selections::unpaired(const Array &Pairs, Type *Element) {
  auto Build = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    return withoutFlag(B, In[0], Element);
  };
  return Arrays.map({Pool.build("unpair", Element, Arrays.typeOf(Pairs.Base), Build)}, Pairs);
}

Array Selections::reduce(const Closure &F, const Array &X, unsigned Axes, bool Commutative) {
  if (!X.Mask)
    return Arrays.reduce(F, X, Axes, Commutative);
  Array Pairs = paired(X);
  return unpaired(Arrays.reduce(overPairs(F), Pairs, Axes, Commutative), Arrays.typeOf(X.Base));
}

Array Selections::scan(const Closure &F, const Array &X, int Axis, bool Exclusive) {
  if (!X.Mask)
    return Arrays.scan(F, X, Axis, Exclusive);
  Array Pairs = paired(X);
  return withMask(
      unpaired(Arrays.scan(overPairs(F), Pairs, Axis, Exclusive), Arrays.typeOf(X.Base)), X.Mask);
}

void Selections::scatter(const Array &Place, ArrayRef<Array> Xs, merge How) {
  std::optional<ValueId> Mask = maskOf(Xs);
  Arrays.scatter(Place, Xs[0], Mask ? Arrays.both(Xs[1], Arrays.whole(*Mask)) : Xs[1],
                 Xs.drop_front(2), How);
}

void Selections::assign(const Array &Place, const Array &Mask, const Array &X) {
  const Array Spread = X.Mask && Place.rank() > 1 ? Arrays.reshape(X, Place.Extents) : X;
  Arrays.store(Place, Arrays.choose(Mask, Spread, Place));
}

void Selections::compact(const Array &Place, const Array &Selection) {
  if (Arrays.isWhole(Place))
    return Arrays.compact(Place, Selection.Base, *Selection.Mask);
  Array Positions = position(Selection, 0);
  Type *Flag = Arrays.typeOf(*Selection.Mask);
  auto Build = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    return B.CreateZExt(B.CreateICmpULT(In[0], In[1]), Flag);
  };
  Closure Fits{Pool.build("fits", Flag, {IndexType, IndexType}, Build),
               {Arrays.sizeValue(Place.Extents[0])}};
  Arrays.scatter(Place, Selection, map(Fits, Positions), Positions, merge::replace);
}

void Selections::addResult(const Array &X, bool IsArray) {
  if (!X.Mask)
    return Arrays.addResult(X, IsArray);
  Returned.emplace_back(K.Results.size(), count(X));
  Arrays.compact(Arrays.result(X, true), X.Base, *X.Mask);
}

void Selections::addLengths() {
  auto *Length = StructType::get(IndexType, IndexType);
  auto Build = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    return B.CreateInsertValue(B.CreateInsertValue(PoisonValue::get(Length), In[0], 0), In[1], 1);
  };
  for (auto [Index, Count] : Returned) {
    Function *Make = Pool.build("length", Length, {IndexType, IndexType}, Build);
    ValueId Both = Arrays.call(Make, {Arrays.sizeValue(K.Sizes.constant(Index)), Count});
    Arrays.addResult(Arrays.whole(Both), false);
  }
}

} // namespace axlec
