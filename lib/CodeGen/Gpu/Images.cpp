#include "CodeGen/Gpu/Ptx/CompilerPool.h"
#include "CodeGen/Gpu/Ptx/PtxCompiler.h"
#include "CodeGen/Gpu/Skeletons/Skeletons.h"
#include "KernelModule.h"

using namespace llvm;

namespace axlec {

static format::Stage namedVariants(const Plan &P, size_t Index, const CodeGenOptions &Options) {
  constexpr StringLiteral LayoutNames[] = {"strided",      "vector",     "tiled", "blocked",
                                           "resident",     "short",      "long",  "columns",
                                           "strided_bins", "vector_bins"};
  format::Stage Layout = chooseVariants(P.Stages[Index], Options);
  addVariantsWithBins(P.Stages[Index], Layout);
  if (!Layout.Where.Line)
    Layout.Where = P.Outline.Where;
  for (format::Variant &V : Layout.Variants)
    V.Entry = formatv("{0}_stage{1}_{2}", P.Symbol, Index, LayoutNames[size_t(V.Suits)]);
  return Layout;
}

std::optional<CodeGenFailure> buildImages(ArrayRef<Plan> Plans, const Module &Program,
                                          const CodeGenOptions &Options,
                                          std::vector<format::Image> &Images) {
  Images.resize(Plans.size());
  CompilerPool Pool(Options);
  for (auto [Kernel, P, Image] : enumerate(Plans, Images)) {
    Image = P.Outline;
    Image.Targets = Options.Targets;
    Image.HasLineInfo = Options.LineInfo;
    for (size_t Index = 0; Index < P.Stages.size(); ++Index)
      Image.Stages.push_back(namedVariants(P, Index, Options));
    for (auto [S, Layout] : zip_equal(P.Stages, Image.Stages))
      for (format::Variant &V : Layout.Variants)
        Pool.start(V, Layout.Words, Kernel, [&](uint32_t Target) {
          KernelModule Kernels(Program.Scalars->getContext(), Target, Options);
          Kernels.add(S, Layout, V);
          return Kernels.finish();
        });
  }
  return Pool.finish();
}

Error printListing(ArrayRef<Plan> Plans, const Module &Program, const CodeGenOptions &Options,
                   Listing What, raw_ostream &Out) {
  KernelModule Kernels(Program.Scalars->getContext(), Options.Targets.back(), Options);
  uint32_t Words = 0;
  for (const Plan &P : Plans)
    for (auto [Index, S] : enumerate(P.Stages)) {
      format::Stage Layout = namedVariants(P, Index, Options);
      Words = std::max(Words, Layout.Words);
      for (format::Variant &V : Layout.Variants)
        Kernels.add(S, Layout, V);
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
