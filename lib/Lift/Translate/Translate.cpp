#include "Translate.h"

#include "FlowLifter.h"
#include "Lift/Check/Addresses.h"
#include "Lift/Check/Associativity.h"
#include "Lift/Markers.h"
#include "ScalarLifter.h"
#include "Selections.h"
#include "SizeLifter.h"
#include "Summaries.h"
#include "axle/index.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace axlec {
namespace {

/// One marker's operands. Each accessor records a problem if it must, and then gives a harmless
/// value.
class Operands {
public:
  Operands(CallInst &Call, const DenseMap<Value *, Array> &Handles, FlowLifter &Steps,
           Diagnoser &Problems)
      : Call(Call), Handles(Handles), Steps(Steps), Problems(Problems) {}

  Array array(unsigned Index) {
    auto Known = Handles.find(Call.getArgOperand(Index));
    if (Known != Handles.end())
      return Known->second;
    Problems.refuse(DiagId::UnknownArray, &Call);
    return {};
  }

  /// With its own length, if it is a selection.
  Array dense(unsigned Index) { return Steps.compacted(array(Index)); }
  SizeId size(unsigned Index) { return Steps.onHost(Call.getArgOperand(Index), Call); }

  /// A constant from `Least` up to but not including `End`.
  int number(unsigned Index, int64_t Least, int64_t End) {
    auto *Number = dyn_cast<ConstantInt>(Call.getArgOperand(Index));
    if (Number && Number->getSExtValue() >= Least && Number->getSExtValue() < End)
      return Number->getSExtValue();
    Problems.refuse(DiagId::Internal, &Call, {"a marker's operand is not a constant in range"});
    return 0;
  }
  bool flag(unsigned Index) { return number(Index, 0, 2); }
  /// A bit for each that a reduction folds.
  unsigned axes(unsigned Index, int Rank) {
    using axle::detail::several_axes;
    const int Axis = number(Index, AllAxes, several_axes + (1 << Rank));
    return axle::detail::folded_axes(Axis > several_axes ? Axis : number(Index, AllAxes, Rank),
                                     Rank);
  }

  SmallVector<Array> arraysFrom(unsigned First) {
    return map_to_vector(seq(First, Call.arg_size()), [&](unsigned Index) { return array(Index); });
  }
  Shape sizesFrom(unsigned First) {
    Shape All;
    for (unsigned Index : seq(First, Call.arg_size()))
      All.push_back(size(Index));
    return All;
  }

private:
  CallInst &Call;
  const DenseMap<Value *, Array> &Handles;
  FlowLifter &Steps;
  Diagnoser &Problems;
};

class Translator {
public:
  Translator(Function &Entry, const Flow &Ways, ArrayRef<Function *> ElementFunctions,
             FunctionPool &Pool, Kernel &K, Diagnoser &Problems)
      : Entry(Entry), ElementFunctions(ElementFunctions), K(K), Problems(Problems),
        Regions(formScalarRegions(Entry)), Control(Entry), Sizes(K.Sizes, Control),
        Arrays(K, Pool, *Entry.getParent()), Selected(Arrays, K, Pool, Entry.getContext()),
        Summed(Arrays, Selected, K.Sizes), Scalars(Arrays, Pool, Problems),
        Steps(Ways, K, Pool, Arrays, Selected, Scalars, Sizes, Handles, Problems) {}

  bool run() {
    for (BasicBlock *Block = &Entry.front(); Block && !Problems.failed();
         Block = Block->getSingleSuccessor()) {
      auto Found = Regions.find(Block);
      if (Found == Regions.end()) {
        liftBlock(*Block, true);
        continue;
      }
      for (BasicBlock *Each : Found->second.Blocks)
        liftBlock(*Each, false);
      if (!Problems.failed())
        Scalars.lift(Found->second);
      Block = Found->second.Last;
    }
    if (!Problems.failed())
      Selected.addLengths();
    return !Problems.failed();
  }

