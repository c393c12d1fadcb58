#include "CodeGen.h"
#include "Cpu/CpuImages.h"
#include "Gpu/GpuImages.h"

using namespace llvm;

namespace axlec {

std::optional<CodeGenFailure> buildImages(ArrayRef<Plan> Plans, const Module &Program,
                                          const CodeGenOptions &Options,
                                          std::vector<format::Image> &Images) {
  Images.resize(Plans.size());
  LLVMContext &Context = Program.Scalars->getContext();
  cpu::ImageBuilder ForCpu(Options);
  CompilerPool Pool;
  for (auto [Kernel, P, Image] : enumerate(Plans, Images)) {
    Image = P.Outline;
    startGpuStages(P, Context, Kernel, Options, Image, Pool);
    ForCpu.start(P, Context, Kernel, Image, Pool);
  }
  return Pool.finish();
}

Error printListing(ArrayRef<Plan> Plans, const Module &Program, const CodeGenOptions &Options,
                   Listing What, raw_ostream &Out) {
  if (What != Listing::Assembly)
    return printGpuKernels(Plans, Program, Options, What, Out);
  cpu::ImageBuilder ForCpu(Options);
  for (const Plan &P : Plans)
    ForCpu.print(P, Program.Scalars->getContext(), Out);
  return Error::success();
}

} // namespace axlec
