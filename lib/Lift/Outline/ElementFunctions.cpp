#include "ElementFunctions.h"

#include "Lift/FaultSites.h"
#include "Lift/Markers.h"
#include "Lift/Provenance.h"
#include "Outliner.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace axlec {
namespace {

CallInst *closeIn(BasicBlock *Block) {
  Instruction *Last = Block->getTerminator()->getPrevNode();
  return Last && markerOf(Last) == Marker::Close ? cast<CallInst>(Last) : nullptr;
}

/// Cuts out one function, whose Open starts a block and whose Close ends one.
class Cutter {
public:
  Cutter(CallInst &Open, Kernel &K, Diagnoser &Problems)
      : Open(Open), Code(Open.getParent(), closeIn), K(K), Problems(Problems),
        Before(Open.getParent()->getSinglePredecessor()->getTerminator()) {
    Before.SetCurrentDebugLocation(Open.getDebugLoc());
  }

  bool run(FunctionPool &Pool, std::vector<Function *> &Functions) {
    SmallVector<CallInst *> Markers;
    for (BasicBlock *Block : Code.Blocks)
      for (Instruction &I : *Block)
        if (markerOf(&I) != Marker::None && &I != &Open)
          Markers.push_back(cast<CallInst>(&I));
    if (!all_of(Markers, [&](CallInst *Call) { return isAllowed(*Call); }))
      return false;
    if (!Code.Last)
      return Problems.refuse(DiagId::NeverReturns, &Open);
    if (!all_of(Markers, [&](CallInst *Call) { return lower(*Call); }))
      return false;

    // Writes to the kernel's variables have been refused, so what is written here is local.
    SmallPtrSet<const Value *, 8> Locals = writtenVariables();
    auto IsOuterVariable = [&](Value *Pointer) {
      auto *Variable = dyn_cast<AllocaInst>(Pointer);
      return Variable && !Locals.contains(Variable);
    };
    Outliner Copy(Open, IsOuterVariable, Problems);
    for (auto [Index, Element] : Elements)
      Copy.import(Element);
    Copy.copy(Code);
    Value *Result = cast<CallInst>(closeIn(Code.Last)->getArgOperand(0))->getArgOperand(0);
    Functions.push_back(Pool.add(Copy.finish(Copy.import(Result)), name(), Open, Problems));
    if (Problems.failed())
      return false;
    replaceRegion(Functions.size() - 1, Copy.captures().drop_front(Elements.size()));
    return true;
  }

private:
  bool isAllowed(CallInst &Call) {
    Marker Kind = markerOf(&Call);
    bool IsResult =
        Kind == Marker::Put && Call.hasOneUse() && markerOf(Call.user_back()) == Marker::Close;
    if (isQuery(Kind) || IsResult ||
        is_contained(
            {Marker::Operand, Marker::Read, Marker::Close, Marker::Fault, Marker::InFunction},
            Kind))
      return true;
    const bool IndexesOutput = Kind == Marker::Pick && isPlace(&Call);
    return Problems.refuse(IndexesOutput ? DiagId::OutputInFunction : DiagId::ArrayInFunction,
                           &Call);
  }

  void checkIndex(const Value *Index, const CallInst &At) {
    if (const auto *Known = dyn_cast<ConstantInt>(Index); Known && Known->isNegative())
      Problems.warn(WarningId::NegativeIndex, At, {std::to_string(Known->getSExtValue())});
  }

  /// `V` as computed ahead of the function; null if it depends on the elements.
  Value *hoist(Value *V) {
    if (!Code.contains(V))
      return V;
    if (Value *Known = Hoisted.lookup(V))
      return Known;
    auto *I = cast<Instruction>(V);
    if (!isQuery(markerOf(I)) &&
        !(isa<CastInst, BinaryOperator>(I) && isSafeToSpeculativelyExecute(I)))
      return nullptr;
    SmallVector<Value *> Operands;
    for (Value *Operand : I->operands())
      if (!Operands.emplace_back(hoist(Operand)))
        return nullptr;
    Instruction *Copy = Before.Insert(I->clone());
    for (auto [Index, Operand] : enumerate(Operands))
      Copy->setOperand(Index, Operand);
    return Hoisted[V] = Copy;
  }

  Value *loadElement(CallInst &Get, CallInst &Read) {
    Value *Array = Read.getArgOperand(0);
    while (Code.contains(Array) && markerOf(Array) == Marker::Snapshot)
      Array = cast<CallInst>(Array)->getArgOperand(0);
    Array = hoist(Array);
    if (!Array)
      return nullptr;
    unsigned Rank = Read.arg_size() - 1;
    Value *&Table = Tables[Array];
    if (!Table)
      Table = createMarker(Before, Marker::Table, tableType(Get.getContext(), Rank), Array);

    IRBuilder<> Builder(&Get);
    for (unsigned Axis = 1; Axis <= Rank; ++Axis) {
      checkIndex(Read.getArgOperand(Axis), Read);
      Value *&Extent = Extents[{Array, Axis}];
      if (!Extent)
        Extent = createMarker(Before, Marker::Extent, Before.getInt64Ty(),
                              {Array, Before.getInt32(Axis - 1)});
      emitBoundsCheck(Builder, K, Problems.locate(Read).line(), Read.getArgOperand(Axis), Extent);
    }
    const SmallVector<Value *> Indices(drop_begin(Read.args()));
    return Builder.CreateLoad(Get.getType(),
                              addressInTable(Builder, Table, Get.getType(), Indices));
  }

