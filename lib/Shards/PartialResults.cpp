// Work across the split becomes work on each piece, whose result goes to its own row of a buffer.
// The runtime gives every rank all those rows, and each folds them in order.
#include "Distribute.h"

#include "Transforms/Rewriter.h"
#include "axle/index.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace axlec {
namespace {

using format::PieceFact;
constexpr SizeId Zero = SizeTable::Zero, One = SizeTable::One;

Constant *neutralOf(merge How, Type *Element) {
  if (auto *Struct = dyn_cast<StructType>(Element))
    return ConstantStruct::get(Struct, to_vector(map_range(Struct->elements(), [&](Type *Field) {
                                 return neutralOf(How, Field);
                               })));
  if (Element->isFloatingPointTy())
    return How == merge::add ? ConstantFP::getNegativeZero(Element)
                             : ConstantFP::getInfinity(Element, How == merge::largest);
  const unsigned Bits = Element->getIntegerBitWidth();
  return ConstantInt::get(Element, How == merge::least            ? APInt::getSignedMaxValue(Bits)
                                   : How == merge::largest        ? APInt::getSignedMinValue(Bits)
                                   : How == merge::least_unsigned ? APInt::getMaxValue(Bits)
                                                                  : APInt::getZero(Bits));
}

Function *mergeFunction(llvm::Module &Scalars, merge How, Type *Element) {
  auto Body = [&](IRBuilderBase &B, Function &F) {
    return mergeElements(B, How, F.getArg(0), F.getArg(1));
  };
  return helperFunction(Scalars, formatv("axle.merge{0}", int(How)).str(), Element,
                        {Element, Element}, Body);
}

/// `(element, carry, piece, position, first position, captures...)`. At the start of each piece but
/// the first it is the carry, or with `Folds` that and the element together.
Function *carryFunction(const Op &Scan, Type *Int, bool Folds) {
  SmallVector<Type *> Parameters(Scan.Function->getFunctionType()->params());
  Parameters.insert(Parameters.begin() + 2, 3, Int);
  auto Body = [&](IRBuilderBase &B, Function &F) {
    Value *Own = F.getArg(0), *Carry = F.getArg(1);
    Value *IsStart = B.CreateICmpEQ(F.getArg(3), F.getArg(4));
    Value *Carries = B.CreateAnd(B.CreateIsNotNull(F.getArg(2)), IsStart);
    SmallVector<Value *> Operands{Carry, Own};
    append_range(Operands, make_pointer_range(drop_begin(F.args(), 5)));
    return Folds ? callIf(B, Carries, Scan.Function, Operands, Own)
                 : B.CreateSelect(Carries, Carry, Own);
  };
  return helperFunction(*Scan.Function->getParent(),
                        Folds ? "axle.carry." + Scan.Function->getName().str() : "axle.carried",
                        Scan.Type, Parameters, Body);
}

class Exchanger {
public:
  Exchanger(Kernel &K, llvm::Module &Scalars, std::vector<Division> OfRoots)
      : K(K), Scalars(Scalars), Int(Type::getInt64Ty(Scalars.getContext())),
        OfRoots(std::move(OfRoots)), New(K) {
    for (const Op &O : New.Old)
      if (O.Kind == OpKind::Compact && New.Old[O.Operands[0]].Kind == OpKind::Result)
        Filtered.push_back(New.Old[O.Operands[0]].Index);
    sort(Filtered);
  }

  std::optional<Misfit> run() {
    New.rewriteEach([&](ValueId Id, Op O) {
      const Division &Own = OfRoots[Id];
      if (O.Kind == OpKind::Store)
        useOwnLength(O);
      if (!Own.Axis)
        return New.emit(O);
      if (O.is(op::Fold) && O.folds(*Own.Axis))
        return O.Kind == OpKind::Scan ? scan(O, Own) : reduce(O, *Own.Axis);
      return O.Kind == OpKind::Scatter   ? scatter(O, *Own.Axis)
             : O.Kind == OpKind::Compact ? filter(O, Own)
                                         : New.emit(O);
    });
    return Found;
  }

private:
  ValueId refuse(const Op &O, StringRef Reason) {
    Found = Found.value_or(Misfit{O.Where, Reason.str()});
    return New.emit(O);
  }

  unsigned addCut(CutRule Asked) {
    K.Cuts.push_back(std::move(Asked));
    return K.Cuts.size();
  }

  SizeId fact(unsigned Cut, PieceFact What) {
    return K.Sizes.leaf(SizeOp::OfPiece, Cut, unsigned(What));
  }

  ValueId size(SizeId Id) {
    return New.emit({.Kind = OpKind::Size, .Type = Int, .Formula = {Id, {}}});
  }

