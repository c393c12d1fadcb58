#include "CompilerPool.h"
#include "EarlyStart.h"
#include "PtxCompiler.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/ProgramStack.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace axlec {
namespace {

/// Both bound the memory: a build may run many compilers at once, and large kernels go one by one.
constexpr unsigned MostThreads = 8, LargeInstructions = 20000;
constexpr unsigned StackBytes = 512U << 20; // LLVM recurses along chains of values

ThreadPoolStrategy fewThreads() {
  ThreadPoolStrategy Strategy = hardware_concurrency(MostThreads);
  Strategy.Limit = true;
  return Strategy;
}

std::string bitcodeOf(const llvm::Module &Code, bool KeepsOrderOfUses) {
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(Code, Out, KeepsOrderOfUses);
  return Bitcode;
}

/// Whether the backend would write better code for `Target` than for `Older`, whose PTX runs there
/// too. All it gains is `half` and extrema that pass on a NaN at sm_80, and `bfloat` up to sm_90.
bool gainsFromTarget(const llvm::Module &Code, uint32_t Older, uint32_t Target) {
  auto Gains = [&](const Instruction &I) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    const Type *Number = I.getType()->getScalarType();
    const bool IsExtremum =
        Call && is_contained({Intrinsic::minimum, Intrinsic::maximum}, Call->getIntrinsicID());
    return Number->isBFloatTy() || (Older < 80 && (Number->isHalfTy() || IsExtremum));
  };
  return Target > 90 ||
         any_of(Code, [&](const Function &F) { return any_of(instructions(F), Gains); });
}

} // namespace

CompilerPool::CompilerPool(const CodeGenOptions &Options)
    : Options(Options), Threads(fewThreads()) {}

void CompilerPool::start(format::Variant &Shape, size_t Kernel, Generator Generate) {
  Shape.Ptx.resize(Options.Targets.size());
  Shape.Cubins.resize(Options.Targets.size());
  std::list<Job> Added;
  uint32_t NextTarget = 0;
  for (auto [Index, Target] : enumerate(Options.Targets)) {
    if (Target >= NextTarget) {
      std::unique_ptr<llvm::Module> Code;
      std::tie(Code, NextTarget) = Generate(Target);
      Added.push_back({Shape, Kernel, Index, Index, Code->getInstructionCount() > LargeInstructions,
                       bitcodeOf(*Code, true)});
    }
    ++Added.back().EndTarget;
  }

  for (Job &Work : Added) {
    const auto Done = Threads.async([this, &Work] {
      runOnNewStack(StackBytes, [&] { Work.Problem = toString(compile(Work)); });
    });
    if (Work.IsLarge)
      Done.wait();
  }
  Jobs.splice(Jobs.end(), Added);
}

Error CompilerPool::compile(Job &Work) const {
  LLVMContext Context;
  Context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> Code;
  const std::string Bitcode = std::move(Work.Bitcode);
  if (Error Invalid = parseBitcodeFile({Bitcode, "axle"}, Context).moveInto(Code))
    return Invalid;
  if (Error Failed = PtxCompiler(Options.Targets[Work.FirstTarget], *Code, Options).optimize(*Code))
    return Failed;
  // A real driver ignores this comment.
  const std::string Comment =
      Options.EmbedIR ? "// axle-ir: " + encodeBase64(bitcodeOf(*Code, false)) + "\n" : "";

  for (size_t Index = Work.FirstTarget; Index < Work.EndTarget; ++Index) {
    const uint32_t Target = Options.Targets[Index];
    std::string &Ptx = Work.Shape.Ptx[Index];
    if (Index > Work.FirstTarget && !gainsFromTarget(*Code, Options.Targets[Index - 1], Target)) {
      const std::string &Older = Work.Shape.Ptx[Index - 1];
      Ptx = Target == format::FirstTargetToStartEarly ? waitingAtStart(Older) : Older;
      continue;
    }
    if (Error Failed =
            PtxCompiler(Target, *Code, Options).emitPtx(*CloneModule(*Code)).moveInto(Ptx))
      return Failed;
    Ptx += Comment;
  }
  return Error::success();
}

std::optional<CodeGenFailure> CompilerPool::finish() {
  Threads.wait();
  for (const Job &Done : Jobs)
    if (!Done.Problem.empty())
      return CodeGenFailure{Done.Kernel, Done.Problem};
  return std::nullopt;
}

} // namespace axlec
