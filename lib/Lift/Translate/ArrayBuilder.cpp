#include "ArrayBuilder.h"

#include "IR/Limits.h"
#include "IR/Polynomial.h"

using namespace llvm;

namespace axlec {
namespace {

using format::Fault;

constexpr SizeId Zero = SizeTable::Zero, One = SizeTable::One;

Affine fixedIndex(SizeId Index, size_t Rank) { return {Index, Shape(Rank, Zero)}; }

unsigned withBit(unsigned Bits, unsigned Position) {
  return (Bits & ((1U << Position) - 1)) | (1U << Position) | (Bits >> Position << (Position + 1));
}

/// Continues in a new block.
void faultUnless(IRBuilderBase &B, Value *Holds, Kernel &K, format::FaultSite Site, Value *First,
                 Value *Second) {
  Function *Self = B.GetInsertBlock()->getParent();
  auto *Broken = BasicBlock::Create(B.getContext(), "", Self);
  auto *Done = BasicBlock::Create(B.getContext(), "", Self);
  B.CreateCondBr(Holds, Done, Broken);
  B.SetInsertPoint(Broken);
  emitFault(B, K, std::move(Site), First, Second);
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
}

} // namespace

ValueId ArrayBuilder::append(Op New) {
  New.Where = Where;
  return K.append(std::move(New));
}

void ArrayBuilder::startBlock(function_ref<unsigned(ValueId)> NumberOf) {
  Required.clear();
  Agreeing.clear();
  for (auto &[First, Latest] : Versions)
    Latest = append({.Kind = OpKind::Parameter,
                     .Type = K[First].Type,
                     .Extents = K[First].Extents,
                     .Index = NumberOf(First)});
}

ValueId ArrayBuilder::sizeValue(SizeId Size) {
  if (std::optional<int64_t> Number = Sizes.asConstant(Size))
    return append({.Type = IndexType, .Value = ConstantInt::getSigned(IndexType, *Number)});
  return append({.Kind = OpKind::Size, .Type = IndexType, .Formula = {Size, {}}});
}

ValueId ArrayBuilder::call(Function *Function, ArrayRef<ValueId> Operands) {
  return append({.Kind = OpKind::Map,
                 .Type = Function->getReturnType(),
                 .Operands = SmallVector<ValueId, 3>(Operands),
                 .Function = Function});
}

Array ArrayBuilder::whole(ValueId Id, unsigned Stretching) const {
  return {Id, false, identityMap(K[Id].rank()), K[Id].Extents, Stretching};
}

bool ArrayBuilder::isWhole(const Array &X) const {
  return X.Extents == K[X.Base].Extents && X.Map == identityMap(X.rank()) && X.Picked.empty();
}

Array ArrayBuilder::snapshot(Array X) const {
  if (std::exchange(X.IsPlace, false))
    X.Base = Versions.lookup(X.Base);
  return X;
}

Array ArrayBuilder::unpicked(Array X, SmallVectorImpl<Array> &Indices) {
  for (const PickedAxis &Each : std::exchange(X.Picked, {})) {
    for (auto [Index, Step] : zip_equal(X.Map, Each.Steps))
      Index.Steps.push_back(Step);
    X.Extents.push_back(Each.Extent);
    Indices.push_back(whole(Each.Index));
  }
  return X;
}

SmallVector<Array> ArrayBuilder::positions(const Array &X) {
  return SmallVector<Array>(map_range(
      seq<int>(X.rank()), [&](int Axis) { return position({.Extents = X.Extents}, Axis); }));
}

ValueId ArrayBuilder::value(const Array &X) {
  if (!X.Picked.empty()) {
    SmallVector<Array> Indices = positions(X);
    const Array Source = unpicked(X, Indices);
    return gather(Source, Indices).Base;
  }
  ValueId Source = X.IsPlace ? Versions.lookup(X.Base) : X.Base;
  if (isWhole(X))
    return Source;
  return append({.Kind = OpKind::View,
                 .Type = K[Source].Type,
                 .Extents = X.Extents,
                 .Operands = {Source},
                 .Map = X.Map});
}

// Checks.

void ArrayBuilder::require(SizeId Holds, Fault What, Shape First, Shape Second) {
  if (Sizes.asConstant(Holds).value_or(0) == 0 && Required.insert(Holds).second)
    K.Checks.push_back({What, Holds, std::move(First), std::move(Second), Where.line()});
}

void ArrayBuilder::requireOnDevice(ValueId Holds, Fault What, ValueId First, ValueId Second) {
  LLVMContext &Context = IndexType->getContext();
  auto Build = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    faultUnless(B, B.CreateIsNotNull(In[0]), K, {What, Where.line()}, In[1], In[2]);
    return B.getInt8(0);
  };
  Function *Check =
      Pool.build("require", Type::getInt8Ty(Context), {typeOf(Holds), IndexType, IndexType}, Build);
  append({.Kind = OpKind::Guard,
          .Type = Type::getVoidTy(Context),
          .Operands = {call(Check, {Holds, First, Second})}});
}

