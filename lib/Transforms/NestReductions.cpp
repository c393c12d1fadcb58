// The distances from n points to k centres take n * k elements, far more than points or centres do.
// If all that becomes of them is another reduction, they are not stored. Mostly the planner can run
// both reductions in tiles. Where it cannot, each distance is computed by a loop where it is
// needed.
#include "IR/Contractions.h"
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace axlec {
namespace {

/// Writes a reduction along one axis as a map whose function loops over that axis.
class Nest {
public:
  Nest(Kernel &K, Rewriter &New, const Op &Reduction)
      : K(K), New(New), Reduction(Reduction), Domain(K[Reduction.Operands[0]].Extents),
        Builder(Reduction.Type->getContext()) {
    collect(Reduction.Operands[0]);
  }

  /// Whether each array that it reads is repeated along some axis of the result.
  bool isOuterProduct() const {
    return !Arrays.empty() && all_of(Arrays, [&](ValueId Id) {
      const Op &O = K[Id];
      auto Repeats = [&](size_t Axis) {
        auto Ignores = [&](const Affine &I) { return I.Steps[Axis] == SizeTable::Zero; };
        return int(Axis) != Reduction.Axis && Domain[Axis] != SizeTable::One &&
               (O.Kind == OpKind::Iota ? Ignores(O.Formula) : all_of(O.Map, Ignores));
      };
      return (O.Kind == OpKind::View || O.Kind == OpKind::Iota) &&
             depthOf(O.Map) + O.Formula.depth() == 0 && any_of(seq(Domain.size()), Repeats);
    });
  }

  ValueId emit() {
    declareInputs();
    SmallVector<Type *> Types(map_range(Inputs, [&](ValueId Id) { return K[Id].Type; }));
    Loop = Function::Create(FunctionType::get(Reduction.Type, Types, false),
                            GlobalValue::InternalLinkage, "nested_reduction",
                            Reduction.Function->getParent());
    writeLoop();
    for (CallInst *Call : reverse(Calls)) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
    optimizeScalarFunction(*Loop);
    return New.emit({.Kind = OpKind::Map,
                     .Type = Reduction.Type,
                     .Extents = Reduction.Extents,
                     .Operands = SmallVector<ValueId, 3>(Inputs.getArrayRef()),
                     .Function = Loop,
                     .Where = Reduction.Where});
  }

private:
  void collect(ValueId Id) {
    if (K[Id].rank() == 0) {
      Inputs.insert(Id);
    } else if (K[Id].Kind != OpKind::Map) {
      Arrays.insert(Id);
    } else if (!Maps.contains(Id)) {
      for (ValueId Operand : K[Id].Operands)
        collect(Operand);
      Maps.insert(Id);
    }
  }

  ValueId index(Affine Formula, const Shape &Extents) {
    return New.emit({.Kind = Extents.empty() ? OpKind::Size : OpKind::Iota,
                     .Type = Builder.getInt64Ty(),
                     .Extents = Extents,
                     .Formula = std::move(Formula)});
  }

  ValueId input(ValueId Id) {
    Inputs.insert(Id);
    return Id;
  }

  void declareInputs() {
    Inputs.insert_range(drop_begin(Reduction.Operands));
    Length = input(index({Domain[Reduction.Axis], {}}, {}));
    for (const Affine &Axis : identityMap(Reduction.rank()))
      Positions.push_back(input(index(Axis, Reduction.Extents)));
    for (ValueId Id : Arrays) {
      if (K[Id].Kind == OpKind::View) {
        Sources[Id] = {input(New.emit({.Kind = OpKind::Table,
                                       .Type = tableType(Builder.getContext(), Domain.size()),
                                       .Operands = {Id},
                                       .Where = Reduction.Where}))};
        continue;
      }
      Affine Start = K[Id].Formula;
      const SizeId Step = Start.Steps[Reduction.Axis];
      Start.Steps.erase(Start.Steps.begin() + Reduction.Axis);
      Sources[Id] = {input(index(Start, Reduction.Extents)), input(index({Step, {}}, {}))};
    }
  }

  Value *argument(ValueId Id) { return Loop->getArg(find(Inputs, Id) - Inputs.begin()); }

  Value *call(Function *Callee, ArrayRef<Value *> Arguments) {
    return Calls.emplace_back(Builder.CreateCall(Callee, Arguments));
  }

  Value *read(ValueId Id, Value *At) {
    Value *Source = argument(Sources[Id].front());
    if (K[Id].Kind == OpKind::Iota)
      return Builder.CreateAdd(Source, Builder.CreateMul(At, argument(Sources[Id].back())));
    SmallVector<Value *> Indices(
        map_range(Positions, [&](ValueId Each) { return argument(Each); }));
    Indices.insert(Indices.begin() + Reduction.Axis, At);
    return Builder.CreateLoad(K[Id].Type, addressInTable(Builder, Source, K[Id].Type, Indices));
  }

  Value *element(Value *At) {
    DenseMap<ValueId, Value *> Known;
    for (ValueId Id : Arrays)
      Known[Id] = read(Id, At);
    for (ValueId Id : Maps) {
      const SmallVector<Value *> Arguments(map_range(K[Id].Operands, [&](ValueId Operand) {
        return K[Operand].rank() == 0 ? argument(Operand) : Known.at(Operand);
      }));
      Known[Id] = call(K[Id].Function, Arguments);
    }
    return Known.at(Reduction.Operands[0]);
  }

  /// Folds `Item(Begin)`, `Item(Begin + Step)`, ... before `End`, of which there is at least one.
  Value *fold(Value *Begin, Value *End, int64_t Step, function_ref<Value *(Value *)> Item) {
    auto NewBlock = [&] { return BasicBlock::Create(Builder.getContext(), "", Loop); };
    BasicBlock *Before = Builder.GetInsertBlock(), *Body = NewBlock(), *Later = NewBlock(),
               *Latch = NewBlock(), *Done = NewBlock();
    Builder.CreateBr(Body);
    Builder.SetInsertPoint(Body);
    PHINode *At = Builder.CreatePHI(Begin->getType(), 2),
            *Sum = Builder.CreatePHI(Reduction.Type, 2);
    SmallVector<Value *> Arguments{Sum, Item(At)};
    BasicBlock *First = Builder.GetInsertBlock();
    Builder.CreateCondBr(Builder.CreateICmpEQ(At, Begin), Latch, Later);

    Builder.SetInsertPoint(Later);
    for (ValueId Capture : drop_begin(Reduction.Operands))
      Arguments.push_back(argument(Capture));
    Value *Combined = call(Reduction.Function, Arguments);
    Builder.CreateBr(Latch);

    Builder.SetInsertPoint(Latch);
    PHINode *NextSum = Builder.CreatePHI(Reduction.Type, 2);
    NextSum->addIncoming(Arguments[1], First);
    NextSum->addIncoming(Combined, Later);
    Value *Next = Builder.CreateNSWAdd(At, Builder.getInt64(Step));
    Builder.CreateCondBr(Builder.CreateICmpSLT(Next, End), Body, Done);
    At->addIncoming(Begin, Before);
    At->addIncoming(Next, Latch);
    Sum->addIncoming(Constant::getNullValue(Reduction.Type), Before);
    Sum->addIncoming(NextSum, Latch);
    Builder.SetInsertPoint(Done);
    return NextSum;
  }

  void writeLoop() {
    constexpr int64_t Run = 1024; // so that a sum is not one long chain
    BasicBlock *Blocks[3];
    for (BasicBlock *&Block : Blocks)
      Block = BasicBlock::Create(Builder.getContext(), "", Loop);
    Value *End = argument(Length);
    Builder.SetInsertPoint(Blocks[0]);
    Builder.CreateCondBr(Builder.CreateIsNull(End), Blocks[1], Blocks[2]);
    Builder.SetInsertPoint(Blocks[1]);
    Builder.CreateRet(Constant::getNullValue(Reduction.Type));
    Builder.SetInsertPoint(Blocks[2]);
    Builder.CreateRet(fold(Builder.getInt64(0), End, Run, [&](Value *Start) {
      Value *Stop = Builder.CreateBinaryIntrinsic(
          Intrinsic::smin, Builder.CreateNSWAdd(Start, Builder.getInt64(Run)), End);
      return fold(Start, Stop, 1, [&](Value *At) { return element(At); });
    }));
  }

  Kernel &K;
  Rewriter &New;
  const Op &Reduction;
  const Shape Domain;
  IRBuilder<> Builder;
  SetVector<ValueId> Maps, Arrays, Inputs; // the maps come after their operands
  ValueId Length = 0;
  SmallVector<ValueId> Positions;
  DenseMap<ValueId, SmallVector<ValueId, 2>> Sources; // a table, or an iota's start and step
  Function *Loop = nullptr;
  SmallVector<CallInst *> Calls;
};

} // namespace

/// The reductions of a contraction's results, if they can all share its stage. One over all axes
/// counts as if it began with the last.
static SmallVector<ValueId> furtherFolds(ArrayRef<Op> Ops, ValueId Inner) {
  enum Relation : uint8_t { None, Beside, After };
  std::vector<Relation> Relations(Ops.size());
  std::vector<bool> MeetsOther(Ops.size()); // another reduction's result, which would be stored
  SmallVector<ValueId> Outer;
  std::set<unsigned> Axes;
  uint64_t Bytes = 0;
  for (auto [Id, O] : enumerate(Ops)) {
    for (ValueId Operand : O.Operands) {
      Relations[Id] = std::max(Relations[Id], Relations[Operand]);
      MeetsOther[Id] = MeetsOther[Id] || (O.Kind == OpKind::Map && MeetsOther[Operand]);
    }
    const bool UsesInner = any_of(O.Operands, [&](ValueId V) { return Relations[V] == Beside; });
    if (UsesInner && (Relations[Id] == After || (O.Kind != OpKind::Map && !O.is(op::Fold))))
      return {};
    if (O.Kind != OpKind::Reduce)
      continue;
    MeetsOther[Id] = Id != Inner && O.rank() >= 2;
    if (Id == Inner)
      Relations[Id] = Beside;
    if (!UsesInner)
      continue;
    if (MeetsOther[O.Operands[0]])
      return {};
    Relations[Id] = After;
    Outer.push_back(Id);
    Op Along = O;
    Along.Axis = O.Axis == AllAxes ? Ops[Inner].rank() - 1 : O.Axis;
    Axes.insert(axisBehind(Ops[Inner], Along));
    Bytes += alignTo(O.Function->getDataLayout().getTypeAllocSize(O.Type), 4);
  }
  return Axes.size() == 1 && Bytes <= MostContractedBytes && findSides(Ops, Inner, *Axes.begin())
             ? Outer
             : SmallVector<ValueId>{};
}

bool nestReductions(Kernel &K) {
  // A view that only adds a short axis costs a few more loops.
  auto RepeatsLittle = [&](const Op &O) {
    return O.Kind == OpKind::View && K.ShortExtent && all_of(seq(O.rank()), [&](size_t Axis) {
             return dependsOn(O.Map, Axis) || K.isShort(O.Extents[Axis]);
           });
  };
  Rewriter New(K);
  std::vector<bool> OnlyReduced(New.Old.size(), true);
  for (ValueId Id = New.Old.size(); Id-- > 0;)
    if (const Op &O = New.Old[Id];
        O.Kind != OpKind::Reduce &&
        (!OnlyReduced[Id] || (O.Kind != OpKind::Map && !RepeatsLittle(O))))
      for (ValueId Operand : O.Operands)
        OnlyReduced[Operand] = false;

  DenseSet<ValueId> Further;
  New.rewriteEach([&](ValueId Id, Op O) {
    if (Further.contains(Id) && O.Axis == AllAxes) {
      Op Lines = O;
      Lines.Extents = K[O.Operands[0]].Extents;
      Lines.Extents.pop_back();
      Lines.Axis = Lines.rank();
      O.Operands[0] = New.emit(Lines);
    }
    if (Further.contains(Id) || O.Kind != OpKind::Reduce || O.rank() < 2 || !OnlyReduced[Id] ||
        K[O.Operands[0]].Kind != OpKind::Map)
      return New.emit(O);
    if (const SmallVector<ValueId> Outer = furtherFolds(New.Old, Id);
        !Outer.empty() && !K.ShortExtent) {
      Further.insert_range(Outer);
      return New.emit(O);
    }
    // Tiles and a temporary are far faster for a product that was asked for by name.
    Nest Inner(K, New, O);
    return O.Factors == factors::none && Inner.isOuterProduct() ? Inner.emit() : New.emit(O);
  });
  return K.ShortExtent.has_value();
}

} // namespace axlec
