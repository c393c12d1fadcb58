// What all stages of the compiler need in order to handle the scalar functions.
#include "IR.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace axlec {

StructType *tableType(LLVMContext &Context, size_t Rank) {
  SmallVector<Type *> Fields{PointerType::get(Context, 1)};
  Fields.append(Rank, Type::getInt64Ty(Context));
  return StructType::get(Context, Fields);
}

Value *addressInTable(IRBuilderBase &B, Value *Table, Type *Element, ArrayRef<Value *> Indices) {
  Value *Address = B.CreateExtractValue(Table, 0);
  for (auto [Axis, Index] : enumerate(Indices))
    Address =
        B.CreateGEP(Element, Address, B.CreateMul(Index, B.CreateExtractValue(Table, Axis + 1)));
  return Address;
}

std::optional<unsigned> argumentIndex(const Value *Object) {
  if (!isa<GlobalVariable>(Object))
    return std::nullopt;
  StringRef Name = Object->getName();
  unsigned Index;
  if (!Name.consume_front(ArgumentGlobalPrefix) || Name.getAsInteger(10, Index))
    return std::nullopt;
  return Index;
}

bool isStorable(Type *Type) {
  auto IsLeaf = [](const llvm::Type *Leaf) {
    return (Leaf->isIntegerTy() || Leaf->isFloatingPointTy()) &&
           is_contained({8u, 16u, 32u, 64u}, Leaf->getScalarSizeInBits());
  };
  return Type->isStructTy() ? all_of(Type->subtypes(), IsLeaf) : IsLeaf(Type);
}

const Instruction *soleInstruction(const Function &Function) {
  if (Function.getInstructionCount() != 2)
    return nullptr;
  const Instruction &Only = Function.front().front();
  return Only.hasOneUse() ? &Only : nullptr;
}

const Instruction *soleInstruction(const Function &Function, unsigned Opcode) {
  const Type *Number = Function.getReturnType();
  const Instruction *Only = soleInstruction(Function);
  return Only && Only->getOpcode() == Opcode && (Number->isFloatTy() || Number->isDoubleTy())
             ? Only
             : nullptr;
}

bool isJust(const Function &Function, unsigned Opcode) {
  const Instruction *Only = soleInstruction(Function, Opcode);
  if (!Only || Function.arg_size() != 2)
    return false;
  auto Takes = [&](unsigned First) {
    return Only->getOperand(0) == Function.getArg(First) &&
           Only->getOperand(1) == Function.getArg(1 - First);
  };
  return Takes(0) || (Only->isCommutative() && Takes(1));
}

Value *mergeElements(IRBuilderBase &B, merge How, Value *Old, Value *New) {
  if (auto *Record = dyn_cast<StructType>(Old->getType())) {
    Value *All = PoisonValue::get(Record);
    for (unsigned Field : seq(Record->getNumElements())) {
      Value *Held = B.CreateExtractValue(Old, Field), *Offered = B.CreateExtractValue(New, Field);
      All = B.CreateInsertValue(All, mergeElements(B, How, Held, Offered), Field);
    }
    return All;
  }
  const bool IsInteger = Old->getType()->isIntOrIntVectorTy();
  switch (How) {
  case merge::add:
    return IsInteger ? B.CreateAdd(Old, New) : B.CreateFAdd(Old, New);
  case merge::least:
    return B.CreateBinaryIntrinsic(IsInteger ? Intrinsic::smin : Intrinsic::minimum, Old, New);
  case merge::largest:
    return B.CreateBinaryIntrinsic(IsInteger ? Intrinsic::smax : Intrinsic::maximum, Old, New);
  default:
    return B.CreateBinaryIntrinsic(How == merge::least_unsigned ? Intrinsic::umin : Intrinsic::umax,
                                   Old, New);
  }
}

bool onlyWidens(const Function &Function) {
  return Function.arg_size() == 1 &&
         Function.getArg(0)->getType()->getScalarSizeInBits() <
             Function.getReturnType()->getScalarSizeInBits() &&
         all_of(instructions(Function),
                IsaPred<BitCastInst, FPExtInst, ZExtInst, SExtInst, ReturnInst>);
}

static bool hasLoops(const Function &Function) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Loops;
  FindFunctionBackedges(Function, Loops);
  return !Loops.empty();
}

bool isHarmless(const Function &Function) {
  return !hasLoops(Function) && none_of(instructions(Function), [](const Instruction &I) {
    if (auto *Call = dyn_cast<CallInst>(&I))
      return is_contained({FaultFunction, BoundsFunction}, Call->getCalledFunction()->getName()) ||
             Call->doesNotReturn() ||
             any_of(Call->args(), [](const Value *V) { return V->getType()->isPointerTy(); });
    return I.mayReadOrWriteMemory() || isa<UnreachableInst>(I) ||
           (I.isIntDivRem() && !isa<Constant>(I.getOperand(1)));
  });
}

