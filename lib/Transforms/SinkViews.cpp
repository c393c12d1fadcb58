// A view of a map is a map of views. Working backwards, this pass finds the arrangements in which
// each value is wanted, and keeps the value in memory if computing it in all of them costs too
// much. Working forwards, it then builds each value once for each arrangement.
#include "Cost.h"
#include "Passes.h"
#include "Rewriter.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace axlec {
namespace {

using DemandId = unsigned;

/// Which of a value's elements a consumer over `Domain` wants at each of its own positions.
struct Demand {
  Shape Domain;
  /// From the domain's indices, or if there is a gather on the way, from the indices it yields.
  IndexMap Map;
  std::optional<std::pair<ValueId, DemandId>> Gather{};

  size_t inputRank(ArrayRef<Op> Ops) const {
    return Gather ? Ops[Gather->first].Operands.size() - 1 : Domain.size();
  }
  auto operator<=>(const Demand &) const = default;
};

class ViewSinker {
public:
  ViewSinker(Kernel &K, llvm::Module &Scalars)
      : K(K), Scalars(Scalars), New(K), Old(New.Old), Wanted(Old.size()), Reasons(Old.size()),
        Homes(Old.size()) {}

  void run() {
    std::vector<unsigned> Costs;
    Costs.reserve(Old.size());
    for (const Op &O : Old)
      Costs.push_back(costToCompute(O, Old, Costs));
    for (ValueId Id = Old.size(); Id-- > 0;)
      passDemands(Id, Costs[Id]);
    for (ValueId Id = 0; Id < Old.size(); ++Id)
      if (Reasons[Id])
        Homes[Id] = New.materialize(shaped(Id, whole(Id, true), true), Reasons[Id]);
      else if (!Old[Id].is(op::Lazy))
        Homes[Id] = rebuildRoot(Id);
    removeDeadCode(K);
  }

private:
  DemandId intern(const Demand &D) {
    auto [It, IsNew] = DemandIds.try_emplace(D, Demands.size());
    if (IsNew)
      Demands.push_back(&It->first);
    return It->second;
  }

  /// Every element once. Squeezing leaves out the axes of extent 1, so that they prevent no fusion.
  DemandId whole(ValueId Id, bool Squeeze) {
    const Shape &Extents = Old[Id].Extents;
    Demand D{Extents, identityMap(Extents.size())};
    for (size_t Axis = Extents.size(); Squeeze && Axis-- > 0;) {
      if (Extents[Axis] != SizeTable::One)
        continue;
      D.Domain.erase(D.Domain.begin() + Axis);
      for (Affine &Index : D.Map)
        Index.Steps.erase(Index.Steps.begin() + Axis);
    }
    return intern(D);
  }

  /// What the operation, demanded so, demands of its operand.
  DemandId demandOn(ValueId Id, size_t Operand, DemandId Outer) {
    const Op &O = Old[Id];
    const ValueId Source = O.Operands[Operand];
    if (O.is(op::Indexed) && Operand > 0 && Old[Source].rank() > 0)
      return whole(O.Operands[1], O.Kind == OpKind::Scatter);
    if (Old[Source].rank() == 0 || O.Kind == OpKind::Table || !O.is(op::Lazy))
      return whole(Source, O.Kind == OpKind::Store);
    const Demand &D = *Demands[Outer];
    if (O.Kind == OpKind::View)
      return intern({D.Domain, compose(K.Sizes, O.Map, D.Map, D.inputRank(Old)), D.Gather});
    if (O.Kind == OpKind::Gather && Operand == 0)
      return intern({D.Domain, identityMap(Old[Source].rank()), std::pair(Id, Outer)});
    return Outer;
  }

  bool repeatsElements(DemandId Id) const {
    const Demand &D = *Demands[Id];
    for (size_t Axis = 0; !D.Gather && Axis < D.Domain.size(); ++Axis)
      if (D.Domain[Axis] != SizeTable::One &&
          all_of(D.Map, [&](const Affine &I) { return I.Steps[Axis] == SizeTable::Zero; }))
        return true;
    return false;
  }

