#include "Simplifier.h"
#include "IR/Pipelines.h"

#include "IR/IR.h"

#include "llvm/IR/InstIterator.h"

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

struct Simplifier::Managers : Analyses {
  FunctionPassManager Passes[std::size(Pipelines)];
};

Simplifier::Simplifier() : State(std::make_unique<Managers>()) {
  for (auto [Passes, Text] : zip(State->Passes, Pipelines))
    cantFail(State->Builder.parsePassPipeline(Passes, Text));
}

Simplifier::~Simplifier() = default;

FunctionAnalysisManager &Simplifier::analyses() { return State->OfFunctions; }

void Simplifier::run(Level How, Function &F) {
  if (How == Fenced && isTooWideForSccp(F))
    How = Callee;
  if (Pipelines[How].contains("instcombine"))
    protectBfloatRange(F);
  State->Passes[How].run(F, State->OfFunctions);
  forget(F);
}

} // namespace axlec