void ArrayBuilder::requireAgreement(const Array &A, const Array &B, size_t FromEnd) {
  SizeId Left = A.Extents[A.rank() - FromEnd], Right = B.Extents[B.rank() - FromEnd];
  if (Left == Right)
    return;
  // A check that another kind already implies is still needed to unify the extents.
  SizeId Equal = Sizes.apply(SizeOp::Equal, Left, Right);
  if (Agreeing.insert(std::minmax(Left, Right)).second)
    K.Checks.push_back({Fault::shape_mismatch, Equal, A.Extents, B.Extents, Where.line()});
}

void ArrayBuilder::requireValid(const Shape &Extents) {
  for (SizeId Extent : Extents)
    require(Sizes.apply(SizeOp::Equal, Sizes.apply(SizeOp::SLess, Extent, Zero), Zero),
            Fault::negative_extent, {Extent});
  bool IsSmall = Extents.empty();
  if (Extents.size() == 1) {
    std::optional<int64_t> Number = Sizes.asConstant(Extents[0]);
    IsSmall = Number ? *Number < limits::Elements : Sizes[Extents[0]].Op == SizeOp::Extent;
  }
  if (!IsSmall)
    K.Checks.push_back({Fault::too_many_elements, Zero, Extents, {}, Where.line()});
}

SizeId ArrayBuilder::checkedIndex(SizeId Index, SizeId Extent) {
  SizeId IsNegative = Sizes.apply(SizeOp::SLess, Index, Zero);
  SizeId Wrapped = Sizes.apply(SizeOp::Select, IsNegative, Sizes.add(Index, Extent), Index);
  require(Sizes.apply(SizeOp::ULess, Wrapped, Extent), Fault::view_index, {Index}, {Extent});
  return Wrapped;
}

ValueId ArrayBuilder::checkedOnDevice(ValueId Index, SizeId Extent) {
  // An index out of range falls back to element 0, which has to exist.
  require(Sizes.apply(SizeOp::ULess, Zero, Extent), Fault::view_index, {Zero}, {Extent});
  auto Build = [&](IRBuilderBase &B, ArrayRef<Value *> In) {
    Value *Given = In[0], *Count = In[1];
    Value *Wrapped = B.CreateSelect(B.CreateIsNeg(Given), B.CreateAdd(Given, Count), Given);
    Value *IsInside = B.CreateICmpULT(Wrapped, Count);
    faultUnless(B, IsInside, K, {Fault::view_index, Where.line()}, Given, Count);
    return B.CreateSelect(IsInside, Wrapped, B.getInt64(0));
  };
  return call(Pool.build("checked_index", IndexType, {IndexType, IndexType}, Build),
              {Index, sizeValue(Extent)});
}

// Memory.

Array ArrayBuilder::parameter(unsigned Index, format::Access Use, unsigned Rank, Type *Element) {
  Op New{.Kind = OpKind::Parameter, .Type = Element, .Index = Index};
  for (unsigned Axis = 0; Axis < Rank; ++Axis)
    New.Extents.push_back(Sizes.leaf(SizeOp::Extent, Index, Axis));
  Array X = whole(append(std::move(New)));
  X.IsPlace = Use != format::Access::in;
  if (X.IsPlace)
    Versions[X.Base] = X.Base;
  return X;
}