  const char *reasonToKeep(ValueId Id, unsigned Cost) const {
    const Op &O = Old[Id];
    if ((O.Kind != OpKind::Map && O.Kind != OpKind::Gather) || O.rank() == 0 || Wanted[Id].empty())
      return nullptr;
    if (uint64_t(Wanted[Id].size() - 1) * Cost > RoundTripCost)
      return "it is read through several views and is costly to compute for each";
    if (Cost > RoundTripCost / 4 && any_of(Wanted[Id], [&](auto D) { return repeatsElements(D); }))
      return "it is broadcast and is costly to compute for each copy";
    return nullptr;
  }

  void passDemands(ValueId Id, unsigned Cost) {
    const Op &O = Old[Id];
    Reasons[Id] = reasonToKeep(Id, Cost);
    if (Reasons[Id] || !O.is(op::Lazy))
      Wanted[Id] = SetVector<DemandId>(from_range, ArrayRef(whole(Id, true)));
    for (DemandId Outer : Wanted[Id])
      for (auto [I, Operand] : enumerate(O.Operands))
        Wanted[Operand].insert(demandOn(Id, I, Outer));
  }

  ValueId rebuildRoot(ValueId Id) {
    Op O = Old[Id];
    for (auto [I, Operand] : enumerate(O.Operands)) {
      if (O.is(op::Writer) && I == 0) {
        Operand = Homes[Operand];
        continue;
      }
      const DemandId All = demandOn(Id, I, whole(Id, true));
      if (O.Kind == OpKind::Store)
        O.Map = compose(K.Sizes, O.Map, Demands[All]->Map, Demands[All]->Domain.size());
      Operand = shaped(Operand, All, false);
    }
    return New.emit(O);
  }

  ValueId shaped(ValueId Id, DemandId D, bool Afresh) {
    return New.broadcast(Afresh ? compute(Id, D) : obtain(Id, D), Demands[D]->Domain);
  }

  /// The result has the demand's domain as its shape, or rank 0.
  ValueId obtain(ValueId Id, DemandId D) {
    if (auto Known = Built.find({Id, D}); Known != Built.end())
      return Known->second;
    const ValueId Result = Old[Id].is(op::Lazy) && !Reasons[Id] ? compute(Id, D) : read(Id, D);
    return Built[{Id, D}] = Result;
  }

  ValueId read(ValueId Id, DemandId Want) {
    Demand D = *Demands[Want];
    for (size_t Axis = D.Map.size(); Reasons[Id] && Axis-- > 0;)
      if (Old[Id].Extents[Axis] == SizeTable::One)
        D.Map.erase(D.Map.begin() + Axis);
    if (D.Map.empty())
      return Homes[Id];
    if (!D.Gather)
      return New.view(Homes[Id], D.Map, D.Domain, Old[Id].Where);
    Op Gather{.Kind = OpKind::Gather, .Type = Old[Id].Type, .Operands = {Homes[Id]}};
    Gather.Where = Old[D.Gather->first].Where;
    for (const Affine &Index : D.Map)
      Gather.Operands.push_back(gatheredIndex(Index, D));
    return emitElementwise(Gather, D, 1);
  }

  ValueId compute(ValueId Id, DemandId Want) {
    const Demand &D = *Demands[Want];
    Op O = Old[Id];
    if (O.Kind == OpKind::Iota) {
      O.Formula = compose(K.Sizes, O.Formula, D.Map, D.inputRank(Old));
      O.Extents = D.Domain;
      return D.Gather ? gatheredIndex(O.Formula, D) : New.emit(O);
    }
    if (O.Kind == OpKind::View)
      return obtain(O.Operands[0], demandOn(Id, 0, Want));
    if (O.Kind == OpKind::Gather)
      return gather(Id, Want);
    if (O.Kind == OpKind::Table) {
      O.Operands[0] = inMemory(shaped(O.Operands[0], demandOn(Id, 0, Want), false));
      return New.emit(O);
    }
    for (auto [I, Operand] : enumerate(O.Operands))
      Operand = obtain(Operand, demandOn(Id, I, Want));
    return emitElementwise(O, D, 0);
  }