  std::optional<LiftedBlocks> blocks() { return Steps.finish(); }

private:
  void liftBlock(BasicBlock &Block, bool WithScalars) {
    for (Instruction &I : Block) {
      if (Problems.failed())
        return;
      if (Marker Kind = markerOf(&I); Kind != Marker::None)
        liftMarker(cast<CallInst>(I), Kind);
      else if (WithScalars)
        Scalars.lift(I);
    }
  }

  void liftMarker(CallInst &Call, Marker Kind) {
    Operands In(Call, Handles, Steps, Problems);
    Arrays.setLocation(Problems.locate(Call));
    std::optional<Array> Result;
    switch (Kind) {
    case Marker::Enter:
      Summed.forget();
      Steps.enter(Call);
      break;
    case Marker::Join:
      break;
    case Marker::Leave:
      Steps.leave(Call);
      break;
    case Marker::Put:
      Result = Arrays.whole(Scalars.valueOf(Call.getArgOperand(0)));
      break;
    case Marker::Parameter:
      Result = liftParameter(In);
      break;
    case Marker::Iota:
      Result = Arrays.iota(In.sizesFrom(1));
      break;
    case Marker::Function:
      liftFunction(Call, In);
      break;
    case Marker::Map:
    case Marker::Reduce:
    case Marker::Scan:
      Result = liftApplication(Call, Kind, In);
      break;
    case Marker::Summary:
      Result = liftSummary(Call, In);
      break;
    case Marker::Stack:
    case Marker::Sweep:
      Result = liftSideBySide(Call, Kind, In);
      break;
    case Marker::Sort:
      Result = liftSort(Call, In);
      break;
    case Marker::Assign:
      liftAssign(Call, In);
      break;
    case Marker::Require:
      liftRequire(Call, In);
      break;
    default:
      Result = liftOnArray(Call, Kind, In);
    }
    if (Result && Result->rank() + Result->Picked.size() > axle::detail::max_rank)
      Problems.refuse(
          DiagId::Limit, &Call,
          {std::to_string(axle::detail::max_rank), "axes in a view, with those indexed from data"});
    if (Result)
      Handles[&Call] = std::move(*Result);
  }

  std::optional<Array> liftParameter(Operands &In) {
    unsigned Index = In.number(0, 0, K.Parameters.size());
    auto Use = static_cast<format::Access>(In.number(1, 1, 4));
    unsigned Rank = In.number(2, 0, axle::detail::max_rank + 1);
    Array Prototype = In.array(3);
    if (Problems.failed())
      return std::nullopt;
    return Arrays.parameter(Index, Use, Rank, Arrays.typeOf(Prototype.Base));
  }

  void liftFunction(CallInst &Call, Operands &In) {
    Closure &F = Closures[&Call];
    F.Function = ElementFunctions[In.number(0, 0, ElementFunctions.size())];
    for (Value *Capture : drop_begin(Call.args()))
      F.Captures.push_back(Scalars.valueOf(Capture));
  }

  void liftRequire(CallInst &Call, Operands &In) {
    auto What = static_cast<format::Fault>(In.number(1, 0, UINT8_MAX));
    Value *Holds = Call.getArgOperand(0), *A = Call.getArgOperand(2), *B = Call.getArgOperand(3);
    if (Sizes.lift(Holds) && Sizes.lift(A) && Sizes.lift(B)) {
      Arrays.require(In.size(0), What, {In.size(2)}, {In.size(3)});
      return;
    }
    ValueId Condition = Scalars.valueOf(Holds), First = Scalars.valueOf(A);
    Arrays.requireOnDevice(Condition, What, First, Scalars.valueOf(B));
  }

  /// Operands that meet element by element.
  SmallVector<Array> combined(SmallVector<Array> Xs) {
    return Problems.failed() || Selected.compatible(Xs) ? Xs : dense(std::move(Xs));
  }

  SmallVector<Array> dense(SmallVector<Array> Xs) {
    for (Array &X : Xs)
      X = Steps.compacted(X);
    return Xs;
  }