void ArrayBuilder::store(const Array &Place, const Array &X) {
  for (size_t FromEnd = 1; FromEnd <= X.rank(); ++FromEnd)
    if (!X.stretches(X.rank() - FromEnd))
      requireAgreement(Place, X, FromEnd);
  if (!Place.Picked.empty())
    return assign(Place, X, positions(Place));
  write(
      Place,
      {.Kind = OpKind::Store, .Operands = {value(broadcast(X, Place.Extents))}, .Map = Place.Map});
}

void ArrayBuilder::write(const Array &Place, Op New) {
  ValueId &Version = Versions[Place.Base];
  New.Type = K[Version].Type;
  New.Extents = K[Version].Extents;
  New.Operands.insert(New.Operands.begin(), Version);
  Version = append(std::move(New));
}

void ArrayBuilder::assign(const Array &Place, const Array &X, ArrayRef<Array> Indices) {
  Constant *Always = ConstantInt::get(Type::getInt8Ty(Scalars.getContext()), 1);
  scatter(Place, X, whole(append({.Type = Always->getType(), .Value = Always})), Indices,
          merge::replace);
}

void ArrayBuilder::scatter(const Array &Place, const Array &X, const Array &Mask,
                           ArrayRef<Array> Indices, merge How) {
  if (!Place.Picked.empty()) {
    SmallVector<Array> All(Indices);
    const Array Target = unpicked(Place, All);
    return scatter(Target, X, Mask, All, How);
  }
  SmallVector<Array> Given{Mask, X};
  append_range(Given, Indices);
  const Shape Extents = commonShape(Given).Extents;
  Op New{.Kind = OpKind::Scatter,
         .Operands = {value(broadcast(X, Extents))},
         .Map = Place.Map,
         .Target = Place.Extents,
         .Merges = How};
  for (const Array &Each : concat<const Array>(ArrayRef(Mask), Indices))
    New.Operands.push_back(value(Each.rank() == 0 ? Each : broadcast(Each, Extents)));
  write(Place, std::move(New));
}

void ArrayBuilder::compact(const Array &Place, ValueId Elements, ValueId Mask) {
  write(Place, {.Kind = OpKind::Compact, .Operands = {Elements, Mask}});
}

Array ArrayBuilder::unwritten(const Array &X) {
  Array Place =
      whole(append({.Kind = OpKind::Scratch, .Type = K[X.Base].Type, .Extents = X.Extents}));
  Place.IsPlace = true;
  Versions[Place.Base] = Place.Base;
  return Place;
}

Array ArrayBuilder::scratch(const Array &X) {
  const Array Place = unwritten(X);
  store(Place, X);
  return Place;
}

Array ArrayBuilder::result(const Array &X, bool IsArray) {
  Array Place = whole(append({.Kind = OpKind::Result,
                              .Type = K[X.Base].Type,
                              .Extents = X.Extents,
                              .Index = static_cast<unsigned>(K.Results.size())}));
  K.Results.push_back(IsArray ? format::BufferKind::ArrayResult : format::BufferKind::ValueResult);
  Versions[Place.Base] = Place.Base;
  return Place;
}

std::optional<ValueId> ArrayBuilder::finishedScratch(const Array &X) const {
  const ValueId Last = snapshot(X).Base;
  ValueId First = Last;
  while (K[First].Kind == OpKind::Store || K[First].Kind == OpKind::Scatter)
    First = K[First].Operands[0];
  return isWhole(X) && K[First].Kind == OpKind::Scratch && Versions.lookup(First) == Last
             ? std::optional(First)
             : std::nullopt;
}

void ArrayBuilder::addResult(const Array &X, bool IsArray) {
  const std::optional<ValueId> Own = IsArray ? finishedScratch(X) : std::nullopt;
  if (!Own)
    return store(result(X, IsArray), X);
  K.Ops[*Own].Kind = OpKind::Result;
  K.Ops[*Own].Index = K.Results.size();
  K.Results.push_back(format::BufferKind::ArrayResult);
}

ValueId ArrayBuilder::table(const Array &X) {
  return append({.Kind = OpKind::Table,
                 .Type = tableType(IndexType->getContext(), X.rank()),
                 .Operands = {value(X)}});
}

// Views.