  /// A source that is the same along an axis needs no index there, but that is still checked.
  ValueId gather(ValueId Id, DemandId Want) {
    const Op &O = Old[Id];
    ValueId Result = obtain(O.Operands[0], demandOn(Id, 0, Want));
    for (auto [I, Index] : drop_begin(enumerate(O.Operands)))
      if (const DemandId D = demandOn(Id, I, Want); isChecked(Index) && !Built.contains({Index, D}))
        Result = emitElementwise({.Kind = OpKind::Map,
                                  .Type = O.Type,
                                  .Operands = {Result, obtain(Index, D)},
                                  .Function = firstOfTwo(O.Type, Old[Index].Type),
                                  .Where = O.Where},
                                 *Demands[Want], 0);
    return Result;
  }

  bool isChecked(ValueId Index) const {
    while (Old[Index].Kind == OpKind::View)
      Index = Old[Index].Operands[0];
    return Old[Index].Kind == OpKind::Map && any_of(instructions(*Old[Index].Function),
                                                    std::mem_fn(&Instruction::mayHaveSideEffects));
  }

  Function *firstOfTwo(Type *First, Type *Second) {
    Function *F = Function::Create(FunctionType::get(First, {First, Second}, false),
                                   GlobalValue::InternalLinkage, "axle.first", Scalars);
    IRBuilder<>(BasicBlock::Create(First->getContext(), "", F)).CreateRet(F->getArg(0));
    return F;
  }

  ValueId inMemory(ValueId Value) {
    const Op &Behind = K[Value].Kind == OpKind::View ? K[K[Value].Operands[0]] : K[Value];
    return Behind.is(op::Lazy) ? New.materialize(Value, "a function reads its elements by index")
                               : Value;
  }

  ValueId emitElementwise(Op O, const Demand &D, size_t First) {
    const bool Varies = any_of(drop_begin(O.Operands, First), [&](auto V) { return K[V].rank(); });
    O.Extents = Varies ? D.Domain : Shape{};
    return New.emit(std::move(O));
  }

  /// An affine function of the indices that the demand's gather yields.
  ValueId gatheredIndex(const Affine &Index, const Demand &D) {
    const auto [Gather, Outer] = *D.Gather;
    Type *Int = Type::getInt64Ty(Old[Gather].Type->getContext());
    auto Size = [&](SizeId Id) {
      return New.emit({.Kind = OpKind::Size, .Type = Int, .Formula = {Id, {}}});
    };
    std::optional<ValueId> Sum;
    if (Index.Offset != SizeTable::Zero)
      Sum = Size(Index.Offset);
    for (auto [Axis, Step] : enumerate(Index.Steps)) {
      if (Step == SizeTable::Zero)
        continue;
      const ValueId Term =
          obtain(Old[Gather].Operands[Axis + 1], demandOn(Gather, Axis + 1, Outer));
      if (!Sum && Step == SizeTable::One)
        Sum = Term;
      else
        Sum = emitElementwise({.Kind = OpKind::Map,
                               .Type = Int,
                               .Operands = {Term, Size(Step), Sum ? *Sum : Size(SizeTable::Zero)},
                               .Function = multiplyAdd(Int)},
                              D, 0);
    }
    return Sum ? *Sum : Size(SizeTable::Zero);
  }

  Function *multiplyAdd(Type *Int) {
    constexpr StringLiteral Name = "axle.mad.i64";
    if (Function *Known = Scalars.getFunction(Name))
      return Known;
    Function *F = Function::Create(FunctionType::get(Int, {Int, Int, Int}, false),
                                   GlobalValue::InternalLinkage, Name, Scalars);
    IRBuilder<> Builder(BasicBlock::Create(Int->getContext(), "", F));
    Builder.CreateRet(
        Builder.CreateAdd(Builder.CreateMul(F->getArg(0), F->getArg(1)), F->getArg(2)));
    return F;
  }

  Kernel &K;
  llvm::Module &Scalars;
  Rewriter New;
  const std::vector<Op> &Old;
  std::map<Demand, DemandId> DemandIds;
  std::vector<const Demand *> Demands;
  std::vector<SetVector<DemandId>> Wanted;
  std::vector<const char *> Reasons; // not null for the maps that are kept in memory
  std::vector<ValueId> Homes;        // the new ids of all that is read, not computed
  DenseMap<std::pair<ValueId, DemandId>, ValueId> Built;
};

} // namespace

void sinkViews(Kernel &K, llvm::Module &Scalars) { ViewSinker(K, Scalars).run(); }

} // namespace axlec
