// Checks what IR.h promises. Extents are compared only by rank: before `unifyExtents`, equal ones
// may have different ids.
#include "llvm/IR/Verifier.h"
#include "IR.h"
#include "Spelling.h"
#include "axle/index.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Constant.h"

using namespace llvm;

namespace axlec {
namespace {

/// Each method returns the rule that an operation breaks, or null.
class OpVerifier {
public:
  OpVerifier(const Kernel &K, const DataLayout &Layout) : K(K), Layout(Layout) {}

  const char *verify(ValueId Id) {
    const Op &O = K[Id];
    if (any_of(O.Operands, [&](ValueId Operand) { return Operand >= Id; }))
      return "uses a value before its definition";
    if (!O.Type || O.Type->isVoidTy() != (O.Kind == OpKind::Guard))
      return "must be void exactly if it is a guard";
    if (O.rank() > axle::detail::max_rank)
      return "has too many axes";
    if (O.is(op::Leaf) != O.Operands.empty() && O.Kind != OpKind::Map)
      return "has the wrong number of operands";
    if ((O.Function != nullptr) !=
        (is_contained({OpKind::Map, OpKind::Sweep, OpKind::Sort}, O.Kind) || O.is(op::Fold)))
      return "must have a function exactly if it maps, folds or sorts";
    if (O.Kind == OpKind::Sort)
      return sort(O);
    return O.is(op::Leaf) ? leaf(O) : O.Function ? call(O) : rearrangement(O);
  }

private:
  const Op &operand(const Op &O, size_t I) const { return K[O.Operands[I]]; }

  bool followsShape(const Op &O, ArrayRef<ValueId> Operands) const {
    return all_of(Operands,
                  [&](ValueId Id) { return K[Id].rank() == 0 || K[Id].rank() == O.rank(); });
  }

  static bool mapsRanks(const IndexMap &Map, size_t From, size_t To) {
    return Map.size() == To &&
           all_of(Map, [&](const Affine &Index) { return hasSteps(Index, From); });
  }

  static bool hasSteps(const Affine &Index, size_t Rank) {
    return Index.Steps.size() == Rank &&
           all_of(Index.Quotients, [&](const Quotient &Q) { return hasSteps(Q.Of, Rank); });
  }

  const char *leaf(const Op &O) {
    const format::Parameter *P = O.Index < K.Parameters.size() ? &K.Parameters[O.Index] : nullptr;
    if (!O.Type->isSized())
      return "has a type with no size";
    if (O.is(op::HostScalar) && O.rank() != 0)
      return "must have rank 0";
    switch (O.Kind) {
    case OpKind::Constant:
      return O.Value && O.Value->getType() == O.Type ? nullptr : "needs a constant of its type";
    case OpKind::Argument:
      return P && P->Use == format::Access::value &&
                     O.Offset + Layout.getTypeStoreSize(O.Type) <= P->Element.Bytes
                 ? nullptr
                 : "must lie within a value parameter";
    case OpKind::Parameter:
      if (!P || P->Use == format::Access::value || P->Rank != O.rank() ||
          P->Element.Bytes != Layout.getTypeAllocSize(O.Type))
        return "must match an array parameter";
      return Buffers.insert({0, O.Index}).second ? nullptr : "repeats a parameter";
    case OpKind::Result:
      return O.Index < K.Results.size() && Buffers.insert({1, O.Index}).second
                 ? nullptr
                 : "must name a result of its own";
    case OpKind::Scratch:
      return isStorable(O.Type) ? nullptr : "has a type that cannot be in memory";
    default:
      return O.Type->isIntegerTy(64) && hasSteps(O.Formula, O.rank())
                 ? nullptr
                 : "must be an i64 with one step for each axis";
    }
  }

