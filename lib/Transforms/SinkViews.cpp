// A view of a map is a map of views. Working backwards, this pass finds the arrangements in which
// each value is wanted, and keeps the value in memory if computing it in all of them costs too
// much. Working forwards, it then builds each value once for each arrangement.
#include "Cost.h"
#include "IR/IndexFunctions.h"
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

  /// The extents of the indices that `Map` takes.
  const Shape &input(ArrayRef<Op> Ops) const {
    return Gather ? Ops[Ops[Gather->first].Operands[0]].Extents : Domain;
  }
  std::strong_ordering operator<=>(const Demand &) const = default;
};

class ViewSinker {
public:
  ViewSinker(Kernel &K, llvm::Module &Scalars)
      : K(K), Scalars(Scalars), New(K), Old(New.Old), Uses(countUses(Old)), Wanted(Old.size()),
        Reasons(Old.size()), Homes(Old.size()), IsOnlyStored(Old.size(), true) {}

  void run() {
    std::vector<unsigned> Costs;
    Costs.reserve(Old.size());
    for (const Op &O : Old) {
      // What is broadcast is either cheap, or kept in memory by itself.
      const bool Stretches = O.Kind == OpKind::View && any_of(seq(O.rank()), [&](size_t Axis) {
                               return !K.isShort(O.Extents[Axis]) && !dependsOn(O.Map, Axis);
                             });
      Costs.push_back(Stretches ? LoadCost : costToCompute(O, Old, Costs));
      OwnCosts.push_back(O.is(op::Rearranges) ? LoadCost : costToCompute(O, Old, OwnCosts));
      Pieces.push_back(onlyPlacesPieces(O));
      Views.push_back(viewsBehind(O, Stretches));
      FollowsProduct.push_back(O.Factors != factors::none ||
                               (O.Kind == OpKind::Map &&
                                any_of(O.Operands, [&](ValueId V) { return FollowsProduct[V]; })));
    }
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
  /// The indices and masks of a pad or a join, its gather, and its choice between that and the
  /// fill.
  bool onlyPlacesPieces(const Op &O) const {
    auto IsPiece = [&](ValueId Id) { return Pieces[Id]; };
    auto IsPlace = [&](ValueId Id) {
      return Old[Id].rank() == 0 || Old[Id].Kind == OpKind::Iota ||
             (Pieces[Id] && Old[Id].Kind == OpKind::Map && Views[Id] == 0);
    };
    if ((O.Kind != OpKind::Map && O.Kind != OpKind::Gather) || O.rank() == 0)
      return false;
    const auto Places = drop_begin(O.Operands, O.Kind == OpKind::Gather);
    if (all_of(Places, IsPlace))
      return any_of(Places, IsPiece) || (edgeRuleOf(O.Function) && !isRollFunction(O.Function));
    return O.Operands.size() > 1 && Old[O.Operands[1]].Masked &&
           Old[O.Operands[1]].Operands.back() == O.Operands[0];
  }

  /// Up to a few, of which a gather counts for two.
  unsigned viewsBehind(const Op &O, bool Stretches) const {
    if (!O.is(op::Lazy) || Stretches || O.rank() == 0)
      return 0;
    unsigned Count = O.Kind == OpKind::Gather ? 2 : O.is(op::Rearranges);
    for (ValueId Operand : O.Operands)
      Count += Views[Operand];
    return std::min(Count, 2u);
  }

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
      return intern({D.Domain, compose(K.Sizes, O.Map, D.Map, D.input(Old)), D.Gather});
    if (O.Kind == OpKind::Stack)
      return intern({D.Domain, without(D.Map, O.Axis), D.Gather});
    if (O.Kind == OpKind::Gather && Operand == 0)
      return intern({D.Domain, identityMap(Old[Source].rank()), std::pair(Id, Outer)});
    return Outer;
  }

  /// The one part of a stack that is wanted, if it is the same everywhere.
  std::optional<size_t> partOf(const Op &O, DemandId Want) const {
    if (O.Kind != OpKind::Stack || !Demands[Want]->Map[O.Axis].isFixed())
      return std::nullopt;
    const std::optional<int64_t> Place = K.Sizes.asConstant(Demands[Want]->Map[O.Axis].Offset);
    return Place ? std::optional(std::min<size_t>(*Place, O.Operands.size() - 1)) : std::nullopt;
  }

  bool repeatsElements(DemandId Id) const {
    const Demand &D = *Demands[Id];
    auto Slides = [](const Affine &Index) { return count(Index.Steps, SizeTable::One) > 1; };
    return !D.Gather && (any_of(D.Map, Slides) || any_of(seq(D.Domain.size()), [&](size_t Axis) {
                           return D.Domain[Axis] != SizeTable::One &&
                                  D.Domain[Axis] != K.ShortExtent && !dependsOn(D.Map, Axis);
                         }));
  }

