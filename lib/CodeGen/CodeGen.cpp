#include "Backend.h"
#include "KernelModule.h"
#include "Skeletons.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/Base64.h"

using namespace llvm;

namespace axlec {

static format::Stage namedVariants(const Plan &P, size_t Index, const CodeGenOptions &Options) {
  constexpr StringLiteral LayoutNames[] = {"strided", "vector",       "tiled",
                                           "blocked", "resident",     "short",
                                           "long",    "strided_bins", "vector_bins"};
  format::Stage Layout = chooseVariants(P.Stages[Index], Options);
  addVariantsWithBins(P.Stages[Index], Layout);
  if (!Layout.Where.Line)
    Layout.Where = P.Outline.Where;
  for (format::Variant &V : Layout.Variants)
    V.Entry = formatv("{0}_stage{1}_{2}", P.Symbol, Index, LayoutNames[size_t(V.Suits)]);
  return Layout;
}

/// A PTX comment, which a real driver ignores.
static std::string embeddedIR(const llvm::Module &Code) {
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(Code, Out);
  return "// axle-ir: " + encodeBase64(Bitcode) + "\n";
}

Expected<format::Image> buildImage(const Plan &P, const Module &Program,
                                   const CodeGenOptions &Options) {
  format::Image Image = P.Outline;
  Image.Targets = Options.Targets;
  Image.HasLineInfo = Options.LineInfo;
  for (auto [Index, S] : enumerate(P.Stages)) {
    format::Stage &Layout = Image.Stages.emplace_back(namedVariants(P, Index, Options));
    for (uint32_t Target : Options.Targets) {
      Backend LLVM(Target, Layout.Words, Options);
      for (format::Variant &V : Layout.Variants) {
        KernelModule Kernels(Program.Scalars->getContext(), Target, Options);
        Kernels.add(S, Layout, V);
        const std::unique_ptr<llvm::Module> Code = Kernels.finish();
        if (Error Failed = LLVM.optimize(*Code))
          return Failed;
        const std::string Comment = Options.EmbedIR ? embeddedIR(*Code) : "";
        Expected<std::string> Ptx = LLVM.emitPtx(*Code);
        if (!Ptx)
          return Ptx.takeError();
        V.Ptx.push_back(*Ptx + Comment);
        V.Cubins.emplace_back();
      }
    }
  }
  return Image;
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
  Backend LLVM(Options.Targets.back(), Words, Options);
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
