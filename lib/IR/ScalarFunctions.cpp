// What all stages of the compiler need in order to handle the scalar functions.
#include "axle/IR/IR.h"

#include "llvm/IR/PassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace axlec {

StructType *tableType(LLVMContext &Context, size_t Rank) {
  SmallVector<Type *> Fields{PointerType::get(Context, 1)};
  Fields.append(Rank, Type::getInt64Ty(Context));
  return StructType::get(Context, Fields);
}

void retargetToDevice(llvm::Module &Scalars) {
  const Triple Device("nvptx64-nvidia-cuda");
  Scalars.setTargetTriple(Device);
  Scalars.setDataLayout(Device.computeDataLayout());
}

void optimizeScalarFunction(Function &Function) {
  if (Function.getInstructionCount() <= 1)
    return;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder;
  Builder.registerModuleAnalyses(Modules);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);

  // No pass here reassociates or vectorises: the first would change rounding, and the second leaves
  // small structs in local memory.
  constexpr StringLiteral Straight = "sroa,early-cse,instcombine<no-verify-fixpoint>";
  constexpr StringLiteral Branchy =
      "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,"
      "loop-mssa(loop-rotate,licm),loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,sccp,"
      "instcombine<no-verify-fixpoint>,dse,adce,simplifycfg,instcombine<no-verify-fixpoint>";
  FunctionPassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Function.size() == 1 ? Straight : Branchy));
  Passes.run(Function, Functions);
}

} // namespace axlec