  /// About how often one element is computed. Views at different constant indices share none.
  uint64_t copiesOf(ValueId Id) const {
    std::map<std::vector<bool>, std::map<Shape, uint64_t>> Counts;
    for (DemandId Each : Wanted[Id]) {
      std::vector<bool> AreConstant;
      Shape Constants;
      for (const Affine &Index : Demands[Each]->Map) {
        AreConstant.push_back(Index.isFixed() && K.Sizes.asConstant(Index.Offset));
        Constants.push_back(AreConstant.back() ? Index.Offset : SizeTable::Zero);
      }
      ++Counts[AreConstant][Constants];
    }
    uint64_t Copies = 0;
    for (const auto &Alike : make_second_range(Counts))
      Copies += *max_element(make_second_range(Alike));
    return Copies;
  }

  /// Whether the copies are neighbours in a stencil, which computes most of them once for a whole
  /// tile. They must still be few enough to compile, and to run where tiles do not apply.
  bool isSharedInTiles(ValueId Id) const {
    constexpr unsigned MostCopies = 16;
    auto IsShifted = [&](DemandId Each) {
      const Demand &D = *Demands[Each];
      // A tile knows one edge, so it cannot pad what is itself a stencil.
      const bool HasEdges = D.Gather && any_of(Old[D.Gather->first].Operands, [&](ValueId Index) {
                              const Function *Place = Old[Index].Function;
                              return isRollFunction(Place) || (edgeRuleOf(Place) && Views[Id] < 2);
                            });
      return D.Domain == Demands[Wanted[Id].front()]->Domain && (!D.Gather || HasEdges) &&
             llvm::equal(D.Map, identityMap(D.Domain.size()), [](const Affine &A, const Affine &B) {
               return A.Steps == B.Steps && A.Quotients.empty();
             });
    };
    return IsOnlyStored[Id] && Wanted[Id].size() <= MostCopies && OwnCosts[Id] <= RoundTripCost &&
           all_of(Wanted[Id], IsShifted);
  }

  /// Whether it is as good as a view. The pieces themselves may still be kept.
  bool isPlacedAfresh(ValueId Id) const {
    constexpr unsigned MostCopies = 128;
    auto GatherOf = [&](DemandId Each) {
      const auto &Through = Demands[Each]->Gather;
      return Through ? std::optional(Through->first) : std::nullopt;
    };
    return Pieces[Id] && (Views[Id] == 0 || (Wanted[Id].size() <= MostCopies &&
                                             all_equal(map_range(Wanted[Id], GatherOf))));
  }

  /// Such a map belongs with its sweep, so that only that part is stored.
  bool takesPartOfState(const Op &O) const {
    const ValueId State = O.Operands[0];
    auto Bytes = [&](Type *Of) { return Scalars.getDataLayout().getTypeAllocSize(Of); };
    return O.Kind == OpKind::Map && O.Operands.size() == 1 && Old[State].Kind == OpKind::Sweep &&
           Uses[State] == 1 && Bytes(O.Type) < Bytes(Old[State].Type);
  }

  const char *reasonToKeep(ValueId Id, unsigned Cost) {
    const Op &O = Old[Id];
    if (O.Kind == OpKind::View && depthOf(O.Map) > 0 && any_of(Wanted[Id], [&](DemandId D) {
          return depthOf(Demands[demandOn(Id, 0, D)]->Map) > MostDepth;
        }))
      return "it lies behind several reshapes that do not undo each other";
    if ((O.Kind != OpKind::Map && O.Kind != OpKind::Gather) || O.rank() == 0 || Wanted[Id].empty())
      return nullptr;
    if (takesPartOfState(O))
      return "a later stage reads the sweep";
    if (O.Function && onlyWidens(*O.Function) && Old[O.Operands[0]].Kind == OpKind::Map)
      return nullptr; // its operand takes less memory
    if (isPlacedAfresh(Id))
      return nullptr;
    if ((copiesOf(Id) - 1) * Cost > RoundTripCost && !isSharedInTiles(Id))
      return "it is read through several views and is costly to compute for each";
    const bool IsBroadcast = any_of(Wanted[Id], [&](auto D) { return repeatsElements(D); });
    if (IsBroadcast && FollowsProduct[Id] && O.rank() >= 2)
      return "it follows from a matrix product and is broadcast";
    if (IsBroadcast && Cost > RoundTripCost / 4)
      return "it is broadcast and is costly to compute for each copy";
    return nullptr;
  }

