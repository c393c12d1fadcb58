#include "IR/IndexFunctions.h"
#include "IR/Limits.h"
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace axlec {
namespace {

class Simplifier {
public:
  explicit Simplifier(Kernel &K) : K(K), New(K) {}

  void run() {
    const std::vector<bool> Dead = findDeadStores();
    New.rewriteEach([&](ValueId Id, Op O) { return Dead[Id] ? O.Operands[0] : simplify(O); });
    findOverwrittenParameters();
  }

private:
  /// Later passes split and renumber the stores, and it would no longer show.
  void findOverwrittenParameters() {
    const std::vector<unsigned> Uses = countUses(K.Ops);
    for (const Op &O : K.Ops)
      if (O.Kind == OpKind::Store && K[O.Operands[0]].Kind == OpKind::Parameter)
        K.Parameters[K[O.Operands[0]].Index].IsOverwritten |=
            Uses[O.Operands[0]] == 1 && coversBuffer(O, K[O.Operands[1]]);
  }

  /// A store is dead if nothing reads its version, and the next one that stays covers the buffer.
  std::vector<bool> findDeadStores() const {
    const std::vector<unsigned> Uses = countUses(New.Old);
    std::vector<bool> Dead(New.Old.size());
    for (ValueId Id = New.Old.size(); Id-- > 0;) {
      const Op &O = New.Old[Id];
      if (O.Kind != OpKind::Store || !(Dead[Id] || coversBuffer(O, New.Old[O.Operands[1]])))
        continue;
      const ValueId Earlier = O.Operands[0];
      Dead[Earlier] = New.Old[Earlier].Kind == OpKind::Store && Uses[Earlier] == 1;
    }
    return Dead;
  }

  ValueId simplify(Op &O) {
    switch (O.Kind) {
    case OpKind::Size:
      if (auto Known = K.Sizes.asConstant(O.Formula.Offset))
        return constant(ConstantInt::getSigned(O.Type, *Known));
      break;
    case OpKind::View:
      return New.view(O.Operands[0], O.Map, O.Extents, O.Where);
    case OpKind::Map:
      return map(O);
    case OpKind::Gather:
      if (const std::optional<ValueId> Stacked = shortRoll(O))
        return *Stacked;
      break;
    case OpKind::Reduce:
      if (K[O.Operands[0]].rank() == 0)
        return O.Operands[0];
      [[fallthrough]];
    case OpKind::Scan:
      bindConstants(O, 1);
      break;
    case OpKind::Store:
      if (O.Operands[1] == O.Operands[0] && O.Map == identityMap(O.rank()))
        return O.Operands[0];
      break;
    default:
      break;
    }
    return New.emit(O);
  }

  /// A roll by a constant along a short axis only stacks the same places in another order, which
  /// lets that axis be unrolled.
  std::optional<ValueId> shortRoll(const Op &Gather) {
    const IndexMap Identity = identityMap(Gather.rank());
    auto IsPosition = [&](ValueId Id, size_t Axis) {
      return K[Id].Kind == OpKind::Iota && K[Id].Formula == Identity[Axis];
    };
    if (K[Gather.Operands[0]].Extents != Gather.Extents ||
        Gather.Operands.size() != Gather.rank() + 1)
      return std::nullopt;
    const auto Moved = filter_to_vector(seq(Gather.rank()), [&](size_t Axis) {
      return !IsPosition(Gather.Operands[Axis + 1], Axis);
    });
    if (Moved.size() != 1)
      return std::nullopt;
    const size_t Axis = Moved.front();
    const Op Index = K[Gather.Operands[Axis + 1]];
    const int64_t Length = K.Sizes.asConstant(Gather.Extents[Axis]).value_or(0);
    if (Length == 0 || Length > limits::ShortAxis || !isRollFunction(Index.Function) ||
        !IsPosition(Index.Operands[0], Axis) || !K[Index.Operands[1]].Value)
      return std::nullopt;
    const int64_t Ahead = cast<ConstantInt>(K[Index.Operands[1]].Value)->getSExtValue();
    Op Stack{.Kind = OpKind::Stack,
             .Type = Gather.Type,
             .Extents = Gather.Extents,
             .Axis = int(Axis),
             .Where = Gather.Where};
    for (const int64_t Place : seq(Length))
      Stack.Operands.push_back(
          New.view(Gather.Operands[0],
                   pickMap(Gather.rank(), Axis, K.Sizes.constant((Place + Ahead) % Length)),
                   without(Gather.Extents, Axis), Gather.Where));
    return New.emit(Stack);
  }

  ValueId constant(Constant *Value) {
    return New.emit({.Kind = OpKind::Constant, .Type = Value->getType(), .Value = Value});
  }

  ValueId map(Op &O) {
    for (ValueId &Operand : O.Operands)
      if (K[Operand].Kind == OpKind::View && K[Operand].Map.empty())
        Operand = K[Operand].Operands[0];
    bindConstants(O, 0);

    const Shape Extents = O.Extents;
    if (auto *Return = dyn_cast<ReturnInst>(&O.Function->front().front())) {
      if (auto *Passed = dyn_cast<Argument>(Return->getReturnValue()))
        return New.broadcast(O.Operands[Passed->getArgNo()], Extents);
      if (auto *Fixed = dyn_cast<ConstantData>(Return->getReturnValue()))
        return New.broadcast(constant(Fixed), Extents);
    }
    if (all_of(O.Operands, [&](ValueId Id) { return K[Id].rank() == 0; }))
      O.Extents.clear();
    return New.broadcast(New.emit(O), Extents);
  }

  /// Removes the operands from `First` on that are unused or constant. One instruction keeps its
  /// constants as operands unless it has no other: it reads better, and stays shared.
  void bindConstants(Op &O, unsigned First) {
    const unsigned Shift = O.Function->arg_size() - O.Operands.size();
    if (edgeRuleOf(O.Function))
      return;
    const bool KeepsConstants = O.Function->getInstructionCount() <= 2 &&
                                any_of(O.Operands, [&](ValueId Id) { return !K[Id].Value; });
    std::vector<Constant *> Bound(O.Function->arg_size());
    SmallVector<ValueId, 3> Kept;
    for (auto [I, Operand] : enumerate(O.Operands)) {
      Constant *&Value = Bound[I + Shift];
      if (I >= First && O.Function->getArg(I + Shift)->use_empty())
        Value = PoisonValue::get(K[Operand].Type);
      else if (I >= First && !KeepsConstants)
        Value = K[Operand].Value;
      if (!Value)
        Kept.push_back(Operand);
    }
    if (Kept.size() == O.Operands.size())
      return;

    Function *&Special = Specializations[{O.Function, Bound}];
    if (!Special) {
      ValueToValueMapTy Values;
      for (auto [Parameter, Value] : zip_equal(O.Function->args(), Bound))
        if (Value)
          Values[&Parameter] = Value;
      Special = CloneFunction(O.Function, Values);
      optimizeScalarFunction(*Special);
    }
    O.Function = Special;
    O.Operands = Kept;
    bindConstants(O, First); // folding may have left more operands unused
  }

  Kernel &K;
  Rewriter New;
  std::map<std::pair<Function *, std::vector<Constant *>>, Function *> Specializations;
};

} // namespace

void simplify(Kernel &K) { Simplifier(K).run(); }

} // namespace axlec
