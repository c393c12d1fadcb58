// Pointers have become integers by now, so this follows the bytes. Where it loses the trail, it
// takes a value for harmless.
#include "Addresses.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/KnownBits.h"

#include <map>
#include <numeric>
#include <set>

using namespace llvm;

namespace axlec {
namespace {

/// Where the addresses in a value start, in bytes.
using Offsets = std::set<int64_t>;

/// Some byte of an object: `Offset`, plus any multiple of `Stride`.
struct Spot {
  const Value *Object;
  int64_t Offset, Stride;

  auto operator<=>(const Spot &) const = default;
};

Spot spotOf(const Value *Pointer, const DataLayout &Layout) {
  Spot Found{Pointer->stripPointerCasts(), 0, 0};
  while (const auto *Step = dyn_cast<GEPOperator>(Found.Object)) {
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Fixed(64, 0);
    if (!Step->collectOffset(Layout, 64, Indices, Fixed))
      break;
    Found.Offset += Fixed.getSExtValue();
    for (const auto &[Index, Scale] : Indices) {
      const unsigned Zeros = computeKnownBits(Index, Layout).countMinTrailingZeros();
      Found.Stride = std::gcd(Found.Stride, Scale.getSExtValue() << std::min(Zeros, 16U));
    }
    Found.Object = Step->getPointerOperand()->stripPointerCasts();
  }
  return Found;
}

/// Follows addresses through one call of a scalar function.
class Tracer {
public:
  explicit Tracer(const DataLayout &Layout) : Layout(Layout) {}

  Offsets resultOf(Function &F, ArrayRef<Offsets> Arguments) {
    for (auto [Parameter, Given] : zip_equal(F.args(), Arguments))
      Held[&Parameter] = Given;
    const ReversePostOrderTraversal<Function *> Order(&F);
    Offsets Result;
    // The second round sees what comes round a loop.
    for (unsigned Round = 0; Round < (F.size() > 1 ? 2 : 1); ++Round)
      for (BasicBlock *Block : Order)
        for (Instruction &I : *Block)
          if (isa<ReturnInst>(I))
            Result.merge(in(I.getOperand(0)));
          else if (Offsets Found = yieldedBy(I); !Found.empty())
            Held[&I] = std::move(Found);
    return Result;
  }

  Offsets in(const Value *V) {
    if (isa<GlobalValue, AllocaInst>(V))
      return {0};
    if (const auto *Expression = dyn_cast<ConstantExpr>(V))
      return derivedBy(*cast<Operator>(Expression));
    const auto *Whole = dyn_cast<ConstantAggregate>(V);
    if (!Whole)
      return Held.lookup(V);
    if (const auto Known = Held.find(V); Known != Held.end())
      return Known->second;
    Offsets Found;
    for (const Use &Part : Whole->operands())
      for (const int64_t Offset : in(Part))
        Found.insert(offsetOf(Whole->getType(), Part.getOperandNo()) + Offset);
    return Held[V] = Found;
  }

private:
  int64_t sizeOf(Type *Of) const { return Layout.getTypeAllocSize(Of); }

  int64_t offsetOf(Type *Whole, ArrayRef<unsigned> Path) const {
    int64_t Offset = 0;
    for (const unsigned Index : Path) {
      Type *Part = GetElementPtrInst::getTypeAtIndex(Whole, Index);
      auto *Struct = dyn_cast<StructType>(Whole);
      Offset += Struct ? int64_t(Layout.getStructLayout(Struct)->getElementOffset(Index))
                       : Index * sizeOf(Part);
      Whole = Part;
    }
    return Offset;
  }

  Offsets yieldedBy(const Instruction &I) {
    if (const auto *Load = dyn_cast<LoadInst>(&I)) {
      const bool FitsAddress = !I.getType()->isFloatingPointTy() && sizeOf(I.getType()) >= 8;
      return FitsAddress ? read(Load->getPointerOperand(), sizeOf(I.getType())) : Offsets{};
    }
    if (const auto *Store = dyn_cast<StoreInst>(&I))
      write(Store->getPointerOperand(), in(Store->getValueOperand()));
    if (const auto *Copy = dyn_cast<MemTransferInst>(&I))
      if (const auto *Bytes = dyn_cast<ConstantInt>(Copy->getLength()))
        write(Copy->getRawDest(), read(Copy->getRawSource(), Bytes->getSExtValue()));

    Offsets Found;
    if (const auto *Extract = dyn_cast<ExtractValueInst>(&I)) {
      const Value *Whole = Extract->getAggregateOperand();
      for (const int64_t Offset : in(Whole))
        if (const int64_t Into = Offset - offsetOf(Whole->getType(), Extract->getIndices());
            Into >= 0 && Into < sizeOf(I.getType()))
          Found.insert(Into);
    } else if (const auto *Insert = dyn_cast<InsertValueInst>(&I)) {
      const Value *Part = Insert->getInsertedValueOperand();
      const int64_t Start = offsetOf(I.getType(), Insert->getIndices());
      Found = in(Insert->getAggregateOperand());
      Found.erase(Found.lower_bound(Start), Found.lower_bound(Start + sizeOf(Part->getType())));
      for (const int64_t Offset : in(Part))
        Found.insert(Start + Offset);
    } else if (isa<PHINode, SelectInst, FreezeInst>(I)) {
      for (const Value *Operand : I.operands())
        Found.merge(in(Operand));
    } else {
      Found = derivedBy(*cast<Operator>(&I));
    }
    return Found;
  }