  void passDemands(ValueId Id, unsigned Cost) {
    const Op &O = Old[Id];
    Reasons[Id] = reasonToKeep(Id, Cost);
    if (Reasons[Id] || !O.is(op::Lazy))
      Wanted[Id] = SetVector<DemandId>(from_range, ArrayRef(whole(Id, true)));
    if (O.is(op::Lazy) ? !IsOnlyStored[Id] && !Reasons[Id] : O.Kind != OpKind::Store)
      for (ValueId Operand : O.Operands)
        IsOnlyStored[Operand] = false;
    for (DemandId Outer : Wanted[Id])
      for (auto [I, Operand] : enumerate(O.Operands))
        if (partOf(O, Outer).value_or(I) == I)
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
        O.Map = compose(K.Sizes, O.Map, Demands[All]->Map, Demands[All]->Domain);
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
    if (const std::optional<ValueId> Mask = maskOf(D)) {
      Gather.Operands.push_back(*Mask);
      Gather.Masked = true;
    }
    return emitElementwise(Gather, D, 1);
  }

  /// Where all the gathers on the way want an element; nothing if they do everywhere.
  std::optional<ValueId> maskOf(const Demand &D) {
    if (!D.Gather)
      return std::nullopt;
    const auto [Id, Outer] = *D.Gather;
    const std::optional<ValueId> Before = maskOf(*Demands[Outer]);
    const Op &O = Old[Id];
    if (!O.Masked)
      return Before;
    const ValueId Own = obtain(O.Operands.back(), demandOn(Id, O.Operands.size() - 1, Outer));
    Type *Flag = K[Own].Type;
    auto Both = [](IRBuilderBase &B, Function &F) { return B.CreateAnd(F.getArg(0), F.getArg(1)); };
    return Before ? call(helper("axle.both", {Flag, Flag}, 0, Both), {*Before, Own}, D) : Own;
  }

  /// Takes a mask after its other parameters, and runs only if that is set.
  Function *guarded(Function *Plain) {
    Function *&Made = Guarded[Plain];
    if (Made)
      return Made;
    SmallVector<Type *> Parameters(Plain->getFunctionType()->params());
    Parameters.push_back(Type::getInt8Ty(Scalars.getContext()));
    Made = Function::Create(FunctionType::get(Plain->getReturnType(), Parameters, false),
                            GlobalValue::InternalLinkage, "masked_" + Plain->getName(), Scalars);
    IRBuilder<> B(BasicBlock::Create(Scalars.getContext(), "", Made));
    SmallVector<Value *> Arguments(make_pointer_range(Made->args()));
    Value *IsSet = B.CreateIsNotNull(Arguments.pop_back_val());
    B.CreateRet(callIf(B, IsSet, Plain, Arguments, Constant::getNullValue(Plain->getReturnType())));
    return Made;
  }

  ValueId compute(ValueId Id, DemandId Want) {
    const Demand &D = *Demands[Want];
    Op O = Old[Id];
    if (O.Kind == OpKind::Iota) {
      O.Formula = compose(K.Sizes, O.Formula, D.Map, D.input(Old));
      O.Extents = D.Domain;
      return D.Gather ? gatheredIndex(O.Formula, D) : New.emit(O);
    }
    if (O.Kind == OpKind::View)
      return obtain(O.Operands[0], demandOn(Id, 0, Want));
    if (O.Kind == OpKind::Gather)
      return gather(Id, Want);
    if (O.Kind == OpKind::Stack)
      return choosePart(Id, Want);
    if (O.Kind == OpKind::Table) {
      O.Operands[0] = inMemory(shaped(O.Operands[0], demandOn(Id, 0, Want), false));
      return New.emit(O);
    }
    for (auto [I, Operand] : enumerate(O.Operands))
      Operand = obtain(Operand, demandOn(Id, I, Want));
    constexpr unsigned CostOfBranch = 24;
    if (D.Gather && O.Function && !edgeRuleOf(O.Function) &&
        (!isHarmless(*O.Function) || estimateCost(*O.Function) > CostOfBranch))
      if (const std::optional<ValueId> Mask = maskOf(D)) {
        O.Function = guarded(O.Function);
        O.Operands.push_back(*Mask);
      }
    return emitElementwise(O, D, 0);
  }

  ValueId choosePart(ValueId Id, DemandId Want) {
    const Op &O = Old[Id];
    auto Part = [&](size_t I) { return obtain(O.Operands[I], demandOn(Id, I, Want)); };
    if (const std::optional<size_t> Only = partOf(O, Want))
      return Part(*Only);
    const Demand &D = *Demands[Want];
    const ValueId Place = D.Gather ? gatheredIndex(D.Map[O.Axis], D)
                                   : New.emit({.Kind = OpKind::Iota,
                                               .Type = indexType(),
                                               .Extents = D.Domain,
                                               .Formula = D.Map[O.Axis]});
    Function *IfEqual = helper("axle.if_equal", {indexType(), indexType(), O.Type, O.Type}, 2,
                               [](IRBuilderBase &B, Function &F) {
                                 return B.CreateSelect(B.CreateICmpEQ(F.getArg(0), F.getArg(1)),
                                                       F.getArg(2), F.getArg(3));
                               });
    ValueId Result = Part(0);
    for (size_t I = 1; I < O.Operands.size(); ++I)
      Result = call(IfEqual, {Place, size(K.Sizes.constant(I)), Part(I), Result}, D, O.Where);
    return Result;
  }

