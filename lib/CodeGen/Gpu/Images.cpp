#include "CodeGen/Gpu/Ptx/CompilerPool.h"
#include "CodeGen/Gpu/Ptx/PtxCompiler.h"
#include "KernelModule.h"

using namespace llvm;

namespace axlec {

static std::string entryName(const Stage &S, const Variant &V) { return S.Name + "_" + V.Name; }

/// The host evaluates every step, so only those that a variant uses remain.
static void keepUsedSizes(format::Stage &Stored, const StageProgram &Host) {
  std::vector<SizeId *> Uses;
  for (format::Variant &V : Stored.Variants) {
    append_range(Uses,
                 std::array{&V.Applies, &V.IsPreferred, &V.Blocks, &V.Passes, &V.IdleInLastPass,
                            &V.ScratchBytes, &V.ArenaBytes, &V.MoreSharedBytes, &V.ClusterBlocks});
    for (format::SizeWord &Word : V.Geometry)
      Uses.push_back(&Word.Size);
  }
  Stored.Program = Host.extract(Uses);
}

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

std::optional<CodeGenFailure> buildImages(ArrayRef<Plan> Plans, const Module &Program,
                                          const CodeGenOptions &Options,
                                          std::vector<format::Image> &Images) {
  Images.resize(Plans.size());
  CompilerPool Pool(Options);
  for (auto [Kernel, P, Image] : enumerate(Plans, Images)) {
    Image = P.Outline;
    Image.Features = {std::string(format::GridsFeature)};
    if (!Image.Blocks.empty())
      Image.Features.emplace_back(format::StepsFeature);
    Image.Targets = Options.Targets;
    Image.HasLineInfo = Options.LineInfo;
    Image.Stages.reserve(P.Stages.size());
    for (const Stage &S : P.Stages) {
      StageProgram Host(P.Outline.Sizes);
      const Offers Offered(S, Host, Options);
      const ParameterBlock Common(S);
      format::Stage &Stored = Image.Stages.emplace_back(format::Stage{S.Where,
                                                                      0,
                                                                      S.Extents,
                                                                      Common.Addresses,
                                                                      Common.Sizes,
                                                                      Common.Values,
                                                                      {},
                                                                      {},
                                                                      Common.Guard});
      Stored.Variants.resize(Offered.All.size());
      for (auto [V, Out] : zip_equal(Offered.All, reverse(Stored.Variants))) {
        Out = describeVariant(S, V);
        ParameterBlock Block = Common;
        Pool.start(Out, Kernel, [&](uint32_t Target) {
          KernelModule Kernels(Program.Scalars->getContext(), Target, Options);
          Out.SharedBytes = Kernels.add(Out.Entry, S, V, Block);
          return std::pair(Kernels.finish(), Kernels.NextTarget);
        });
        for (auto [Size, Word] : Block.Geometry)
          Out.Geometry.push_back({Size, Word});
        Stored.Words = std::max(Stored.Words, Block.size());
      }
      keepUsedSizes(Stored, Host);
    }
  }
  return Pool.finish();
}

Error printListing(ArrayRef<Plan> Plans, const Module &Program, const CodeGenOptions &Options,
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
  if (Error Failed = LLVM.optimize(*Code))
    return Failed;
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