Array ArrayBuilder::view(const Array &X, const IndexMap &Inner, Shape Extents,
                         unsigned Stretching) {
  IndexMap Map = compose(Sizes, X.Map, Inner, Extents);
  return {X.Base, X.IsPlace, std::move(Map), std::move(Extents), Stretching, {}, X.Picked};
}

SizeId ArrayBuilder::extent(const Array &X, SizeId Axis) {
  Axis = checkedIndex(Axis, Sizes.constant(X.rank()));
  SizeId Chosen = Zero;
  for (auto [Index, Extent] : enumerate(X.Extents))
    Chosen = Sizes.apply(SizeOp::Select, Sizes.apply(SizeOp::Equal, Axis, Sizes.constant(Index)),
                         Extent, Chosen);
  return Chosen;
}

Array ArrayBuilder::slice(const Array &X, unsigned Axis, SizeId First, SizeId Step, SizeId Count) {
  if (X.stretches(Axis) && Count == One)
    return X;
  IndexMap Inner = identityMap(X.rank());
  Inner[Axis].Offset = First;
  Inner[Axis].Steps[Axis] = Step;
  Shape Extents = X.Extents;
  Extents[Axis] = Count;
  return view(X, Inner, std::move(Extents), X.Stretching & ~(1U << Axis));
}

Array ArrayBuilder::pick(const Array &X, unsigned Axis, SizeId Index) {
  return view(X, pickMap(X.rank(), Axis, checkedIndex(Index, X.Extents[Axis])),
              without(X.Extents, Axis), withoutBit(X.Stretching, Axis));
}

Array ArrayBuilder::pickOnDevice(const Array &X, unsigned Axis, ValueId Index) {
  Array Rest = view(X, pickMap(X.rank(), Axis, Zero), without(X.Extents, Axis),
                    withoutBit(X.Stretching, Axis));
  PickedAxis &Lost = Rest.Picked.emplace_back(
      PickedAxis{{}, X.Extents[Axis], checkedOnDevice(Index, X.Extents[Axis])});
  for (const Affine &Each : X.Map)
    Lost.Steps.push_back(Each.Steps[Axis]);
  return Rest;
}

Array ArrayBuilder::slide(const Array &X, unsigned Axes, SizeId Count, bool Drops) {
  IndexMap Inner = identityMap(X.rank());
  for (auto [Axis, Index] : enumerate(Inner))
    Index.Steps.push_back(Axes >> Axis & 1 ? One : Zero);
  Shape Extents = X.Extents;
  Extents.push_back(Count);
  unsigned Stretching = X.Stretching & ~Axes;
  for (unsigned Axis : reverse(seq<unsigned>(X.rank())))
    if (Drops && Axes >> Axis & 1) {
      for (Affine &Index : Inner)
        Index.Steps = without(Index.Steps, Axis);
      Extents = without(Extents, Axis);
      Stretching = withoutBit(Stretching, Axis);
    }
  return view(X, Inner, std::move(Extents), Stretching);
}

Array ArrayBuilder::insertAxis(const Array &X, unsigned Axis) {
  Shape Extents = X.Extents;
  Extents.insert(Extents.begin() + Axis, One);
  return view(X, without(identityMap(X.rank() + 1), Axis), std::move(Extents),
              withBit(X.Stretching, Axis));
}

Array ArrayBuilder::permute(const Array &X, ArrayRef<unsigned> Order) {
  IndexMap Identity = identityMap(X.rank()), Inner = Identity;
  Shape Extents;
  unsigned Stretching = 0;
  for (auto [Axis, From] : enumerate(Order)) {
    Inner[From] = Identity[Axis];
    Extents.push_back(X.Extents[From]);
    Stretching |= unsigned{X.stretches(From)} << Axis;
  }
  return view(X, Inner, std::move(Extents), Stretching);
}

/// Whether it cannot be negative, given that these extents are not.
static bool isCount(SizeTable &Sizes, SizeId Id, const Shape &Extents) {
  auto IsKnown = [&](SizeId Each) {
    return Sizes.isNonNegative(Each) || is_contained(Extents, Each);
  };
  const format::Size Step = Sizes[Id];
  return IsKnown(Id) || Polynomial(Sizes, Id).isNonNegative(IsKnown) ||
         (Step.Op == SizeOp::Mul && isCount(Sizes, Step.A, Extents) &&
          isCount(Sizes, Step.B, Extents));
}