  /// Whether the marker needs the places that the elements of its first operand have in a
  /// selection.
  static bool needsPositions(Marker Kind) {
    return is_contained({Marker::Slice, Marker::Permute, Marker::Reshape, Marker::Slide,
                         Marker::Extend, Marker::Scratch, Marker::InsertAxis, Marker::Pick,
                         Marker::Read, Marker::Table, Marker::Gather},
                        Kind);
  }

  Closure closure(CallInst &Call, unsigned Index) {
    Closure F = Closures.lookup(Call.getArgOperand(Index));
    if (!F.Function)
      Problems.refuse(DiagId::UnknownArray, &Call);
    return F;
  }

  std::optional<Array> liftSummary(CallInst &Call, Operands &In) {
    const Array X = In.array(6);
    // An outer reduction may fold the terms again, after a store to them.
    const Summary Given{closure(Call, 0), closure(Call, 3), Arrays.snapshot(In.array(1)),
                        Arrays.snapshot(In.array(4)), In.axes(2, X.rank())};
    return Problems.failed() ? std::nullopt : std::optional(Summed.lift(Call, Given, X));
  }

  std::optional<Array> liftApplication(CallInst &Call, Marker Kind, Operands &In) {
    const Closure F = closure(Call, 0);
    if (Kind == Marker::Map) {
      SmallVector<Array> Xs = combined(In.arraysFrom(1));
      return Problems.failed() ? Array{} : Selected.map(F, Xs);
    }
    Array X = In.array(1);
    const unsigned Along =
        Kind == Marker::Reduce ? In.axes(2, X.rank()) : In.number(2, 0, X.rank());
    bool Flag = In.flag(3);
    if (Problems.failed())
      return std::nullopt;
    // Axle's own operators may give one result in several forms.
    if (is_contained({"reduce", "scan", "exclusive_scan", "reduce_by_key"},
                     Problems.calleeOfUser(Call)))
      checkAssociativity(K, *F.Function, X.Base, F.Captures, Call, Problems);
    return Kind == Marker::Reduce ? Selected.reduce(F, X, Along, Flag)
                                  : Selected.scan(F, X, Along, Flag);
  }

  std::optional<Array> liftSideBySide(CallInst &Call, Marker Kind, Operands &In) {
    const bool Stacks = Kind == Marker::Stack;
    const SmallVector<Array> Xs = dense(In.arraysFrom(Stacks ? 1 : 2));
    const unsigned Axis = In.number(Stacks ? 0 : 1, 0, axle::detail::max_rank);
    const Closure F = Stacks ? Closure{} : closure(Call, 0);
    if (Problems.failed())
      return std::nullopt;
    return Stacks ? Arrays.stack(Xs, Axis) : Arrays.sweep(F, Xs, Axis);
  }

  std::optional<Array> liftSort(CallInst &Call, Operands &In) {
    const Closure F = closure(Call, 0);
    const Array X = In.dense(1), First = In.array(4);
    const unsigned Axis = In.number(2, 0, X.rank());
    const auto Orders = ordering(In.number(3, 1, int(ordering::comparisons) + 1));
    const SizeId Count = In.size(5);
    return Problems.failed() ? std::nullopt
                             : std::optional(Arrays.sort(F, Orders, X, Axis, First, Count));
  }

  void liftAssign(CallInst &Call, Operands &In) {
    const Marker Kind = markerOf(Call.getArgOperand(0));
    auto *Reading = dyn_cast<CallInst>(Call.getArgOperand(0));
    if ((Kind != Marker::Gather && Kind != Marker::Select) || !isPlace(Reading->getArgOperand(0))) {
      Problems.refuse(DiagId::LostStore, &Call);
      return;
    }
    SmallVector<Array> Xs = Operands(*Reading, Handles, Steps, Problems).arraysFrom(0);
    const Array Place = std::exchange(Xs[0], In.array(1));
    if (Kind == Marker::Select) {
      const Array Mask = Steps.compacted(Xs[1]);
      if (!Problems.failed() && !Selected.compatible({In.array(0), Xs[0]}))
        Problems.refuse(DiagId::MaskedStore, &Call);
      if (!Problems.failed())
        Selected.assign(Place, Mask, Xs[0]);
      return;
    }
    Xs = combined(std::move(Xs));
    if (Problems.failed())
      return;
    const auto *Chosen = find_if(Xs, [](const Array &X) { return X.Mask.has_value(); });
    if (Chosen != Xs.end())
      Arrays.scatter(Place, Xs[0], Arrays.whole(*Chosen->Mask), ArrayRef(Xs).drop_front(),
                     merge::replace);
    else
      Arrays.assign(Place, Xs[0], ArrayRef(Xs).drop_front());
  }

