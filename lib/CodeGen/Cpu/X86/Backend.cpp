#include "Backend.h"
#include "Linker.h"
#include "Routines.h"

#include "CodeGen/CompilerPool.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace axlec::cpu {

static const Triple &hostTriple() {
  static const Triple Host("x86_64-unknown-linux-gnu");
  return Host;
}

static const Target &x86() {
  static const Target *Found = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    std::string Unused;
    return TargetRegistry::lookupTarget(hostTriple(), Unused);
  }();
  return *Found;
}

std::unique_ptr<llvm::Module> newModule(LLVMContext &Context) {
  x86(); // registering a target is not safe while another thread looks one up
  auto Code = std::make_unique<llvm::Module>("axle", Context);
  Code->setTargetTriple(hostTriple());
  Code->setDataLayout(hostTriple().computeDataLayout());
  return Code;
}

/// Setting one up costs more than compiling a small kernel.
static TargetMachine &machineFor(const Processor &Wanted) {
  thread_local std::unique_ptr<TargetMachine> Machines[std::size(Processors)];
  std::unique_ptr<TargetMachine> &Machine = Machines[size_t(Wanted.Set)];
  if (!Machine) {
    TargetOptions Settings;
    Settings.AllowFPOpFusion = FPOpFusion::Strict; // every fma has been decided
    Machine.reset(x86().createTargetMachine(hostTriple(), Wanted.Level, "", Settings, Reloc::PIC_,
                                            CodeModel::Small, CodeGenOptLevel::Less));
  }
  return *Machine;
}

std::string Backend::compile(llvm::Module &Code, bool AsText) const {
  TargetMachine &Machine = machineFor(Target);
  for (Function &F : Code)
    if (!F.isDeclaration()) {
      F.setDoesNotThrow();
      F.addFnAttr("prefer-vector-width", "512");
      F.addFnAttr("tune-cpu", "generic");
      F.addFnAttr("probe-stack", "inline-asm");
    }
  // The scalar functions come optimised and the skeletons vectorised.
  runPasses(Code, &Machine,
            "globaldce,function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
            "loop-mssa(licm),early-cse,simplifycfg,adce)");
  SmallString<0> Object;
  raw_svector_ostream Out(Object);
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(hostTriple()));
  Machine.addPassesToEmitFile(Passes, Out, nullptr,
                              AsText ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile);
  Passes.run(Code);
  return std::string(Object);
}

StringRef Backend::routine(StringRef Name) {
  const std::lock_guard Guard(Lock);
  const auto [Entry, IsNew] = Routines.try_emplace(Name.str());
  if (IsNew) {
    LLVMContext Context;
    if (const std::unique_ptr<llvm::Module> Code = newModule(Context);
        defineRoutine(*Code, Target, Name))
      Entry->second = compile(*Code, false);
  }
  return Entry->second;
}

Expected<format::CpuCode> Backend::build(llvm::Module &Code, ArrayRef<std::string> Entries) {
  Expected<format::CpuCode> Linked =
      link(compile(Code, false), Entries, [&](StringRef Name) { return routine(Name); });
  if (Linked)
    Linked->Needs = Target.Set;
  return Linked;
}

std::string Backend::assemblyOf(llvm::Module &Code) const { return compile(Code, true); }

} // namespace axlec::cpu
