#include "Prepare.h"
#include "IR/Limits.h"

#include "Lift/Diagnoser.h"
#include "Lift/ElementType.h"
#include "Lift/Markers.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace axlec {
namespace {

void replaceCall(CallInst &Call, Value *With) {
  if (With)
    Call.replaceAllUsesWith(With);
  Call.eraseFromParent();
}

/// The box that operand `Index` points to; the operand after it is the alignment.
struct Box {
  Box(CallInst &Call, unsigned Index)
      : Address(dyn_cast<AllocaInst>(Call.getArgOperand(Index)->stripPointerCasts())) {
    auto *Bytes = dyn_cast<ConstantInt>(Call.getArgOperand(Index + 1));
    if (!Address || !Bytes || !Bytes->getValue().isPowerOf2())
      return;
    Element = elementType(Address->getAllocatedType(), Align(Bytes->getZExtValue()),
                          Call.getDataLayout());
  }

  Value *load(IRBuilderBase &Builder) const {
    auto *Struct = dyn_cast<StructType>(Element);
    if (!Struct)
      return Builder.CreateLoad(Element, Address);
    Value *Whole = PoisonValue::get(Struct);
    for (unsigned Index = 0; Index < Struct->getNumElements(); ++Index) {
      Value *Field = Builder.CreateStructGEP(Struct, Address, Index);
      Whole = Builder.CreateInsertValue(
          Whole, Builder.CreateLoad(Struct->getElementType(Index), Field), Index);
    }
    return Whole;
  }

  void store(IRBuilderBase &Builder, Value *Whole) const {
    auto *Struct = dyn_cast<StructType>(Element);
    if (!Struct) {
      Builder.CreateStore(Whole, Address);
      return;
    }
    for (unsigned Index = 0; Index < Struct->getNumElements(); ++Index) {
      Value *Field = Builder.CreateStructGEP(Struct, Address, Index);
      Builder.CreateStore(Builder.CreateExtractValue(Whole, Index), Field);
    }
  }