  /// For the markers whose first operand is an array.
  std::optional<Array> liftOnArray(CallInst &Call, Marker Kind, Operands &In) {
    Array X = Call.arg_empty() ? Array{} : needsPositions(Kind) ? In.dense(0) : In.array(0);
    if (Problems.failed())
      return std::nullopt;
    switch (Kind) {
    case Marker::Get:
      if (Call.getType() != Arrays.typeOf(X.Base) || X.rank() != 0)
        Problems.refuse(DiagId::UnknownArray, &Call);
      else
        Scalars.define(&Call, Arrays.value(X));
      return std::nullopt;
    case Marker::Extent:
      defineLength(Call, X, Arrays.extent(X, In.size(1)));
      return std::nullopt;
    case Marker::Size:
      defineLength(Call, X, K.Sizes.product(X.Extents));
      return std::nullopt;
    case Marker::Capacity:
      defineSize(Call, K.Sizes.product(X.Extents));
      return std::nullopt;
    case Marker::Table:
      Scalars.define(&Call, Arrays.table(X));
      return std::nullopt;
    case Marker::Return:
      Selected.addResult(X, In.flag(1));
      return std::nullopt;
    case Marker::Store:
      if (const Array Stored = In.dense(1); !Problems.failed())
        Arrays.store(X, Stored);
      return std::nullopt;
    case Marker::Snapshot:
      return Arrays.snapshot(X);
    case Marker::Read:
      return Arrays.read(X, subscripts(Call));
    case Marker::Reshape:
      return Arrays.reshape(X, In.sizesFrom(1));
    case Marker::Gather:
    case Marker::Select:
    case Marker::Compact:
    case Marker::Scatter:
      return liftIndexed(Call, Kind, In, X);
    case Marker::Scratch:
      return Arrays.scratch(X);
    case Marker::Rolled:
      return liftRolled(Call, In, X);
    case Marker::Extend:
      return liftExtend(In, X);
    case Marker::Product:
      K.Ops[X.Base].Factors = factors(In.number(1, 1, int(factors::doubles) + 1));
      return X;
    case Marker::Position:
      return Selected.position(X, In.number(1, AllAxes, X.rank()));
    default:
      return liftView(Call, Kind, In, X);
    }
  }

  Array liftRolled(CallInst &Call, Operands &In, const Array &X) {
    const unsigned Axis = In.number(1, 0, X.rank());
    const std::optional<SizeId> Shift = Sizes.lift(Call.getArgOperand(2));
    return !Shift || X.Mask || Problems.failed() ? In.array(3) : Arrays.rolled(X, Axis, *Shift);
  }

  std::optional<Array> liftExtend(Operands &In, const Array &X) {
    const auto How = beyond(In.number(1, 0, int(beyond::reflect) + 1));
    const Array Fill = In.dense(2);
    const Shape Widths = In.sizesFrom(3);
    return Problems.failed() ? std::nullopt : std::optional(Arrays.extend(X, How, Fill, Widths));
  }

  std::optional<Array> liftIndexed(CallInst &Call, Marker Kind, Operands &In, const Array &X) {
    const auto How =
        merge(Kind == Marker::Scatter ? In.number(1, 0, int(merge::largest_unsigned) + 1) : 0);
    const SmallVector<Array> Xs = combined(In.arraysFrom(Kind == Marker::Select    ? 0
                                                         : Kind == Marker::Scatter ? 2
                                                                                   : 1));
    if (Kind == Marker::Compact && !Xs[0].Mask)
      Problems.refuse(DiagId::UnknownArray, &Call);
    if (Problems.failed())
      return std::nullopt;
    if (Kind == Marker::Gather)
      return Selected.gather(X, Xs);
    if (Kind == Marker::Select)
      return Selected.select(Xs[0], Xs[1]);
    if (Kind == Marker::Compact)
      Selected.compact(X, Xs[0]);
    else
      Selected.scatter(X, Xs, How);
    return std::nullopt;
  }

