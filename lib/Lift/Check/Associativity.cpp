#include "Associativity.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Format.h"

#include <cmath>

using namespace llvm;

namespace axlec {
namespace {

// Small and positive, as even an operator that saturates or takes remainders expects them. A byte
// may be a bool.
constexpr unsigned SampleCount = 8;
constexpr int Integers[SampleCount] = {2, 3, 5, 1, 4, 7, 6, 9};
constexpr int Bytes[SampleCount] = {0, 0, 0, 1, 1, 1, 0, 1};
constexpr double Reals[SampleCount] = {0.5, 1.25, 0.875, 2, 0.25, 1.5, 3, 0.625};
/// For what is the same for all elements, such as a modulus or a rate.
constexpr int IntegerScalar = 101;
constexpr double RealScalar = 0.75;

/// Of the largest number in sight. 16-bit floats are this coarse.
constexpr double Tolerance = 1.0 / 64;

/// Every field gets the same number, which satisfies most rules that relate them.
Constant *filled(Type *Of, int Integer, int Byte, double Real) {
  if (auto *Struct = dyn_cast<StructType>(Of)) {
    SmallVector<Constant *> Fields;
    for (Type *Field : Struct->elements())
      if (!Fields.emplace_back(filled(Field, Integer, Byte, Real)))
        return nullptr;
    return ConstantStruct::get(Struct, Fields);
  }
  if (Of->isFloatingPointTy())
    return ConstantFP::get(Of, Real);
  if (!Of->isIntegerTy())
    return nullptr;
  return Of->getIntegerBitWidth() <= 8 ? ConstantInt::get(Of, Byte)
                                       : ConstantInt::getSigned(Of, Integer);
}

/// Runs scalar functions on constants, with LLVM's folding. It gives up on variables in memory.
class Interpreter {
public:
  Constant *call(Function &F, ArrayRef<Constant *> Arguments) {
    if (is_contained(Arguments, nullptr))
      return nullptr;
    Known.clear();
    for (auto [Parameter, Given] : zip_equal(F.args(), Arguments))
      Known[&Parameter] = Given;
    for (BasicBlock *Block = &F.front(), *Previous = nullptr; Block;) {
      SmallVector<std::pair<Value *, Constant *>> Incoming;
      for (PHINode &Phi : Block->phis())
        Incoming.emplace_back(&Phi, valueOf(Phi.getIncomingValueForBlock(Previous)));
      for (auto [Phi, Given] : Incoming)
        Known[Phi] = Given;
      Instruction *Last = Block->getTerminator();
      for (Instruction &I : make_range(Block->getFirstNonPHIIt(), Last->getIterator()))
        if (!execute(I))
          return nullptr;
      if (auto *Return = dyn_cast<ReturnInst>(Last))
        return valueOf(Return->getReturnValue());
      Previous = std::exchange(Block, ++Steps < MaxSteps ? successorOf(*Last) : nullptr);
    }
    return nullptr;
  }

private:
  static constexpr unsigned MaxSteps = 20'000;

  Constant *valueOf(Value *V) const { return isa<Constant>(V) ? cast<Constant>(V) : Known.at(V); }

  bool execute(Instruction &I) {
    static const TargetLibraryInfoImpl Linux{Triple("x86_64-unknown-linux-gnu")};
    static const TargetLibraryInfo Library(Linux);
    if (isa<AssumeInst>(I))
      return true;
    if (++Steps >= MaxSteps || isa<AllocaInst>(I) || I.getType()->isVoidTy())
      return false;
    SmallVector<Constant *> Operands;
    for (Value *Operand : I.operands())
      Operands.push_back(valueOf(Operand));
    Constant *Result = ConstantFoldInstOperands(&I, Operands, I.getDataLayout(), &Library);
    Known[&I] = Result;
    return Result != nullptr;
  }

  BasicBlock *successorOf(Instruction &Last) const {
    if (auto *Branch = dyn_cast<BranchInst>(&Last); Branch && Branch->isUnconditional())
      return Branch->getSuccessor(0);
    auto *Choice = isa<BranchInst, SwitchInst>(Last)
                       ? dyn_cast<ConstantInt>(valueOf(Last.getOperand(0)))
                       : nullptr;
    if (!Choice)
      return nullptr;
    if (auto *Switch = dyn_cast<SwitchInst>(&Last))
      return Switch->findCaseValue(Choice)->getCaseSuccessor();
    return Last.getSuccessor(Choice->isZero());
  }

  DenseMap<Value *, Constant *> Known;
  unsigned Steps = 0;
};

/// An operator may be associative only on what its kernel can give it, so samples go through the
/// maps that make the elements.
class Sampler {
public:
  Sampler(const Kernel &K, bool WithNegatives) : K(K), WithNegatives(WithNegatives) {}