void ArrayBuilder::complete(Shape &Extents, const Shape &Source) {
  const SizeId Open = Sizes.constant(-1);
  Shape AreOpen;
  SizeId OpenCount = Zero;
  for (SizeId Extent : Extents) {
    AreOpen.push_back(isCount(Sizes, Extent, Source) ? Zero
                                                     : Sizes.apply(SizeOp::Equal, Extent, Open));
    OpenCount = Sizes.add(OpenCount, AreOpen.back());
  }
  const SizeId Others = (Polynomial() - Polynomial(Sizes, Sizes.product(Extents))).toSize(Sizes);
  const SizeId Rest = Sizes.apply(SizeOp::SDiv, Sizes.product(Source), Others);
  for (auto [Extent, IsOpen] : zip_equal(Extents, AreOpen))
    Extent = Sizes.apply(
        SizeOp::Select,
        Sizes.apply(SizeOp::And, IsOpen, Sizes.apply(SizeOp::Equal, OpenCount, One)), Rest, Extent);
}

Array ArrayBuilder::reshape(const Array &X, Shape Extents) {
  const SizeId Size = Sizes.product(X.Extents);
  complete(Extents, X.Extents);
  const SizeId NewSize = Sizes.product(Extents);
  require(Sizes.apply(SizeOp::Equal, NewSize, Size), Fault::reshape_size, {Size}, {NewSize});
  requireValid(Extents);
  if (X.rank() <= 1 || Extents.empty())
    return view(snapshot(X), IndexMap(X.rank(), {Zero, Sizes.rowMajorStrides(Extents)}), Extents,
                0);
  return whole(append({.Kind = OpKind::Reshape,
                       .Type = K[X.Base].Type,
                       .Extents = Extents,
                       .Operands = {value(X)}}));
}

// Broadcasting.

Array ArrayBuilder::commonShape(ArrayRef<Array> Xs) {
  size_t Rank = 0;
  for (const Array &X : Xs)
    Rank = std::max(Rank, X.rank());
  Array Common{.Extents = Shape(Rank, One)};
  for (size_t FromEnd = Rank; FromEnd > 0; --FromEnd) {
    const Array *First = nullptr;
    for (const Array &X : Xs) {
      if (X.rank() < FromEnd || X.stretches(X.rank() - FromEnd))
        continue;
      if (First)
        requireAgreement(*First, X, FromEnd);
      else
        First = &X;
    }
    if (First)
      Common.Extents[Rank - FromEnd] = First->Extents[First->rank() - FromEnd];
    else
      Common.Stretching |= 1U << (Rank - FromEnd);
  }
  return Common;
}

Array ArrayBuilder::broadcast(const Array &X, const Shape &Extents) {
  size_t Missing = Extents.size() - X.rank();
  IndexMap Identity = identityMap(Extents.size()), Inner;
  Shape Stretched = Extents;
  for (size_t Axis = 0; Axis < X.rank(); ++Axis) {
    SizeId Own = X.Extents[Axis], &Wanted = Stretched[Missing + Axis];
    bool Repeats = X.stretches(Axis) && Wanted != One;
    Inner.push_back(Repeats ? fixedIndex(Zero, Extents.size()) : Identity[Missing + Axis]);
    // Extents that a check makes equal keep their ids. Where the check folds, it can only fail.
    if (!X.stretches(Axis) && !Sizes.asConstant(Sizes.apply(SizeOp::Equal, Own, Wanted)))
      Wanted = Own;
  }
  return view(X, Inner, std::move(Stretched), 0);
}

SmallVector<Array> ArrayBuilder::broadcastTogether(ArrayRef<Array> Xs) {
  const Shape Extents = commonShape(Xs).Extents;
  SmallVector<Array> All;
  for (const Array &X : Xs)
    All.push_back(broadcast(X, Extents));
  return All;
}

