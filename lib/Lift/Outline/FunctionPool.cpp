#include "FunctionPool.h"

#include "Lift/Check/Checks.h"
#include "Lift/SideEffects.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace axlec {
namespace {

std::string typeSuffix(Type *Of) {
  if (Of->isBFloatTy())
    return ".bf16";
  if (!Of->isIntegerTy() && !Of->isFloatingPointTy())
    return "";
  return (Of->isIntegerTy() ? ".i" : ".f") + std::to_string(Of->getScalarSizeInBits());
}

/// Names a function of at most one instruction after that, as in `fadd.f32`.
std::string nameOf(Function &F, StringRef Fallback) {
  if (F.getInstructionCount() > 2 || !isa<ReturnInst>(F.front().back())) {
    bool IsPlain = all_of(Fallback, [](char C) { return isAlnum(C) || C == '_'; });
    return IsPlain && !Fallback.empty() ? Fallback.str() : "lambda";
  }
  Instruction &Only = F.front().front();
  StringRef Name = Only.getOpcodeName();
  if (auto *Return = dyn_cast<ReturnInst>(&Only)) {
    Name = isa<Argument>(Return->getReturnValue()) ? "copy" : "constant";
  } else if (auto *Call = dyn_cast<CallInst>(&Only)) {
    Name = Call->getCalledFunction()->getName();
    Name.consume_front("llvm.");
    Name = Name.split('.').first;
  }
  return Name.str() +
         typeSuffix(isa<CmpInst>(Only) ? Only.getOperand(0)->getType() : F.getReturnType());
}

void dropSourceDetails(Function &F) {
  stripDebugInfo(F);
  unsigned Tag = F.getContext().getMDKindID(CapturedLoadTag);
  for (Instruction &I : instructions(F)) {
    I.setMetadata(Tag, nullptr);
    if (auto *Call = dyn_cast<CallInst>(&I)) {
      AttributeMask Host;
      for (Attribute Each : Call->getAttributes().getFnAttrs())
        if (Each.isStringAttribute())
          Host.addAttribute(Each.getKindAsString());
      Call->removeFnAttrs(Host);
    }
  }
}

/// As `dropSourceDetails`, but each instruction keeps its innermost line in the user's code.
void keepOnlyLines(Function &F, Diagnoser &Places) {
  SmallVector<std::pair<Instruction *, const DILocation *>> Frames;
  for (Instruction &I : instructions(F))
    if (const DILocation *Frame = Places.userFrame(I.getDebugLoc()))
      Frames.emplace_back(&I, Frame);
  dropSourceDetails(F);
  for (auto [I, Frame] : Frames)
    I->setDebugLoc(
        DILocation::get(F.getContext(), Frame->getLine(), Frame->getColumn(), Frame->getScope()));
}

/// Equal functions must merge with line info as they do without, or it would change the code. A
/// line that is not true of both is dropped, and that of the array operation takes its place.
void keepCommonLines(Function &Pooled, const Function &Twin) {
  DenseSet<std::pair<const DIFile *, unsigned>> Lines;
  for (const Instruction &I : instructions(Twin))
    if (const DILocation *At = I.getDebugLoc())
      Lines.insert({At->getFile(), At->getLine()});
  for (Instruction &I : instructions(Pooled))
    if (const DILocation *At = I.getDebugLoc();
        At && !Lines.contains({At->getFile(), At->getLine()}))
      I.setDebugLoc({});
}

} // namespace

bool FunctionPool::StructuralOrder::operator()(const Function *A, const Function *B) const {
  // The comparator takes a pointer for an integer. Only equality is used, so addresses do no harm.
  if (A->getFunctionType() != B->getFunctionType())
    return std::less<>()(A->getFunctionType(), B->getFunctionType());
  return FunctionComparator(A, B, Numbers).compare() < 0;
}

Function *FunctionPool::intern(Function *Made, StringRef Name) {
  auto [Known, IsNew] = Optimized.try_emplace(Made);
  if (!IsNew) {
    keepCommonLines(*Known->second, *Made);
    Made->eraseFromParent();
    return Known->second;
  }

  ValueToValueMapTy Copies;
  Function *Copy = CloneFunction(Made, Copies);
  optimizeScalarFunction(*Copy);
  auto [Equal, IsFirst] = Finished.insert(Copy);
  if (IsFirst) {
    // The dot keeps it apart from the library's functions, which are declared in this module too.
    std::string Base = nameOf(*Copy, Name);
    unsigned Count = NameCounts[Base]++;
    Copy->setName(Count == 0 && StringRef(Base).contains('.') ? Base
                                                              : Base + "." + std::to_string(Count));
  } else {
    keepCommonLines(**Equal, *Made);
    Copy->eraseFromParent();
  }
  return Known->second = *Equal;
}

Function *FunctionPool::add(Function *Made, StringRef Name, const Instruction &At,
                            Diagnoser &Problems) {
  if (Problems.failed() || !checkOutlinedCode(*Made, Problems))
    return Made;
  if (KeepLines)
    keepOnlyLines(*Made, Problems);
  else
    dropSourceDetails(*Made);
  Function *Result = intern(Made, Name);
  checkOptimizedCode(*Result, At, Problems);
  return Result;
}

Function *FunctionPool::build(StringRef Name, Type *Result, ArrayRef<Type *> Parameters,
                              BodyBuilder Build) {
  Function *Made = Function::Create(FunctionType::get(Result, Parameters, false),
                                    Function::InternalLinkage, "", Code);
  IRBuilder<> Builder(BasicBlock::Create(Code.getContext(), "", Made));
  Value *Returned = Build(Builder, SmallVector<Value *>(make_pointer_range(Made->args())));
  Builder.CreateRet(Returned);
  return intern(Made, Name);
}

} // namespace axlec