  const char *call(const Op &O) const {
    SmallVector<Type *> Arguments;
    if (O.is(op::Fold))
      Arguments.push_back(O.Type);
    for (ValueId Id : O.Operands)
      Arguments.push_back(K[Id].Type);
    if (O.Function->isDeclaration() || O.Function->getReturnType() != O.Type ||
        O.Function->getFunctionType()->params() != ArrayRef(Arguments))
      return "does not match its function";
    if (O.Kind == OpKind::Sweep &&
        (size_t(O.Axis) >= O.rank() || operand(O, 0).rank() != O.rank() || Arguments[0] != O.Type))
      return "needs an axis, and a start of its own rank and type";
    if (!O.is(op::Fold))
      return followsShape(O, O.Operands) ? nullptr : "has an operand of another rank";

    const int Rank = operand(O, 0).rank();
    const bool IsScan = O.Kind != OpKind::Reduce; // or keeps the rank as one does
    if (operand(O, 0).Type != O.Type)
      return "must have its source's type";
    if (O.Axis >= Rank || O.Axis < (IsScan ? 0 : AllAxes) || O.Axes >> Rank != 0)
      return "folds an axis that its source lacks";
    if (int(O.rank()) !=
        Rank - (IsScan ? 0 : count_if(seq(Rank), [&](int Axis) { return O.folds(Axis); })))
      return "has the wrong rank";
    return any_of(drop_begin(O.Operands), [&](ValueId Id) { return K[Id].rank() != 0; })
               ? "captures an array"
               : nullptr;
  }

  const char *sort(const Op &O) const {
    const Op &Source = operand(O, 0);
    if (O.Operands.size() < 2 || !areIndices(O.Operands[1]) ||
        any_of(drop_begin(O.Operands), [&](ValueId Id) { return K[Id].rank() != 0; }))
      return "needs an i64 and captures of rank 0";
    SmallVector<Type *> Arguments(O.Orders == ordering::comparisons ? 2 : 1, Source.Type);
    for (ValueId Id : drop_begin(O.Operands, 2))
      Arguments.push_back(K[Id].Type);
    if (O.Function->isDeclaration() || !isStorable(O.Function->getReturnType()) ||
        O.Function->getFunctionType()->params() != ArrayRef(Arguments))
      return "does not match its function";
    if (Layout.getTypeAllocSize(Source.Type) > axle::detail::max_sorted_size)
      return "has elements that are too large";
    return size_t(O.Axis) < O.rank() && O.rank() == Source.rank() &&
                   (O.Orders == ordering::positions ? O.Type->isIntegerTy(64)
                                                    : O.Type == Source.Type)
               ? nullptr
               : "needs an axis, and its source's rank and type";
  }

  const char *store(const Op &O) {
    const Op &Old = operand(O, 0), &Value = operand(O, 1);
    if (!Old.is(op::Version) || !Overwritten.insert(O.Operands[0]).second)
      return "must follow the latest version of a buffer";
    if (Old.Kind == OpKind::Parameter && K.Parameters[Old.Index].Use == format::Access::in)
      return "writes an input";
    if (Value.Type != O.Type || Old.rank() != O.rank() ||
        (O.Kind == OpKind::Store && !mapsRanks(O.Map, Value.rank(), O.rank())) ||
        (O.Kind == OpKind::Scatter && !mapsRanks(O.Map, O.Target.size(), O.rank())))
      return "does not match its value or its buffer";
    return O.is(op::Indexed) ? selection(O) : nullptr;
  }

  const char *selection(const Op &O) const {
    const Op &Value = operand(O, 1);
    if (O.Kind == OpKind::Compact && (O.rank() != 1 || Value.rank() == 0))
      return "must write an array to a vector";
    const auto MaskAndIndices = ArrayRef(O.Operands).drop_front(2);
    return followsShape(Value, MaskAndIndices) && operand(O, 2).Type->isIntegerTy(8) &&
                   areIndices(MaskAndIndices.drop_front())
               ? nullptr
               : "needs an i8 mask and i64 indices of its value's rank";
  }

  bool areIndices(ArrayRef<ValueId> Operands) const {
    return all_of(Operands, [&](ValueId Id) { return K[Id].Type->isIntegerTy(64); });
  }

