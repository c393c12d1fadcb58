#include "GpuImages.h"
#include "KernelModule.h"
#include "Ptx/PtxCompiler.h"
#include "Ptx/Targets.h"

#include "CodeGen/StoredStage.h"

using namespace llvm;

namespace axlec {

static std::string entryName(const Stage &S, const Variant &V) { return S.Name + "_" + V.Name; }

static format::Variant describeVariant(const Stage &S, const Variant &V) {
  auto IfItRuns = [&](HostInt Amount) { return select(V.Space.size(S.Runs), Amount, 0).id(); };
  return {.Name = V.Name,
          .Entry = entryName(S, V),
          .Threads = V.Threads,
          .Applies = V.Applies.id(),
          .IsPreferred = V.IsPreferred.id(),
          .Blocks = IfItRuns(V.Blocks),
          .Passes = V.Passes.id(),
          .IdleInLastPass = V.IdleInLastPass.id(),
          .ScratchBytes = IfItRuns(V.ScratchBytes),
          .ArenaBytes = IfItRuns(V.ArenaBytes),
          .MoreSharedBytes = V.MoreSharedBytes.id(),
          .ClusterBlocks = V.ClusterBlocks.id()};
}

void startGpuStages(const Plan &P, LLVMContext &Context, size_t Kernel,
                    const CodeGenOptions &Options, format::Image &Into, CompilerPool &Pool) {
  Into.Targets = Options.Targets;
  Into.HasLineInfo = Options.LineInfo;
  Into.Stages.reserve(P.Stages.size());
  for (const Stage &S : P.Stages) {
    StageProgram Host(P.Outline.Sizes);
    const Offers Offered(S, Host, Options);
    format::Stage &Stored = Into.Stages.emplace_back(describeStage(S));
    Stored.Variants.resize(Offered.All.size());
    for (auto [V, Out] : zip_equal(Offered.All, reverse(Stored.Variants))) {
      Out = describeVariant(S, V);
      ParameterBlock Block(S);
      startTargets(Pool, Options, Out, Kernel, [&](uint32_t Target) {
        KernelModule Kernels(Context, Target, Options);
        Out.SharedBytes = Kernels.add(Out.Entry, S, V, Block);
        return std::pair(Kernels.finish(), Kernels.NextTarget);
      });
      describeWords(Block, Stored, Out);
    }
    keepUsedSizes(Stored, Host);
  }
}

Error printGpuKernels(ArrayRef<Plan> Plans, const Module &Program, const CodeGenOptions &Options,
                      Listing What, raw_ostream &Out) {
  KernelModule Kernels(Program.Scalars->getContext(), Options.Targets.back(), Options);
  for (const Plan &P : Plans)
    for (const Stage &S : P.Stages) {
      StageProgram Host(P.Outline.Sizes);
      const Offers Offered(S, Host, Options);
      for (const Variant &V : Offered.All) {
        ParameterBlock Block(S);
        Kernels.add(entryName(S, V), S, V, Block);
      }
    }

  const std::unique_ptr<llvm::Module> Code = Kernels.finish();
  PtxCompiler LLVM(Options.Targets.back(), *Code, Options);
  if (Error Invalid = verifyGenerated(*Code))
    return Invalid;
  LLVM.optimize(*Code);
  if (What == Listing::LLVM) {
    Out << *Code;
    return Error::success();
  }
  Expected<std::string> Ptx = LLVM.emitPtx(*Code);
  if (!Ptx)
    return Ptx.takeError();
  Out << *Ptx;
  return Error::success();
}

} // namespace axlec