  Constant *element(ValueId Id, unsigned Index, unsigned Depth = 0) {
    constexpr unsigned MaxDepth = 16;
    if (const auto Found = Samples.find({Id, Index}); Found != Samples.end())
      return Found->second;
    const Op &Source = K[Id];
    Constant *Sample = Depth < MaxDepth ? computed(Source, Index, Depth + 1) : nullptr;
    const int Sign = WithNegatives && Index % 3 == 1 ? -1 : 1;
    if (!Sample)
      Sample = Source.rank() == 0
                   ? filled(Source.Type, IntegerScalar, 1, RealScalar)
                   : filled(Source.Type, Sign * Integers[Index], Bytes[Index], Sign * Reals[Index]);
    return Samples[{Id, Index}] = Sample;
  }

private:
  Constant *computed(const Op &Source, unsigned Index, unsigned Depth) {
    if (Source.Kind == OpKind::Constant)
      return Source.Value;
    if (Source.Kind == OpKind::Iota)
      return ConstantInt::get(Source.Type, Index);
    if (Source.Kind == OpKind::View || Source.Kind == OpKind::Gather)
      return element(Source.Operands[0], Index, Depth);
    if (Source.Kind != OpKind::Map)
      return nullptr;
    SmallVector<Constant *> Arguments;
    for (const ValueId Operand : Source.Operands)
      Arguments.push_back(element(Operand, Index, Depth));
    return Machine.call(*Source.Function, Arguments);
  }

  const Kernel &K;
  bool WithNegatives;
  Interpreter Machine;
  DenseMap<std::pair<ValueId, unsigned>, Constant *> Samples;
};

SmallVector<Constant *> fieldsOf(Constant *Whole) {
  if (!Whole->getType()->isStructTy())
    return {Whole};
  SmallVector<Constant *> Fields;
  for (const unsigned Index : seq(Whole->getType()->getStructNumElements()))
    Fields.push_back(Whole->getAggregateElement(Index));
  return Fields;
}

/// NaN for padding.
double numberIn(const Constant *Field) {
  if (const auto *Real = dyn_cast<ConstantFP>(Field))
    return Real->getValue().convertToDouble();
  const auto *Integer = dyn_cast<ConstantInt>(Field);
  return Integer ? Integer->getValue().signedRoundToDouble() : NAN;
}

/// `Seen` is every value on the way. An integer is exact unless it may have come from a float.
bool differ(Constant *Left, Constant *Right, ArrayRef<Constant *> Seen, bool UsesFloats) {
  double Largest = 0;
  for (Constant *Value : Seen)
    for (const Constant *Field : fieldsOf(Value))
      if (isa<ConstantFP>(Field) && std::isfinite(numberIn(Field)))
        Largest = std::max(Largest, std::fabs(numberIn(Field)));
  return any_of(zip_equal(fieldsOf(Left), fieldsOf(Right)), [&](auto Pair) {
    const auto [One, Other] = Pair;
    const double A = numberIn(One), B = numberIn(Other);
    if (One == Other || !std::isfinite(A - B))
      return false;
    if (isa<ConstantFP>(One))
      return std::fabs(A - B) > Tolerance * Largest;
    return !UsesFloats || std::fabs(A - B) > Tolerance * std::max(std::fabs(A), std::fabs(B));
  });
}

std::string textOf(Constant *Value) {
  SmallVector<std::string> Parts;
  for (const Constant *Field : fieldsOf(Value))
    if (!isa<UndefValue>(Field))
      raw_string_ostream(Parts.emplace_back()) << llvm::format("%g", numberIn(Field));
  return Value->getType()->isStructTy() ? "{" + join(Parts, ", ") + "}" : join(Parts, "");
}

} // namespace

void checkAssociativity(const Kernel &K, Function &Operator, ValueId Elements,
                        ArrayRef<ValueId> Captures, const Instruction &At, Diagnoser &Problems) {
  bool UsesFloats = false, HeedsSign = false;
  for (const Instruction &I : instructions(Operator)) {
    UsesFloats |= I.getType()->isFloatingPointTy();
    if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
      HeedsSign |= is_contained({Intrinsic::abs, Intrinsic::fabs}, Call->getIntrinsicID());
  }
  Sampler Samples(K, HeedsSign);
  SmallVector<Constant *> Arguments(2);
  for (const ValueId Capture : Captures)
    Arguments.push_back(Samples.element(Capture, 0));
  Interpreter Machine;
  auto Combine = [&](Constant *First, Constant *Second) {
    Arguments[0] = First;
    Arguments[1] = Second;
    return Machine.call(Operator, Arguments);
  };

  for (unsigned Index = 0; Index + 2 < SampleCount; ++Index) {
    Constant *A = Samples.element(Elements, Index), *B = Samples.element(Elements, Index + 1);
    Constant *C = Samples.element(Elements, Index + 2);
    Constant *Front = Combine(A, B), *Back = Combine(B, C);
    Constant *Left = Combine(Front, C), *Right = Combine(A, Back);
    if (Left && Right && differ(Left, Right, {A, B, C, Front, Back, Left, Right}, UsesFloats))
      return Problems.warn(
          WarningId::Associativity, At,
          {textOf(Left), textOf(Right), textOf(A) + ", " + textOf(B) + " and " + textOf(C)});
  }
}

} // namespace axlec