  const char *rearrangement(const Op &O) {
    const Op &Source = operand(O, 0);
    const size_t Count = O.Kind == OpKind::Store     ? 2
                         : O.Kind == OpKind::Compact ? 3
                         : O.Kind == OpKind::Scatter ? O.Target.size() + 3
                         : O.Kind == OpKind::Stack   ? O.Operands.size()
                         : O.Kind == OpKind::Gather  ? Source.rank() + 1 + O.Masked
                                                     : 1;
    if (O.Operands.size() != Count)
      return "has the wrong number of operands";
    if (O.Kind == OpKind::Guard)
      return O.rank() == 0 && Source.rank() == 0 ? nullptr : "must have rank 0";
    if (O.Kind == OpKind::Table)
      return O.rank() == 0 && O.Type == tableType(O.Type->getContext(), Source.rank())
                 ? nullptr
                 : "must have its source's table type";
    if (Source.Type != O.Type)
      return "must have its source's type";

    const auto Indices = ArrayRef(O.Operands).drop_front();
    switch (O.Kind) {
    case OpKind::View:
      return mapsRanks(O.Map, O.rank(), Source.rank()) ? nullptr : "has a map of the wrong ranks";
    case OpKind::Reshape:
      return nullptr;
    case OpKind::Stack:
      return size_t(O.Axis) < O.rank() &&
                     K.Sizes.asConstant(O.Extents[O.Axis]) == int64_t(O.Operands.size()) &&
                     all_of(
                         O.Operands, [&](ValueId Id) { return K[Id].rank() + 1 == O.rank(); })
                 ? nullptr
                 : "needs one part for each place along its axis";
    case OpKind::Gather:
      if (O.Masked && !K[Indices.back()].Type->isIntegerTy(8))
        return "needs an i8 mask";
      return followsShape(O, Indices) && areIndices(Indices.drop_back(O.Masked))
                 ? nullptr
                 : "needs i64 indices of its own rank";
    case OpKind::Store:
    case OpKind::Scatter:
    case OpKind::Compact:
      return store(O);
    default:
      return Source.rank() == O.rank() ? nullptr : "has the wrong rank";
    }
  }

  const Kernel &K;
  const DataLayout &Layout;
  DenseSet<ValueId> Overwritten;
  DenseSet<std::pair<unsigned, unsigned>> Buffers;
};

} // namespace

Error verify(const Module &Program) {
  std::string Problem;
  raw_string_ostream Out(Problem);
  if (verifyModule(*Program.Scalars, &Out))
    return createStringError("invalid scalar code: " + Problem);

  const SmallVector<const Kernel *> All = Program.allKernels();
  for (const Kernel &K : make_pointee_range(All)) {
    for (SizeId Id = 0; Id < K.Sizes.size(); ++Id) {
      const format::Size &Leaf = K.Sizes[Id];
      if (Leaf.Op == SizeOp::Constant || !Leaf.isLeaf())
        continue;
      if (!is_contained({SizeOp::Argument, SizeOp::Extent, SizeOp::Stride}, Leaf.Op) ||
          size_t(Leaf.A) >= K.Parameters.size() ||
          (Leaf.Op == SizeOp::Argument
               ? Leaf.C > 8 || Leaf.B + Leaf.C > K.Parameters[Leaf.A].Element.Bytes
               : Leaf.B >= K.Parameters[Leaf.A].Rank))
        return createStringError("in @" + K.Symbol + ": a size reads outside the parameters");
    }
    OpVerifier Verifier(K, Program.Scalars->getDataLayout());
    for (ValueId Id = 0; Id < K.Ops.size(); ++Id)
      if (const char *Broken = Verifier.verify(Id))
        return createStringError("in @" + K.Symbol + ": " + OpNames[size_t(K[Id].Kind)] + " %" +
                                 Twine(Id) + " " + Broken);
  }
  return Error::success();
}

} // namespace axlec
