#include "CpuImages.h"
#include "Skeletons/Skeletons.h"

#include "CodeGen/StoredStage.h"

using namespace llvm;

namespace axlec::cpu {
namespace {

/// Writes a kernel's variants into each module. They share their parameter blocks.
class KernelBuilder {
public:
  KernelBuilder(const Plan &P, LLVMContext &Context, const CodeGenOptions &Options,
                const std::deque<Backend> &Backends)
      : Context(Context) {
    for (const Backend &Each : Backends)
      Modules.emplace_back(Context, Each.Target);
    const DataLayout Layout = newModule(Context)->getDataLayout();
    for (const Stage &S : P.Stages) {
      StageProgram Host(P.Outline.Sizes);
      const Offers Offered(S, Host, Options, Layout);
      format::Stage &Stored = Stages.emplace_back(describeStage(S));
      for (const Variant &V : reverse(Offered.All))
        add(S, V, Stored);
      keepUsedSizes(Stored, Host);
    }
  }

  std::deque<BlockModule> Modules;
  std::vector<format::Stage> Stages;
  std::vector<std::string> Entries;

private:
  void add(const Stage &S, const Variant &V, format::Stage &Stored) {
    ParameterBlock Block(S);
    Entries.push_back(S.Name + "_" + V.Name);
    for (BlockModule &Module : Modules) {
      Function *F = Module.declare(Entries.back(), Type::getVoidTy(Context),
                                   {Type::getInt64Ty(Context), PointerType::getUnqual(Context)},
                                   Block.Values);
      KernelWriter M(*F, Block, 0);
      auto Import = [&](Function *Foreign) { return Module.scalar(Foreign); };
      BlockCode Code(Module, M, S, V.Space, Import);
      V.Emit(Code);
      M.CreateRetVoid();
    }
    auto IfItRuns = [&](HostInt Amount) { return select(V.Space.size(S.Runs), Amount, 0).id(); };
    format::Variant &Out =
        Stored.Variants.emplace_back(format::Variant{.Name = V.Name,
                                                     .Entry = Entries.back(),
                                                     .Threads = 1,
                                                     .Applies = V.Applies.id(),
                                                     .IsPreferred = V.IsPreferred.id(),
                                                     .Blocks = IfItRuns(V.Blocks),
                                                     .Passes = V.Passes.id(),
                                                     .IdleInLastPass = V.IdleInLastPass.id(),
                                                     .ScratchBytes = IfItRuns(V.ScratchBytes),
                                                     .ThreadBytes = V.ThreadBytes.id(),
                                                     .Turn = V.Turn.id()});
    describeWords(Block, Stored, Out);
  }

  LLVMContext &Context;
};

} // namespace

ImageBuilder::ImageBuilder(const CodeGenOptions &Options) : Options(Options) {
  for (const Processor &Each : Processors)
    if (is_contained(Options.InstructionSets, Each.Set))
      Backends.emplace_back(Each);
}

void ImageBuilder::start(const Plan &P, LLVMContext &Context, size_t Kernel, format::Image &Into,
                         CompilerPool &Pool) {
  if (Backends.empty())
    return;
  KernelBuilder Built(P, Context, Options, Backends);
  Into.CpuStages = std::move(Built.Stages);
  Into.CpuCodes.resize(Backends.size());
  for (auto [Compiler, Module, Out] : zip_equal(Backends, Built.Modules, Into.CpuCodes))
    Pool.start(Module.finish(), Kernel,
               [&Compiler, &Out, Entries = Built.Entries](llvm::Module &Code) {
                 return Compiler.build(Code, Entries).moveInto(Out);
               });
}

void ImageBuilder::print(const Plan &P, LLVMContext &Context, raw_ostream &Out) {
  if (!Backends.empty())
    Out << Backends.back().assemblyOf(
        KernelBuilder(P, Context, Options, Backends).Modules.back().finish());
}

} // namespace axlec::cpu
