#include "Pipelines.h"
#include "IR.h"

using namespace llvm;

namespace axlec {

Analyses::Analyses(TargetMachine *Machine) : Builder(Machine) {
  Builder.registerModuleAnalyses(OfModules);
  Builder.registerCGSCCAnalyses(OfCallGraph);
  Builder.registerFunctionAnalyses(OfFunctions);
  Builder.registerLoopAnalyses(OfLoops);
  Builder.crossRegisterProxies(OfLoops, OfFunctions, OfCallGraph, OfModules);
}

template <typename Unit> static void runOn(Unit &Code, TargetMachine *Machine, StringRef Pipeline) {
  Analyses Known(Machine);
  PassManager<Unit> Passes;
  cantFail(Known.Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(Code, std::get<AnalysisManager<Unit> &>(std::tie(Known.OfFunctions, Known.OfModules)));
}

void runPasses(llvm::Module &Code, TargetMachine *Machine, StringRef Pipeline) {
  runOn(Code, Machine, Pipeline);
}

void runPasses(Function &Code, StringRef Pipeline) { runOn(Code, nullptr, Pipeline); }

} // namespace axlec