  /// A source that is the same along an axis needs no index there, but that is still checked.
  ValueId gather(ValueId Id, DemandId Want) {
    const Op &O = Old[Id];
    ValueId Result = obtain(O.Operands[0], demandOn(Id, 0, Want));
    for (auto [I, Index] : drop_begin(enumerate(O.Operands)))
      if (const DemandId D = demandOn(Id, I, Want); isChecked(Index) && !Built.contains({Index, D}))
        Result = call(helper("axle.first", {O.Type, indexType()}, 0,
                             [](IRBuilderBase &, Function &F) { return F.getArg(0); }),
                      {Result, obtain(Index, D)}, *Demands[Want], O.Where);
    return Result;
  }

  bool isChecked(ValueId Index) const {
    while (Old[Index].Kind == OpKind::View)
      Index = Old[Index].Operands[0];
    return Old[Index].Kind == OpKind::Map && any_of(instructions(*Old[Index].Function),
                                                    std::mem_fn(&Instruction::mayHaveSideEffects));
  }

  Type *indexType() const { return Type::getInt64Ty(Scalars.getContext()); }

  ValueId size(SizeId Id) {
    return New.emit({.Kind = OpKind::Size, .Type = indexType(), .Formula = {Id, {}}});
  }

  /// A function whose result has the type of the parameter `Like`.
  Function *helper(StringRef Name, ArrayRef<Type *> Parameters, size_t Like,
                   function_ref<Value *(IRBuilderBase &, Function &)> Body) {
    return helperFunction(Scalars, Name, Parameters[Like], Parameters, Body);
  }

  ValueId call(Function *F, ArrayRef<ValueId> Operands, const Demand &D,
               const Location &Where = {}) {
    return emitElementwise({.Kind = OpKind::Map,
                            .Type = F->getReturnType(),
                            .Operands = SmallVector<ValueId, 3>(Operands),
                            .Function = F,
                            .Where = Where},
                           D, 0);
  }

  ValueId inMemory(ValueId Value) {
    const Op &Behind = K[Value].Kind == OpKind::View ? K[K[Value].Operands[0]] : K[Value];
    return Behind.is(op::Lazy) || depthOf(K[Value].Map) > 0
               ? New.materialize(Value, "a function reads its elements by index")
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
    std::optional<ValueId> Sum;
    auto Add = [&](ValueId Term, SizeId Factor) {
      Sum = !Sum && Factor == SizeTable::One
                ? Term
                : call(scaleFunction(Scalars),
                       {Term, size(Factor), Sum ? *Sum : size(SizeTable::Zero)}, D);
    };
    if (Index.Offset != SizeTable::Zero)
      Sum = size(Index.Offset);
    for (auto [Axis, Step] : enumerate(Index.Steps))
      if (Step != SizeTable::Zero)
        Add(obtain(Old[Gather].Operands[Axis + 1], demandOn(Gather, Axis + 1, Outer)), Step);
    for (const Quotient &Q : Index.Quotients)
      Add(call(quotientFunction(Scalars), {gatheredIndex(Q.Of, D), size(Q.Divisor)}, D), Q.Factor);
    return Sum ? *Sum : size(SizeTable::Zero);
  }

  Kernel &K;
  llvm::Module &Scalars;
  Rewriter New;
  const std::vector<Op> &Old;
  const std::vector<unsigned> Uses;
  std::map<Demand, DemandId> DemandIds;
  std::vector<const Demand *> Demands;
  std::vector<SetVector<DemandId>> Wanted;
  std::vector<const char *> Reasons; // not null for the maps that are kept in memory
  std::vector<ValueId> Homes;        // the new ids of all that is read, not computed
  std::vector<bool> IsOnlyStored;    // no fold or scatter computes it
  std::vector<bool> FollowsProduct;  // element by element
  std::vector<bool> Pieces;          // see `onlyPlacesPieces`
  std::vector<unsigned> Views;       // see `viewsBehind`
  std::vector<unsigned> OwnCosts;    // down to the next view
  DenseMap<std::pair<ValueId, DemandId>, ValueId> Built;
  DenseMap<Function *, Function *> Guarded;
};

} // namespace

void sinkViews(Kernel &K, llvm::Module &Scalars) { ViewSinker(K, Scalars).run(); }

} // namespace axlec
