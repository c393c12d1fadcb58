#include "Checks.h"

#include "Lift/Flatten/LongDouble.h"
#include "Lift/Flatten/Prepare.h"
#include "Lift/Markers.h"
#include "Lift/Provenance.h"
#include "Lift/SideEffects.h"

#include "IR/LibraryCalls.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace axlec {
namespace {

bool startsWithAny(StringRef Name, std::initializer_list<StringRef> Prefixes) {
  return any_of(Prefixes, [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

bool isAllocation(StringRef Name) {
  return startsWithAny(Name, {"_Znw", "_Zna", "_Zdl", "_Zda"}) || Name.contains("9_M_create") ||
         is_contained({"malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign"},
                      Name);
}

bool isInputOutput(StringRef Name) {
  if (Name.starts_with("_Z"))
    return startsWithAny(Name, {"_ZNSo", "_ZNSi", "_ZSt16__ostream_insert"}) ||
           Name.contains("basic_ostream") || Name.contains("basic_istream") ||
           Name.contains("fstream") || Name.contains("basic_filebuf");
  return Name.contains("printf") || Name.contains("scanf") ||
         is_contained({"puts", "putchar", "putc", "fputs", "fputc", "fwrite", "fread", "fopen",
                       "fclose", "fflush", "fgets", "fgetc", "getc", "getchar", "perror", "read",
                       "write", "open", "close"},
                      Name);
}

bool isStandardStream(StringRef Name) {
  return is_contained(
      {"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog", "_ZSt3cin", "stdin", "stdout", "stderr"}, Name);
}

/// Whether a library of the host defines it, so that asking the user for a definition would not
/// help.
bool isFromLibrary(StringRef Name, const SourceFacts &Source) {
  static const TargetLibraryInfoImpl Linux{Triple("x86_64-unknown-linux-gnu")};
  LibFunc Known;
  return Linux.getLibFunc(Name, Known) || Source.SystemFunctions.contains(Name);
}

/// What the user wrote to reach a function of Axle's runtime, if this is one.
std::optional<std::string> hostFacility(StringRef Symbol) {
  if (!startsWithAny(Symbol, {"_ZN4axle", "_ZNK4axle"}))
    return std::nullopt;
  return Symbol.contains("launch")   ? "axle::launch"
         : Symbol.contains("_array") ? "an axle::array"
                                     : "Axle's runtime";
}

/// Exceptions are never thrown, so a handler would be passed over in silence.
bool isThrowInTryBlock(const CallInst &Call, const SourceFacts &Source) {
  if (!Call.hasFnAttr(ThrowAttribute))
    return false;
  for (const DILocation *Frame = Call.getDebugLoc(); Frame; Frame = Frame->getInlinedAt()) {
    const std::pair<unsigned, unsigned> At{Frame->getLine(), Frame->getColumn()};
    for (const TryBlock &Try : Source.TryBlocks)
      if (Try.Function == Frame->getScope()->getSubprogram() && Try.First <= At && At <= Try.Last)
        return true;
  }
  return false;
}

/// Whether the call only says something to the optimiser, or is for it to expand.
bool isForOptimizer(const CallInst &Call) {
  return isAssumeLikeIntrinsic(&Call) || isa<MemIntrinsic>(Call) ||
         Call.getIntrinsicID() == Intrinsic::trap;
}

bool checkExternalCall(const CallInst &Call, const Instruction &At, Diagnoser &Problems) {
  const Function &Callee = *Call.getCalledFunction();
  StringRef Name = Callee.getName();
  if (isForOptimizer(Call) || is_contained({FaultFunction, BoundsFunction}, Name) ||
      isSupportedLibraryCall(Call))
    return true;
  if (Callee.getIntrinsicID() == Intrinsic::stacksave)
    return Problems.refuse(DiagId::VariableLengthArray, &At);
  if (Callee.isIntrinsic()) {
    if (Callee.getIntrinsicID() != Intrinsic::not_intrinsic)
      Name = Intrinsic::getBaseName(Callee.getIntrinsicID());
    return Problems.refuse(DiagId::UnsupportedCall, &At, {Name.split('.').second.str()});
  }
  if (startsWithAny(Name, {"__cxa_allocate_exception", "__cxa_throw", "__cxa_rethrow"}))
    return Problems.refuse(DiagId::Exception, &At);
  if (startsWithAny(Name, {"__atomic_", "__sync_"}))
    return Problems.refuse(DiagId::Atomic, &At);
  if (Name == "__dynamic_cast")
    return Problems.refuse(DiagId::UnsupportedConstruct, &At, {"dynamic_cast"});
  if (const std::optional<std::string> Facility = hostFacility(Name))
    return Problems.refuse(DiagId::HostOnly, &At, {*Facility});
  DiagId Id = isAllocation(Name)                       ? DiagId::Allocation
              : isInputOutput(Name)                    ? DiagId::InputOutput
              : isFromLibrary(Name, Problems.source()) ? DiagId::UnsupportedCall
                                                       : DiagId::NoDefinition;
  return Problems.refuse(Id, &At, {readableName(Name)});
}

bool checkCall(const CallInst &Call, Diagnoser &Problems) {
  if (Marker Kind = markerOf(&Call); Kind != Marker::None)
    return Kind != Marker::Refusal || Problems.refuseDeferred(Call);
  // The variable that these serve is refused, and tells the user more.
  if (is_contained({Intrinsic::threadlocal_address, Intrinsic::stacksave, Intrinsic::stackrestore},
                   Call.getIntrinsicID()))
    return true;
  if (isThrowInTryBlock(Call, Problems.source()))
    return Problems.refuse(DiagId::Catch, &Call);
  if (Call.isInlineAsm())
    return Problems.refuse(DiagId::InlineAssembly, &Call);
  if (!Call.getCalledFunction())
    return Problems.refuse(DiagId::IndirectCall, &Call);
  return checkExternalCall(Call, Call, Problems);
}

bool checkGlobal(const GlobalVariable &Global, Instruction &User, Diagnoser &Problems) {
  if (argumentIndex(&Global) || (Global.isConstant() && Global.hasInitializer()))
    return true;
  std::string Symbol = Global.getName().str();
  if (StringRef(Symbol).starts_with("_ZGV")) // the guard of a variable that is initialised once
    Symbol.erase(2, 2);
  std::string Name = readableName(Symbol);
  if (isStandardStream(Symbol))
    return Problems.refuse(DiagId::InputOutput, &User, {Name});
  if (Global.isConstant())
    return Problems.refuse(DiagId::NoDefinition, &User, {Name});
  if (StringRef(Symbol).starts_with("_ZZ"))
    return Problems.refuse(DiagId::StaticLocal, &User, {StringRef(Name).rsplit("::").second.str()});
  bool IsWritten = any_of(accessesOf(User), [&](Access Each) {
    return Each.Writes && getUnderlyingObject(Each.Pointer) == &Global;
  });
  return Problems.refuse(IsWritten ? DiagId::GlobalWrite : DiagId::MutableGlobal, &User, {Name});
}

class CodeChecker {
public:
  explicit CodeChecker(Diagnoser &Problems) : Problems(Problems) {}

  bool checkInstruction(Instruction &I) {
    if (usesLongDouble(I))
      return Problems.refuse(DiagId::LongDouble, &I);
    if (auto *Call = dyn_cast<CallInst>(&I); Call && !checkCall(*Call, Problems))
      return false;
    for (Value *Operand : I.operands())
      if (auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Operand));
          Global && !checkGlobal(*Global, I, Problems))
        return false;
    if (I.isAtomic() || I.isVolatile())
      return Problems.refuse(DiagId::Atomic, &I);
    if (isa<InvokeInst, ResumeInst>(I) || I.isEHPad())
      return Problems.refuse(DiagId::Exception, &I);
    if (isa<CallBrInst>(I))
      return Problems.refuse(DiagId::InlineAssembly, &I);
    if (auto *Variable = dyn_cast<AllocaInst>(&I);
        Variable && (!Variable->isStaticAlloca() || Variable->isArrayAllocation()))
      return Problems.refuse(DiagId::VariableLengthArray, &I);
    return true;
  }

  bool checkMemory(Instruction &I, Provenance &Origins) {
    if (isLateLibrarySideEffect(I))
      return Problems.refuse(DiagId::SideEffect, &I);
    for (Access Each : accessesOf(I))
      for (Value *Root : Origins.roots(Each.Pointer)) {
        if (isa<AllocaInst>(Root))
          continue;
        if (!isa<GlobalVariable>(Root))
          return Problems.refuse(DiagId::HostPointer, &I);
        if (Each.Writes)
          return Problems.refuse(DiagId::GlobalWrite, &I, {readableName(Root->getName())});
      }
    auto *Call = dyn_cast<CallInst>(&I);
    return all_of(Call ? Call->args() : I.operands(), [&](Value *Operand) {
      return !isa<Constant>(Operand) || checkConstant(*cast<Constant>(Operand), I);
    });
  }

private:
  /// All that a constant refers to goes to the device with it.
  bool checkConstant(Constant &Data, Instruction &User) {
    if (isa<ConstantData>(Data))
      return true;
    // PTX can name only what it has already defined.
    if (const auto [Known, IsNew] = IsChecked.try_emplace(&Data, false); !IsNew)
      return Known->second || Problems.refuse(DiagId::UnsupportedConstruct, &User,
                                              {"constants that point to each other in a cycle"});
    const bool IsFine = checkParts(Data, User);
    IsChecked[&Data] = true;
    return IsFine;
  }

  bool checkParts(Constant &Data, Instruction &User) {
    if (auto *Global = dyn_cast<GlobalVariable>(&Data))
      return checkGlobal(*Global, User, Problems) &&
             (!Global->hasInitializer() || checkConstant(*Global->getInitializer(), User));
    if (isa<GlobalValue, BlockAddress>(Data))
      return Problems.refuse(DiagId::UnsupportedConstruct, &User,
                             {"the address of a function as data"});
    return all_of(Data.operands(),
                  [&](Value *Part) { return checkConstant(*cast<Constant>(Part), User); });
  }

  Diagnoser &Problems;
  DenseMap<Constant *, bool> IsChecked;
};

} // namespace

bool checkKernelCode(Function &Entry, Diagnoser &Problems) {
  CodeChecker Checker(Problems);
  ReversePostOrderTraversal<Function *> Order(&Entry);
  // Memory comes second: a stray pointer is often only the result of a refused call.
  for (BasicBlock *Block : Order)
    for (Instruction &I : *Block)
      if (!Checker.checkInstruction(I))
        return false;
  Provenance Origins(Entry);
  for (BasicBlock *Block : Order)
    for (Instruction &I : *Block)
      if (!Checker.checkMemory(I, Origins))
        return false;
  return true;
}

bool checkOutlinedCode(Function &Outlined, Diagnoser &Problems) {
  Provenance Origins(Outlined);
  for (Instruction &I : instructions(Outlined))
    for (Access Each : accessesOf(I)) {
      bool IsTable = Each.Pointer->getType()->getPointerAddressSpace() != 0;
      if (!IsTable && !all_of(Origins.roots(Each.Pointer), IsaPred<AllocaInst, GlobalVariable>))
        return Problems.refuse(DiagId::EscapingAddress, &I);
    }
  return true;
}

bool checkOptimizedCode(Function &Optimized, const Instruction &At, Diagnoser &Problems) {
  return all_of(instructions(Optimized), [&](Instruction &I) {
    return !isa<CallInst>(I) || checkExternalCall(cast<CallInst>(I), At, Problems);
  });
}

} // namespace axlec