  bool lowerFault(CallInst &Call) {
    auto *What = dyn_cast<ConstantInt>(Call.getArgOperand(0));
    if (!What)
      return Problems.refuse(DiagId::UnsupportedConstruct, &Call, {"Axle's markers directly"});
    // With --check-bounds, only this is left of such a read.
    if (What->equalsInt(static_cast<uint64_t>(format::Fault::element_index)))
      checkIndex(Call.getArgOperand(1), Call);
    IRBuilder<> Builder(&Call);
    emitFault(Builder, K,
              {static_cast<format::Fault>(What->getZExtValue()), Problems.locate(Call).line()},
              Call.getArgOperand(1), Call.getArgOperand(2));
    return true;
  }

  /// Leaves no use of a marker that yields a scalar.
  bool lower(CallInst &Call) {
    Marker Kind = markerOf(&Call);
    if (Kind == Marker::InFunction)
      Call.replaceAllUsesWith(ConstantInt::get(Call.getType(), 1));
    if (Kind == Marker::Fault)
      return lowerFault(Call);
    if (!isQuery(Kind) || Kind == Marker::Snapshot)
      return true;
    auto *Source = dyn_cast<CallInst>(Call.getArgOperand(0));
    Marker From = Source && Code.contains(Source) ? markerOf(Source) : Marker::None;
    Value *Lowered;
    if (From == Marker::Operand) {
      // It stands for the parameter until the code has been copied.
      uint64_t Index = cast<ConstantInt>(Source->getArgOperand(0))->getZExtValue();
      Lowered = Elements[Index] = Before.Insert(new FreezeInst(PoisonValue::get(Call.getType())));
    } else {
      Lowered = From == Marker::Read ? loadElement(Call, *Source) : hoist(&Call);
    }
    if (!Lowered)
      return Problems.refuse(DiagId::UnknownArray, &Call);
    Call.replaceAllUsesWith(Lowered);
    return true;
  }

  SmallPtrSet<const Value *, 8> writtenVariables() const {
    SmallVector<const Value *> Objects;
    for (BasicBlock *Block : Code.Blocks)
      for (Instruction &I : *Block)
        for (Access Each : accessesOf(I))
          if (Each.Writes)
            getUnderlyingObjects(Each.Pointer, Objects, nullptr, 0);
    return {Objects.begin(), Objects.end()};
  }

  std::string name() {
    for (BasicBlock *Block : Code.Blocks)
      for (Instruction &I : *Block)
        if (std::string Name = Problems.userFunctionBetween(Open, I); !Name.empty())
          return Name;
    return "lambda";
  }

  void replaceRegion(unsigned Index, ArrayRef<Value *> Captures) {
    SmallVector<Value *> Operands{Before.getInt32(Index)};
    for (Value *Capture : Captures) {
      if (auto *Variable = dyn_cast<AllocaInst>(Capture))
        Capture = Before.CreateAlignedLoad(contentsType(*Variable), Variable, Variable->getAlign());
      Operands.push_back(Capture);
    }
    auto *Signature = FunctionType::get(Before.getInt64Ty(), Before.getInt32Ty(), true);
    closeIn(Code.Last)->replaceAllUsesWith(
        Before.CreateCall(declareMarker(*Open.getModule(), Marker::Function, Signature), Operands));
    Before.GetInsertPoint()->setSuccessor(0, Code.Last->getSingleSuccessor());

    // Only an uninitialised local can carry a value from here to a later copy of this code.
    for (BasicBlock *Block : Code.Blocks)
      for (Instruction &I : *Block)
        if (!I.use_empty())
          I.replaceUsesWithIf(UndefValue::get(I.getType()),
                              [&](Use &Each) { return !Code.contains(Each.getUser()); });
  }

  CallInst &Open;
  Region Code;
  Kernel &K;
  Diagnoser &Problems;
  IRBuilder<> Before;
  std::map<uint64_t, Value *> Elements;
  DenseMap<Value *, Value *> Hoisted, Tables;
  DenseMap<std::pair<Value *, unsigned>, Value *> Extents;
};

} // namespace

bool cutElementFunctions(Function &Entry, FunctionPool &Pool, std::vector<Function *> &Functions,
                         Kernel &K, Diagnoser &Problems) {
  SmallVector<CallInst *> Fences;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Entry))
    for (Instruction &I : *Block)
      if (Marker Kind = markerOf(&I); Kind == Marker::Open || Kind == Marker::Close)
        Fences.push_back(cast<CallInst>(&I));

  // Backwards, so that each instruction moves once.
  for (CallInst *Fence : reverse(Fences))
    Fence->getParent()->splitBasicBlock(markerOf(Fence) == Marker::Open ? Fence
                                                                        : Fence->getNextNode());
  for (CallInst *Fence : Fences)
    if (markerOf(Fence) == Marker::Open && !Cutter(*Fence, K, Problems).run(Pool, Functions))
      return false;
  removeUnreachableBlocks(Entry);
  for (Instruction &I : make_early_inc_range(instructions(Entry)))
    if (markerOf(&I) == Marker::InFunction) {
      I.replaceAllUsesWith(Constant::getNullValue(I.getType()));
      I.eraseFromParent();
    }
  return true;
}

} // namespace axlec
