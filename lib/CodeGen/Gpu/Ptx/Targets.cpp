#include "Targets.h"
#include "EarlyStart.h"
#include "PtxCompiler.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Base64.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace axlec {

/// Whether the backend would write better code for `Target` than for `Older`, whose PTX runs there
/// too. All it gains is `half` and extrema that pass on a NaN at sm_80, and `bfloat` up to sm_90.
static bool gainsFromTarget(const llvm::Module &Code, uint32_t Older, uint32_t Target) {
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

/// For neighbouring targets that share their LLVM IR.
static Error compileFor(size_t First, size_t End, llvm::Module &Code, const CodeGenOptions &Options,
                        format::Variant &Shape) {
  PtxCompiler(Options.Targets[First], Code, Options).optimize(Code);
  // A real driver ignores this comment.
  const std::string Comment =
      Options.EmbedIR ? "// axle-ir: " + encodeBase64(bitcodeOf(Code, false)) + "\n" : "";

  for (size_t Index = First; Index < End; ++Index) {
    const uint32_t Target = Options.Targets[Index];
    std::string &Ptx = Shape.Ptx[Index];
    if (Index > First && !gainsFromTarget(Code, Options.Targets[Index - 1], Target)) {
      const std::string &Older = Shape.Ptx[Index - 1];
      Ptx = Target == format::FirstTargetToStartEarly ? waitingAtStart(Older) : Older;
      continue;
    }
    if (Error Failed = PtxCompiler(Target, Code, Options).emitPtx(*CloneModule(Code)).moveInto(Ptx))
      return Failed;
    Ptx += Comment;
  }
  return Error::success();
}

void startTargets(CompilerPool &Pool, const CodeGenOptions &Options, format::Variant &Shape,
                  size_t Kernel, VariantGenerator Generate) {
  const std::vector<uint32_t> &Targets = Options.Targets;
  Shape.Ptx.resize(Targets.size());
  Shape.Cubins.resize(Targets.size());
  for (size_t First = 0, End = 0; First < Targets.size(); First = End) {
    const auto [Code, NextTarget] = Generate(Targets[First]);
    End = lower_bound(Targets, NextTarget) - Targets.begin();
    Pool.start(*Code, Kernel, [First, End, &Options, &Shape](llvm::Module &Own) {
      return compileFor(First, End, Own, Options, Shape);
    });
  }
}

} // namespace axlec