  std::optional<Array> liftView(CallInst &Call, Marker Kind, Operands &In, const Array &X) {
    if (Kind == Marker::InsertAxis)
      return Arrays.insertAxis(X, In.number(1, 0, X.rank() + 1));
    if (Kind == Marker::Permute)
      return Arrays.permute(
          X, map_to_vector(seq(1U, Call.arg_size()), [&](unsigned Index) -> unsigned {
            return In.number(Index, 0, X.rank());
          }));
    if (Kind == Marker::Slide)
      return Arrays.slide(X, In.number(1, 0, 1 << X.rank()), In.size(2), In.flag(3));
    if (Kind != Marker::Slice && Kind != Marker::Pick) {
      Problems.refuse(DiagId::UnsupportedConstruct, &Call, {"Axle's markers directly"});
      return std::nullopt;
    }
    unsigned Axis = In.number(1, 0, X.rank());
    if (Value *Index = Call.getArgOperand(2); Kind == Marker::Pick && !Sizes.lift(Index))
      return Arrays.pickOnDevice(X, Axis, Scalars.valueOf(Index));
    Shape Bounds = In.sizesFrom(2);
    if (Problems.failed())
      return std::nullopt;
    return Kind == Marker::Pick ? Arrays.pick(X, Axis, Bounds[0])
                                : Arrays.slice(X, Axis, Bounds[0], Bounds[1], Bounds[2]);
  }

  SmallVector<Subscript> subscripts(CallInst &Read) {
    SmallVector<Subscript> All;
    for (Value *Index : drop_begin(Read.args())) {
      std::optional<SizeId> OnHost = Sizes.lift(Index);
      All.push_back({OnHost, OnHost ? 0 : Scalars.valueOf(Index)});
    }
    return All;
  }

  void defineLength(CallInst &Call, const Array &X, SizeId Full) {
    if (X.Mask)
      Scalars.define(&Call, Selected.count(X));
    else
      defineSize(Call, Full);
  }

  void defineSize(CallInst &Call, SizeId Size) {
    Sizes.define(&Call, Size);
    Scalars.define(&Call, Arrays.sizeValue(Size));
  }

  Function &Entry;
  ArrayRef<Function *> ElementFunctions;
  Kernel &K;
  Diagnoser &Problems;
  DenseMap<BasicBlock *, Region> Regions;
  Spine Control;
  SizeLifter Sizes;
  ArrayBuilder Arrays;
  Selections Selected;
  Summaries Summed;
  ScalarLifter Scalars;
  DenseMap<Value *, Array> Handles;
  DenseMap<Value *, Closure> Closures;
  FlowLifter Steps;
};

/// All scalar code has been lifted, also what only served for extents.
void dropUnusedOps(Kernel &K) {
  K.keepOnly([&](ValueId Id) { return K[Id].is(op::Version) || K[Id].Kind == OpKind::Guard; });
}

} // namespace

bool translate(Function &Entry, const Flow &Ways, ArrayRef<Function *> ElementFunctions,
               FunctionPool &Pool, Kernel &K, Diagnoser &Problems) {
  Translator Lifter(Entry, Ways, ElementFunctions, Pool, K, Problems);
  if (!Lifter.run())
    return false;
  std::optional<LiftedBlocks> Blocks = Lifter.blocks();
  if (!Blocks)
    dropUnusedOps(K);
  if (!checkAddresses(K, Entry.getDataLayout(), Problems))
    return false;
  if (Blocks)
    splitBlocks(K, std::move(*Blocks));
  for_each(K.Blocks, dropUnusedOps);
  return true;
}

} // namespace axlec