Function *helperFunction(llvm::Module &Scalars, StringRef Name, Type *Result,
                         ArrayRef<Type *> Parameters,
                         function_ref<Value *(IRBuilderBase &, Function &)> Body) {
  FunctionType *Signature = FunctionType::get(Result, Parameters, false);
  std::string Numbered = Name.str();
  for (unsigned Number = 1; Function *Known = Scalars.getFunction(Numbered); ++Number) {
    if (Known->getFunctionType() == Signature)
      return Known;
    Numbered = (Name + "_" + Twine(Number)).str();
  }
  Function *Made = Function::Create(Signature, GlobalValue::InternalLinkage, Numbered, Scalars);
  IRBuilder<> Builder(BasicBlock::Create(Scalars.getContext(), "", Made));
  Builder.CreateRet(Body(Builder, *Made));
  return Made;
}

Value *callIf(IRBuilderBase &B, Value *Condition, Function *F, ArrayRef<Value *> Operands,
              Value *Otherwise) {
  BasicBlock *Start = B.GetInsertBlock();
  auto NewBlock = [&] { return BasicBlock::Create(B.getContext(), "", Start->getParent()); };
  BasicBlock *Then = NewBlock(), *Join = NewBlock(), *Rest = NewBlock();
  B.CreateCondBr(Condition, Then, Join);
  B.SetInsertPoint(Then);
  CallInst *Call = B.CreateCall(F, Operands);
  B.CreateBr(Join);
  B.SetInsertPoint(Join);
  PHINode *Result = B.CreatePHI(Call->getType(), 2);
  Result->addIncoming(Call, Then);
  Result->addIncoming(Otherwise, Start);
  B.CreateBr(Rest);
  B.SetInsertPoint(Rest);
  InlineFunctionInfo Info;
  InlineFunction(*Call, Info, false, nullptr, /*InsertLifetime=*/false);
  return Result;
}

unsigned estimateCost(const Function &Function) {
  constexpr unsigned CallCost = 12, AssumedTrips = 16;
  auto IsSlow = [](const Instruction &I) {
    if (auto *Call = dyn_cast<CallInst>(&I))
      return !is_contained({Intrinsic::fma, Intrinsic::fmuladd, Intrinsic::fabs, Intrinsic::minimum,
                            Intrinsic::maximum},
                           Call->getIntrinsicID());
    return I.isIntDivRem() || I.getOpcode() == Instruction::FDiv;
  };
  unsigned Cost = 0;
  for (const Instruction &I : instructions(Function))
    if (!isa<ReturnInst, PHINode, ExtractValueInst, InsertValueInst>(I) &&
        !(isa<CallInst>(I) && cast<CallInst>(I).getCalledFunction()->getName() == BoundsFunction))
      Cost += IsSlow(I) ? CallCost : 1;
  return hasLoops(Function) ? Cost * AssumedTrips : Cost;
}

const Triple &deviceTriple() {
  static const Triple Device("nvptx64-nvidia-cuda");
  return Device;
}

DataLayout deviceLayout() {
  static const DataLayout Unused(deviceTriple().computeDataLayout());
  return Unused;
}

void retargetToDevice(llvm::Module &Scalars) {
  Scalars.setTargetTriple(deviceTriple());
  Scalars.setDataLayout(deviceLayout());
}

void widenBfloatsByShifts(Function &Function) {
  for (Instruction &I : make_early_inc_range(instructions(Function))) {
    if (!isa<FPExtInst>(I) || !I.getOperand(0)->getType()->isBFloatTy())
      continue;
    IRBuilder<> B(&I);
    Value *Bits = B.CreateZExt(B.CreateBitCast(I.getOperand(0), B.getInt16Ty()), B.getInt32Ty());
    I.replaceAllUsesWith(
        B.CreateFPExt(B.CreateBitCast(B.CreateShl(Bits, 16), B.getFloatTy()), I.getType()));
    I.eraseFromParent();
  }
}

void protectBfloatRange(Function &Function) {
  if (any_of(instructions(Function),
             [](const Instruction &I) { return isa<FPTruncInst>(I) && I.getType()->isHalfTy(); }))
    widenBfloatsByShifts(Function);
}

void optimizeScalarFunction(Function &Function) {
  if (Function.getInstructionCount() <= 1)
    return;
  protectBfloatRange(Function);
  // No pass here reassociates or vectorises: the first would change rounding, and the second leaves
  // small structs in local memory.
  constexpr StringLiteral Straight = "sroa,early-cse,instcombine<no-verify-fixpoint>";
  constexpr StringLiteral Branchy =
      "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
      "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,sccp,"
      "instcombine<no-verify-fixpoint>,dse,adce,simplifycfg,instcombine<no-verify-fixpoint>";
  runPasses(Function, Function.size() == 1 ? Straight : Branchy);
}

} // namespace axlec