  AllocaInst *Address;
  Type *Element = nullptr;
};

GlobalVariable *argumentGlobal(llvm::Module &Code, uint64_t Index) {
  std::string Name = (ArgumentGlobalPrefix + Twine(Index)).str();
  if (GlobalVariable *Known = Code.getNamedGlobal(Name))
    return Known;
  auto *Global = new GlobalVariable(Code, ArrayType::get(Type::getInt8Ty(Code.getContext()), 0),
                                    true, GlobalValue::ExternalLinkage, nullptr, Name);
  Global->setAlignment(Align(16));
  return Global;
}

/// Returns false if the call is not as the headers make it.
bool rewriteMarker(CallInst &Call, Marker Kind) {
  IRBuilder<> Builder(&Call);
  Call.setAttributes({});
  switch (Kind) {
  case Marker::Put: {
    Box From(Call, 0);
    if (!From.Element)
      return false;
    replaceCall(Call, createMarker(Builder, Kind, Call.getType(), From.load(Builder)));
    return true;
  }
  case Marker::Get: {
    Box To(Call, 1);
    if (!To.Element)
      return false;
    To.store(Builder, createMarker(Builder, Kind, To.Element, Call.getArgOperand(0)));
    replaceCall(Call, nullptr);
    return true;
  }
  case Marker::Argument: {
    auto *Index = dyn_cast<ConstantInt>(Call.getArgOperand(0));
    if (!Index)
      return false;
    replaceCall(Call, argumentGlobal(*Call.getModule(), Index->getZExtValue()));
    return true;
  }
  case Marker::Extent:
  case Marker::Size:
    Call.addRangeRetAttr(ConstantRange(APInt(64, 0), APInt(64, limits::Elements)));
    return true;
  default:
    return true;
  }
}

/// Whether the standard library calls this to give up.
bool isFailure(StringRef Name) {
  if (Name.consume_front("_ZSt") || Name.consume_front("_ZNSt3__1")) {
    Name = Name.ltrim("0123456789");
    return Name.starts_with("__throw_") || Name.starts_with("__glibcxx_assert_fail") ||
           Name.starts_with("__libcpp_verbose_abort") || Name == "terminatev";
  }
  return is_contained({"__assert_fail", "abort", "__clang_call_terminate"}, Name);
}

/// Only for a virtual call does Clang load a table through the very value that it passes as `this`.
bool isVirtualCall(const CallInst &Call) {
  auto *Target = dyn_cast<LoadInst>(Call.getCalledOperand());
  auto *Slot = Target ? dyn_cast<GetElementPtrInst>(Target->getPointerOperand()) : nullptr;
  auto *Table = Slot ? dyn_cast<LoadInst>(Slot->getPointerOperand()) : nullptr;
  return Table && is_contained(Call.args(), Table->getPointerOperand());
}

void prepareCall(CallInst &Call) {
  Function *Callee = Call.getCalledFunction();
  if (Marker Kind = markerOf(&Call); Kind != Marker::None) {
    if (!rewriteMarker(Call, Kind))
      deferRefusal(DiagId::UnsupportedConstruct, Call, {"Axle's markers directly"});
  } else if (Call.isLifetimeStartOrEnd() || Call.getIntrinsicID() == Intrinsic::var_annotation) {
    replaceCall(Call, nullptr);
  } else if (Callee && Call.getType()->isVoidTy() && isFailure(Callee->getName())) {
    CallInst *Trap = IRBuilder<>(&Call).CreateIntrinsic(Intrinsic::trap, {});
    if (Callee->getName().contains("__throw_"))
      Trap->addFnAttr(Attribute::get(Call.getContext(), ThrowAttribute));
    replaceCall(Call, nullptr);
  } else if (isVirtualCall(Call)) {
    deferRefusal(DiagId::VirtualCall, Call);
  }
}

/// Drops the host's attributes, and those that would make inlining leave annotations behind.
void dropAttributes(Function &F) {
  AttributeMask Host;
  for (Attribute Each : F.getAttributes().getFnAttrs())
    if (Each.isStringAttribute())
      Host.addAttribute(Each.getKindAsString());
  F.removeFnAttrs(Host.addAttribute(Attribute::OptimizeNone).addAttribute(Attribute::UWTable));
  for (Argument &Each : F.args())
    Each.removeAttr(Attribute::NoAlias);
}

/// Makes libstdc++'s recursive special functions call those of <axle/detail/special_functions.h>.
void replaceSpecialFunctions(llvm::Module &Code) {
  for (const StringRef Name : {"expint", "riemann_zeta"})
    for (const char Precision : {'f', 'd'}) {
      Function *Own = Code.getFunction(("__axle_std_" + Name).str());
      Function *Theirs = Code.getFunction(
          formatv("_ZNSt8__detail{0}__{1}I{2}EET_S1_", Name.size() + 2, Name, Precision).str());
      if (!Own || !Theirs)
        continue;
      Theirs->deleteBody();
      IRBuilder<> Builder(BasicBlock::Create(Code.getContext(), "", Theirs));
      Value *Wide = Builder.CreateFPExt(Theirs->getArg(0), Builder.getDoubleTy());
      Builder.CreateRet(
          Builder.CreateFPTrunc(Builder.CreateCall(Own, Wide), Theirs->getReturnType()));
    }
}

/// Calls those of <axle/detail/c_library.h> in place of their namesakes.
void replaceCFunctions(llvm::Module &Code) {
  for (Function &Own : Code)
    if (StringRef Name = Own.getName(); Name.consume_front("__axle_c_"))
      if (Function *Theirs = Code.getFunction(Name);
          Theirs && Theirs->isDeclaration() && Theirs->getFunctionType() == Own.getFunctionType())
        Theirs->replaceAllUsesWith(&Own);
}

} // namespace

void prepare(llvm::Module &Code) {
  retargetToDevice(Code);
  replaceSpecialFunctions(Code);
  replaceCFunctions(Code);
  for (Function &F : Code) {
    if (markerOf(F) != Marker::None)
      makeOpaque(F);
    else if (!F.isIntrinsic())
      dropAttributes(F);
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (auto *Call = dyn_cast<CallInst>(&I))
        prepareCall(*Call);
    // Boxes and captures are read and written as other types than C++ gave them.
    for (Instruction &I : instructions(F))
      I.setAAMetadata(AAMDNodes());
  }
}

std::optional<ArgumentBytes> asArgumentLoad(const Value *V) {
  const auto *Load = dyn_cast<LoadInst>(V);
  if (!Load)
    return std::nullopt;
  int64_t Offset = 0;
  std::optional<unsigned> Index = argumentIndex(
      GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, Load->getDataLayout()));
  if (!Index || !isUInt<31>(Offset))
    return std::nullopt;
  return ArgumentBytes{*Index, static_cast<unsigned>(Offset)};
}

} // namespace axlec