  /// The distance between two addresses, or the low bits of one, mean the same on the host.
  Offsets derivedBy(const Operator &Step) {
    const unsigned Code = Step.getOpcode();
    if (Code == Instruction::GetElementPtr ||
        (Instruction::isCast(Code) && sizeOf(Step.getType()) >= 8))
      return in(Step.getOperand(0));
    if (!Instruction::isBinaryOp(Code))
      return {};
    const auto *Mask = dyn_cast<ConstantInt>(Step.getOperand(1));
    if (Code == Instruction::URem || (Code == Instruction::And && Mask && !Mask->isNegative()))
      return {};
    return in(Step.getOperand(0)).empty() == in(Step.getOperand(1)).empty() ? Offsets{}
                                                                            : Offsets{0};
  }

  void write(const Value *Pointer, const Offsets &Addresses) {
    for (const int64_t Offset : Addresses) {
      Spot At = spotOf(Pointer, Layout);
      At.Offset += Offset;
      Written.insert(At);
    }
  }

  Offsets read(const Value *Pointer, int64_t Bytes) {
    const Spot From = spotOf(Pointer, Layout);
    Offsets Found;
    auto Add = [&](int64_t Offset, int64_t Stride) {
      Stride = std::gcd(Stride, From.Stride);
      int64_t Into = Offset - From.Offset;
      if (Stride != 0)
        Into = (Into % Stride + Stride) % Stride;
      for (; Into >= 0 && Into < Bytes; Into += Stride != 0 ? Stride : Bytes)
        Found.insert(Into);
    };
    if (const auto *Global = dyn_cast<GlobalVariable>(From.Object)) {
      if (Global->hasInitializer())
        for (const int64_t Offset : in(Global->getInitializer()))
          Add(Offset, 0);
    } else if (isa<AllocaInst>(From.Object)) {
      for (const Spot &Each : Written)
        if (Each.Object == From.Object)
          Add(Each.Offset, Each.Stride);
    }
    return Found;
  }

  const DataLayout &Layout;
  DenseMap<const Value *, Offsets> Held;
  std::set<Spot> Written;
};

} // namespace

bool checkAddresses(const Kernel &K, const DataLayout &Layout, Diagnoser &Problems) {
  std::vector<Offsets> Held(K.Ops.size());
  // The operation that first yielded each value's addresses.
  std::vector<ValueId> Origins(K.Ops.size());
  std::map<std::pair<Function *, std::vector<Offsets>>, Offsets> Results;

  for (const auto [Id, Each] : enumerate(K.Ops)) {
    Origins[Id] = Id;
    std::vector<Offsets> Given;
    for (const ValueId Operand : Each.Operands)
      if (!Given.emplace_back(Held[Operand]).empty())
        Origins[Id] = Origins[Operand];
    if (Each.is(op::Writer) && !Given[1].empty())
      return Problems.refuseAt(DiagId::DeviceAddress, K[Origins[Each.Operands[1]]].Where);

    if (Each.Function && Each.Kind != OpKind::Sort) {
      if (Each.is(op::Fold))
        Given.insert(Given.begin(), Offsets(Given.front()));
      const auto [Known, IsNew] = Results.try_emplace({Each.Function, Given});
      if (IsNew)
        Known->second = Tracer(Layout).resultOf(*Each.Function, Given);
      Held[Id] = Known->second;
    } else if (Each.Kind == OpKind::Constant) {
      Held[Id] = Tracer(Layout).in(Each.Value);
    } else if (!Given.empty() && !Each.is(op::Writer) && Each.Kind != OpKind::Table) {
      Held[Id] = *max_element(Each.Kind == OpKind::Stack ? ArrayRef(Given) : Given.front(),
                              [](auto &A, auto &B) { return A.size() < B.size(); });
    }
  }
  return true;
}

} // namespace axlec
