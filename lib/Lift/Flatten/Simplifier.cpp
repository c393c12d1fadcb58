#include "Simplifier.h"

#include "IR/IR.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace axlec {
namespace {

/// One for each `Simplifier::Level`.
constexpr StringLiteral Pipelines[] = {
    "lower-expect,sroa<modify-cfg>,instsimplify,simplifycfg",
    "sroa<modify-cfg>,sccp,instsimplify,simplifycfg,adce",
    "sroa<modify-cfg>,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce",
    "loop-simplify,lcssa",
    "sroa<preserve-cfg>",
    "lower-switch,fix-irreducible,loop-simplify,lcssa",
    "jump-threading,simplifycfg,adce",
};

/// SCCP keeps a state for each field of each struct value: a megabyte for one map over the widest
/// elements.
bool isTooWideForSccp(Function &F) {
  constexpr uint64_t MaxFields = 1 << 20;
  uint64_t Fields = 0;
  for (Instruction &I : instructions(F))
    Fields += I.getType()->getNumContainedTypes();
  return Fields > MaxFields;
}

} // namespace

struct Simplifier::Managers {
  PassBuilder Builder;
  LoopAnalysisManager ForLoops;
  FunctionAnalysisManager ForFunctions;
  CGSCCAnalysisManager ForCallGraph;
  ModuleAnalysisManager ForModules;
  FunctionPassManager Passes[std::size(Pipelines)];
};

Simplifier::Simplifier() : State(std::make_unique<Managers>()) {
  PassBuilder &Builder = State->Builder;
  Builder.registerModuleAnalyses(State->ForModules);
  Builder.registerCGSCCAnalyses(State->ForCallGraph);
  Builder.registerFunctionAnalyses(State->ForFunctions);
  Builder.registerLoopAnalyses(State->ForLoops);
  Builder.crossRegisterProxies(State->ForLoops, State->ForFunctions, State->ForCallGraph,
                               State->ForModules);
  for (auto [Passes, Text] : zip(State->Passes, Pipelines))
    cantFail(Builder.parsePassPipeline(Passes, Text));
}

Simplifier::~Simplifier() = default;

FunctionAnalysisManager &Simplifier::analyses() { return State->ForFunctions; }

void Simplifier::run(Level How, Function &F) {
  if (How == Fenced && isTooWideForSccp(F))
    How = Callee;
  if (Pipelines[How].contains("instcombine"))
    protectBfloatRange(F);
  State->Passes[How].run(F, State->ForFunctions);
  forget(F);
}

} // namespace axlec