  ValueId map(Function *F, ArrayRef<ValueId> Operands, const Location &Where) {
    return New.emit({.Kind = OpKind::Map,
                     .Type = F->getReturnType(),
                     .Extents = K[Operands[0]].Extents,
                     .Operands = SmallVector<ValueId, 3>(Operands),
                     .Function = F,
                     .Where = Where});
  }

  static Shape withRows(SizeId Rows, Shape Rest) {
    Rest.insert(Rest.begin(), Rows);
    return Rest;
  }

  IndexMap ownRow(unsigned Cut, size_t Rank) {
    return pickMap(Rank + 1, 0, fact(Cut, PieceFact::Number));
  }

  /// A new buffer with a row for each piece, and a value in this one's. It has one row at least,
  /// since a rank without a piece takes the first.
  ValueId inOwnRow(ValueId Value, unsigned Cut, const Location &Where) {
    const SizeId Rows = K.Sizes.apply(SizeOp::SMax, fact(Cut, PieceFact::Total), One);
    Op Next{.Kind = OpKind::Scratch,
            .Type = K[Value].Type,
            .Extents = withRows(Rows, K[Value].Extents)};
    Next.Operands = {New.emit(Next), Value};
    Next.Kind = OpKind::Store;
    Next.Map = ownRow(Cut, K[Value].rank());
    Next.Cut = K[Value].Cut;
    Next.Where = Where;
    return New.emit(Next);
  }

  /// What a reduction gives for each piece that has something to fold.
  ValueId totalsOf(Op Local, unsigned Cut) {
    Local.Cut = Cut;
    const Shape &Domain = K[Local.Operands[0]].Extents;
    const SizeId HasAny =
        Local.Axis == AllAxes ? K.Sizes.apply(SizeOp::SMin, K.Sizes.product(Domain), One) : One;
    const Shape Extents = withRows(K.Sizes.mul(fact(Cut, PieceFact::Total), HasAny), Local.Extents);
    return New.view(inOwnRow(New.emit(Local), Cut, Local.Where), identityMap(Extents.size()),
                    Extents, Local.Where);
  }

  ValueId foldRows(Op Fold, ValueId Rows) {
    Fold.Operands[0] = Rows;
    Fold.setFolded(1, K[Rows].rank());
    Fold.Commutative = false;
    Fold.Factors = factors::none;
    return New.emit(Fold);
  }

  ValueId reduce(const Op &O, size_t Axis) { return foldRows(O, totalsOf(O, addCut({Axis}))); }

  /// One pass finds the totals of the pieces, and another scans each from those before it.
  ValueId scan(Op O, const Division &Own) {
    const unsigned Cut =
        addCut({*Own.Axis, true, Own.Preferred.value_or(ownerOfRows(O.Extents[O.Axis]))});
    Op Total = O;
    Total.Kind = OpKind::Reduce;
    Total.Exclusive = false;
    Total.Extents = without(O.Extents, O.Axis);
    Total.setFolded(1u << O.Axis, O.rank());

    Op Running = O;
    Running.Operands[0] = totalsOf(Total, Cut);
    Running.Extents = K[Running.Operands[0]].Extents;
    Running.Axis = 0;
    Running.Exclusive = false;

    const SizeId Number = fact(Cut, PieceFact::Number);
    IndexMap Before = without(identityMap(O.rank()), O.Axis);
    Before.insert(Before.begin(),
                  {K.Sizes.apply(SizeOp::SMax, K.Sizes.apply(SizeOp::Sub, Number, One), Zero),
                   Shape(O.rank(), Zero)});
    SmallVector<ValueId> Operands{
        O.Operands[0], New.view(New.emit(Running), Before, O.Extents, O.Where), size(Number),
        New.emit({.Kind = OpKind::Iota,
                  .Type = Int,
                  .Extents = O.Extents,
                  .Formula = identityMap(O.rank())[O.Axis]}),
        size(fact(Cut, PieceFact::First))};
    append_range(Operands, drop_begin(O.Operands));
    O.Cut = Cut;
    O.Operands[0] = map(carryFunction(O, Int, /*Folds=*/true), Operands, O.Where);
    Operands[0] = New.emit(O);
    if (!O.Exclusive)
      return Operands[0];
    // A root, since it means something only in a stage that has these pieces.
    return New.emit({.Kind = OpKind::Materialize,
                     .Type = O.Type,
                     .Extents = O.Extents,
                     .Operands = {map(carryFunction(O, Int, /*Folds=*/false), Operands, O.Where)},
                     .Cut = Cut,
                     .Where = O.Where});
  }

