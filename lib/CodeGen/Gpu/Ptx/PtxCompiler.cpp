#include "PtxCompiler.h"
#include "EarlyStart.h"
#include "Libdevice.h"
#include "MathPeepholes.h"

#include "CodeGen/CompilerPool.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace axlec {

static const Target &nvptx() {
  static const Target *Found = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string Unused;
    return TargetRegistry::lookupTarget(deviceTriple(), Unused);
  }();
  return *Found;
}

bool isSupportedTarget(uint32_t Target) {
  const std::unique_ptr<MCSubtargetInfo> Known(
      nvptx().createMCSubtargetInfo(deviceTriple(), "", ""));
  return Target >= 75 && Known->isCPUStringValid("sm_" + std::to_string(Target));
}

static constexpr StringLiteral NewerPtx = "axle.ptx81", ExactTarget = "axle.exact";

void requireNewerPtx(llvm::Module &Code) { Code.setModuleFlag(llvm::Module::Max, NewerPtx, 1); }

void requireExactTarget(llvm::Module &Code) {
  Code.setModuleFlag(llvm::Module::Max, ExactTarget, 1);
}

/// LLVM picks the target's lowest PTX version, which the oldest drivers load. Only these targets
/// start below 8.1: sm_88 came later than its number suggests.
static StringRef ptxFeature(unsigned Target, const llvm::Module &Code) {
  return Code.getModuleFlag(NewerPtx) && is_contained({75U, 80U, 86U, 87U, 89U, 90U}, Target)
             ? "+ptx81"
             : "";
}

PtxCompiler::PtxCompiler(unsigned Target, const llvm::Module &Code, const CodeGenOptions &Options)
    : Target(Target), Options(Options) {
  TargetOptions Settings;
  Settings.AllowFPOpFusion = FPOpFusion::Strict; // every fma has been decided
  const std::string Name =
      "sm_" + std::to_string(Target) + (Code.getModuleFlag(ExactTarget) ? "a" : "");
  Machine.reset(nvptx().createTargetMachine(deviceTriple(), Name, ptxFeature(Target, Code),
                                            Settings, std::nullopt, std::nullopt,
                                            CodeGenOptLevel::Default));
}

void PtxCompiler::optimize(llvm::Module &Code) {
  for_each(Code, protectBfloatRange);
  // The scalar functions come optimised and the skeletons unrolled, so a short pipeline is enough.
  runPasses(Code, Machine.get(),
            "globaldce,function(sroa,early-cse<memssa>,simplifycfg,"
            "instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg,early-cse,"
            "instcombine<no-verify-fixpoint>,adce),globaldce");
}

Expected<std::string> PtxCompiler::emitPtx(llvm::Module &Code) {
  if (any_of(Code, [](const Function &F) { return F.isDeclaration() && !F.isIntrinsic(); })) {
    if (Error Failed = linkLibdevice(Code, Options.LibdevicePath, Target, Options.FastMath))
      return Failed;
    runPasses(Code, Machine.get(),
              "always-inline,globaldce,function(sroa,early-cse,simplifycfg,"
              "instcombine<no-verify-fixpoint>,simplifycfg)");
  }
  simplifyMath(Code);
  SmallString<0> Ptx;
  raw_svector_ostream Out(Ptx);
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(deviceTriple()));
  if (Machine->addPassesToEmitFile(Passes, Out, nullptr, CodeGenFileType::AssemblyFile))
    return createStringError("LLVM's NVPTX backend cannot emit assembly");
  Passes.run(Code);
  return Target >= format::FirstTargetToStartEarly ? waitingAtStart(Ptx) : std::string(Ptx);
}

} // namespace axlec
