#include "Lift.h"

#include "Lift/Check/Checks.h"
#include "Lift/Control/Flow.h"
#include "Lift/Flatten/Copies.h"
#include "Lift/Flatten/Inliner.h"
#include "Lift/Flatten/LongDouble.h"
#include "Lift/Flatten/Prepare.h"
#include "Lift/Flatten/Prune.h"
#include "Lift/Flatten/Unroll.h"
#include "Lift/Outline/ElementFunctions.h"
#include "Lift/Translate/Translate.h"
#include "Markers.h"

#include "IR/Limits.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

namespace axlec {
namespace {

/// Each round resolves one more level of nested loops or function pointers. What is left after the
/// last is refused like anything else that is not constant.
constexpr unsigned MaxRounds = 64;

bool checkOperationCount(Function &Entry, Diagnoser &Problems) {
  unsigned Count = 0;
  for (Instruction &I : instructions(Entry))
    if (isArrayOperation(markerOf(&I)) && ++Count > limits::Operations)
      return Problems.refuseLimit(&I, limits::Operations, "array operations");
  return true;
}

class Lifter {
public:
  Lifter(llvm::Module &Code, bool KeepLines) : Calls(Passes), Pool(Code, KeepLines) {}

  bool lift(Function &Entry, Kernel &K, Diagnoser &Problems) {
    std::vector<Function *> ElementFunctions;
    if (!flatten(Entry, Problems) || !checkKernelCode(Entry, Problems) ||
        !checkOperationCount(Entry, Problems) ||
        !cutElementFunctions(Entry, Pool, ElementFunctions, K, Problems) ||
        !straighten(Entry, Problems) || !checkOperationCount(Entry, Problems))
      return false;
    const Flow Ways = straightenFlow(Entry, Passes, Problems);
    return !Problems.failed() && translate(Entry, Ways, ElementFunctions, Pool, K, Problems);
  }

private:
  /// Leaves no call to a defined function, and no loop around an element function that can go.
  bool flatten(Function &Entry, Diagnoser &Problems) {
    Calls.startKernel();
    Calls.inlineCalls(Entry);
    for (unsigned Round = 0; Round < MaxRounds && !Problems.failed(); ++Round) {
      unsigned Before = Entry.getInstructionCount();
      Passes.run(Simplifier::Fenced, Entry);
      bool Shrank = Entry.getInstructionCount() < Before;
      if (!Calls.inlineCalls(Entry) && !forwardConstantCopies(Entry) &&
          !foldLongDoubleCalls(Entry) && !Shrank && !unrollLoops(Entry, false, Passes, Problems) &&
          !isolateCapturedArrays(Entry))
        break;
    }
    if (Problems.failed())
      return false;
    Passes.run(Simplifier::Fenced, Entry);
    widenLargeVariables(Entry);
    return true;
  }

  /// Without the fences any optimisation is safe, and may show more conditions to be constant.
  bool straighten(Function &Entry, Diagnoser &Problems) {
    for (unsigned Round = 0; Round < MaxRounds && !Problems.failed(); ++Round) {
      Passes.run(Simplifier::Full, Entry);
      if (!unrollLoops(Entry, true, Passes, Problems))
        break;
    }
    Passes.run(Simplifier::Full, Entry);
    return !Problems.failed();
  }

  Simplifier Passes;
  Inliner Calls;
  FunctionPool Pool;
};

} // namespace

std::optional<Module> liftKernels(std::unique_ptr<llvm::Module> Code, std::vector<Entry> Entries,
                                  bool KeepLines, const SourceFacts &Source,
                                  function_ref<void(const Problem &)> Report,
                                  function_ref<void(const Warning &)> Warn) {
  prepare(*Code);
  Module Program{std::move(Code), {}};
  {
    Lifter Kernels(*Program.Scalars, KeepLines);
    for (Entry &Each : Entries) {
      Diagnoser Problems(Source, Warn, Each.Signature.Where);
      if (Kernels.lift(*Each.Function, Each.Signature, Problems))
        Program.Kernels.push_back(std::move(Each.Signature));
      else
        Report(Problems.problem());
      Each.Function->deleteBody();
    }
  }
  if (Program.Kernels.size() != Entries.size())
    return std::nullopt;

  pruneScalars(Program, KeepLines);
  std::string Complaint;
  raw_string_ostream Out(Complaint);
  if (!Program.Kernels.empty() && verifyModule(*Program.Scalars, &Out)) {
    Report({DiagId::Internal, {Complaint}, Program.Kernels.front().Where});
    return std::nullopt;
  }
  return Program;
}

} // namespace axlec