  ValueId scatter(const Op &O, size_t Axis) {
    if (O.Merges == merge::replace)
      return refuse(O, "this sends the elements of a sharded array to places in one that every "
                       "rank has whole");
    if (O.Target.size() == axle::detail::max_rank)
      return refuse(O, "this merges a sharded array into one with too many axes");
    const ValueId Neutral =
        New.emit({.Kind = OpKind::Constant, .Type = O.Type, .Value = neutralOf(O.Merges, O.Type)});
    Op Local = O;
    Local.Cut = addCut({Axis, true});
    Local.Operands[0] = inOwnRow(New.broadcast(Neutral, O.Target), Local.Cut, O.Where);
    Local.Extents = K[Local.Operands[0]].Extents;
    Local.Map = ownRow(Local.Cut, O.Target.size());

    Function *Merge = mergeFunction(Scalars, O.Merges, O.Type);
    const ValueId Sent = foldRows({.Kind = OpKind::Reduce,
                                   .Type = O.Type,
                                   .Extents = O.Target,
                                   .Operands = {0},
                                   .Function = Merge,
                                   .Where = O.Where},
                                  New.emit(Local));
    const ValueId Held = New.view(O.Operands[0], O.Map, O.Target, O.Where);
    return New.emit({.Kind = OpKind::Store,
                     .Type = O.Type,
                     .Extents = O.Extents,
                     .Operands = {O.Operands[0], map(Merge, {Held, Sent}, O.Where)},
                     .Map = O.Map,
                     .Where = O.Where});
  }

  /// Each rank keeps what it selects, which makes the result's shards uneven.
  ValueId filter(Op O, const Division &Own) {
    Op Result = K[O.Operands[0]];
    if (Result.Kind != OpKind::Result || Own.Axis != 0u)
      return refuse(O, "this packs what all ranks select of a sharded array, and does not just "
                       "return it");
    Shape Domain = K[O.Operands[1]].Extents;
    O.Cut = addCut({0, true, ownerOfRows(Domain[0])});

    const ValueId Mask = New.broadcast(O.Operands[2], Domain);
    auto OneIf = [&](IRBuilderBase &B, Function &F) {
      return B.CreateZExt(B.CreateIsNotNull(F.getArg(0)), Int);
    };
    const ValueId Ones =
        map(helperFunction(Scalars, "axle.one_if", Int, K[Mask].Type, OneIf), Mask, O.Where);
    const ValueId Counts = totalsOf({.Kind = OpKind::Reduce,
                                     .Type = Int,
                                     .Operands = {Ones},
                                     .Function = mergeFunction(Scalars, merge::add, Int),
                                     .Commutative = true,
                                     .Where = O.Where},
                                    O.Cut);
    OwnLengths[Result.Index] = New.view(Counts, ownRow(O.Cut, 0), {}, O.Where);

    Domain[0] = fact(O.Cut, PieceFact::Count);
    Op &Kept = K.Ops[O.Operands[0]];
    Kept.Extents = O.Extents = {K.Sizes.product(Domain)};
    Kept.IsSplit = true;
    Kept.Cut = O.Cut;
    return New.emit(O);
  }

  /// The last results are the lengths of those that are filtered.
  void useOwnLength(Op &Store) {
    const Op &Target = K[Store.Operands[0]];
    const size_t FirstLength = K.Results.size() - Filtered.size();
    if (Target.Kind != OpKind::Result || Target.Index < FirstLength)
      return;
    const unsigned Index = Filtered[Target.Index - FirstLength];
    if (!OwnLengths.contains(Index))
      return;
    auto Pair = [&](IRBuilderBase &B, Function &F) {
      Value *First = B.CreateInsertValue(PoisonValue::get(Store.Type), F.getArg(0), 0);
      return B.CreateInsertValue(First, F.getArg(1), 1);
    };
    Store.Operands[1] = map(helperFunction(Scalars, "axle.length", Store.Type, {Int, Int}, Pair),
                            {size(K.Sizes.constant(Index)), OwnLengths.at(Index)}, Store.Where);
  }

  Kernel &K;
  llvm::Module &Scalars;
  Type *const Int;
  const std::vector<Division> OfRoots;
  Rewriter New;
  SmallVector<unsigned> Filtered;
  DenseMap<unsigned, ValueId> OwnLengths; // by result
  std::optional<Misfit> Found;
};

} // namespace

std::optional<Misfit> exchangePartialResults(Kernel &K, llvm::Module &Scalars) {
  Divisions Of(K);
  std::vector<Division> OfRoots;
  for (auto [Id, O] : enumerate(K.Ops)) {
    Of.axisOf(Id); // in order, so that a long chain is no deep recursion
    OfRoots.push_back(O.is(op::Root) ? Of.ofRoot(Id) : Division{});
  }
  return Of.FirstMisfit ? Of.FirstMisfit : Exchanger(K, Scalars, std::move(OfRoots)).run();
}

} // namespace axlec