Array ArrayBuilder::elementwise(Op New, ArrayRef<Array> Xs, ArrayRef<ValueId> Trailing) {
  Array Common = commonShape(Xs);
  for (const Array &X : Xs)
    New.Operands.push_back(value(X.rank() == 0 ? X : broadcast(X, Common.Extents)));
  append_range(New.Operands, Trailing);
  New.Extents = Common.Extents;
  return whole(append(std::move(New)), Common.Stretching);
}

// Computation.

Array ArrayBuilder::iota(const Shape &Extents) {
  requireValid(Extents);
  return position({.Extents = Extents}, AllAxes);
}

Array ArrayBuilder::position(const Array &X, int Axis) {
  Affine Formula = Axis == AllAxes ? Affine{Zero, Sizes.rowMajorStrides(X.Extents)}
                                   : identityMap(X.rank())[Axis];
  return whole(
      append({.Kind = OpKind::Iota, .Type = IndexType, .Extents = X.Extents, .Formula = Formula}),
      X.Stretching);
}

Array ArrayBuilder::map(const Closure &F, ArrayRef<Array> Xs) {
  return elementwise(
      {.Kind = OpKind::Map, .Type = F.Function->getReturnType(), .Function = F.Function}, Xs,
      F.Captures);
}

Array ArrayBuilder::gather(const Array &X, ArrayRef<Array> Indices) {
  return elementwise({.Kind = OpKind::Gather, .Type = K[X.Base].Type, .Operands = {value(X)}},
                     Indices, {});
}

Array ArrayBuilder::read(Array X, ArrayRef<Subscript> Indices) {
  SmallVector<Array> OnDevice;
  for (const Subscript &Index : Indices) {
    unsigned Axis = OnDevice.size();
    if (Index.OnHost)
      X = pick(X, Axis, *Index.OnHost);
    else
      OnDevice.push_back(whole(checkedOnDevice(Index.OnDevice, X.Extents[Axis])));
  }
  return OnDevice.empty() ? snapshot(X) : gather(X, OnDevice);
}

Op ArrayBuilder::fold(OpKind Kind, const Closure &F, const Array &X, int Axis) {
  Op New{.Kind = Kind,
         .Type = K[X.Base].Type,
         .Operands = {value(X)},
         .Function = F.Function,
         .Axis = Axis};
  append_range(New.Operands, F.Captures);
  return New;
}

Array ArrayBuilder::reduce(const Closure &F, const Array &X, unsigned Axes, bool Commutative) {
  Op New = fold(OpKind::Reduce, F, X, AllAxes);
  New.Commutative = Commutative;
  if (unsigned(popcount(Axes)) < X.rank())
    New.setFolded(Axes, X.rank());
  unsigned Stretching = 0;
  for (size_t Axis : seq(X.rank()))
    if (!New.folds(Axis)) {
      Stretching |= unsigned{X.stretches(Axis)} << New.rank();
      New.Extents.push_back(X.Extents[Axis]);
    }
  return whole(append(std::move(New)), Stretching);
}

Array ArrayBuilder::scan(const Closure &F, const Array &X, int Axis, bool Exclusive) {
  Op New = fold(OpKind::Scan, F, X, Axis);
  New.Exclusive = Exclusive;
  New.Extents = X.Extents;
  return whole(append(std::move(New)), X.Stretching);
}

Array ArrayBuilder::sweep(const Closure &F, ArrayRef<Array> StartAndOperands, int Axis) {
  return elementwise({.Kind = OpKind::Sweep,
                      .Type = F.Function->getReturnType(),
                      .Function = F.Function,
                      .Axis = Axis},
                     StartAndOperands, F.Captures);
}

Array ArrayBuilder::sort(const Closure &F, ordering Orders, const Array &X, int Axis,
                         const Array &First, SizeId Count) {
  Op New = fold(OpKind::Sort, F, X, Axis);
  New.Operands.insert(New.Operands.begin() + 1, value(First));
  New.Orders = Orders;
  New.Type = Orders == ordering::positions ? IndexType : New.Type;
  New.Extents = X.Extents;
  if (Sizes.asConstant(Count) == axle::detail::whole_line)
    return whole(append(std::move(New)), X.Stretching);
  New.Extents[Axis] = Count;
  return whole(append(std::move(New)), X.Stretching & ~(1U << Axis));
}

} // namespace axlec
