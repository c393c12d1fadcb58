#include "CodeGen/Gpu/Ptx/CompilerPool.h"
#include "CodeGen/Gpu/Ptx/PtxCompiler.h"
#include "KernelModule.h"

using namespace llvm;

namespace axlec {

static std::string entryName(const Plan &P, size_t Stage, const Variant &V) {
  return formatv("{0}_stage{1}_{2}", P.Symbol, Stage, V.Name);
}

/// The host evaluates every step, so only those that a variant uses remain.
static void keepUsedSizes(format::Stage &Stored, const StageProgram &Host) {
  std::vector<SizeId *> Uses;
  for (format::Variant &V : Stored.Variants) {
    append_range(Uses, std::array{&V.Applies, &V.IsPreferred, &V.Blocks, &V.Passes,
                                  &V.IdleInLastPass, &V.ScratchBytes, &V.ArenaBytes});
    for (format::SizeWord &Word : V.Geometry)
      Uses.push_back(&Word.Size);
  }
  Stored.Program = Host.extract(Uses);
}

static format::Variant describeVariant(const Variant &V, std::string Entry) {
  return {.Name = V.Name,
          .Entry = std::move(Entry),
          .Threads = V.Threads,
          .Applies = V.Applies.id(),
          .IsPreferred = V.IsPreferred.id(),
          .Blocks = V.Blocks.id(),
          .Passes = V.Passes.id(),
          .IdleInLastPass = V.IdleInLastPass.id(),
          .ScratchBytes = V.ScratchBytes.id(),
          .ArenaBytes = V.ArenaBytes.id()};
}

std::optional<CodeGenFailure> buildImages(ArrayRef<Plan> Plans, const Module &Program,
                                          const CodeGenOptions &Options,
                                          std::vector<format::Image> &Images) {
  Images.resize(Plans.size());
  CompilerPool Pool(Options);
  for (auto [Kernel, P, Image] : enumerate(Plans, Images)) {
    Image = P.Outline;
    Image.Features = {std::string(format::GridsFeature)};
    Image.Targets = Options.Targets;
    Image.HasLineInfo = Options.LineInfo;
    Image.Stages.reserve(P.Stages.size());
    for (auto [Index, S] : enumerate(P.Stages)) {
      StageProgram Host(P.Outline.Sizes);
      const Offers Offered(S, Host, Options);
      const ParameterBlock Common(S);
      format::Stage &Stored = Image.Stages.emplace_back(format::Stage{
          S.Where, 0, S.Extents, Common.Addresses, Common.Sizes, Common.Values, {}, {}});
      Stored.Variants.resize(Offered.All.size());
      for (auto [V, Out] : zip_equal(Offered.All, reverse(Stored.Variants))) {
        Out = describeVariant(V, entryName(P, Index, V));
        ParameterBlock Block = Common;
        Pool.start(Out, Block, Kernel, [&](uint32_t Target) {
          KernelModule Kernels(Program.Scalars->getContext(), Target, Options);
          Out.SharedBytes = Kernels.add(Out.Entry, S, V, Block);
          return Kernels.finish();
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
  uint32_t Words = 0;
  for (const Plan &P : Plans)
    for (auto [Index, S] : enumerate(P.Stages)) {
      StageProgram Host(P.Outline.Sizes);
      const Offers Offered(S, Host, Options);
      for (const Variant &V : Offered.All) {
        ParameterBlock Block(S);
        Kernels.add(entryName(P, Index, V), S, V, Block);
        Words = std::max(Words, Block.size());
      }
    }

  const std::unique_ptr<llvm::Module> Code = Kernels.finish();
  PtxCompiler LLVM(Options.Targets.back(), Words, Options);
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
