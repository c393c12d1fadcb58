#include "Passes.h"

using namespace llvm;

namespace axlec {

template <void (*Run)(Kernel &)> static void onKernel(Kernel &K, llvm::Module &) { Run(K); }

template <bool (*Run)(Kernel &)> static void thenSinking(Kernel &K, llvm::Module &Scalars) {
  if (Run(K))
    sinkViews(K, Scalars);
}

/// For a pass that ties all of an array to one GPU.
template <void (*Run)(Kernel &, llvm::Module &)>
static void unlessSharded(Kernel &K, llvm::Module &Scalars) {
  if (!K.hasShards())
    Run(K, Scalars);
}

/// In the order in which `optimize` runs them.
static constexpr Pass Passes[] = {
    {"unify-extents", "Give extents that must be equal one name", onKernel<unifyExtents>},
    {"simplify", "Fold constants, share equal values, drop dead code", onKernel<simplify>},
    {"specialise", "Copy the kernel for a few values of an extent",
     unlessSharded<onKernel<specialise>>},
    {"keep-factors", "Copy the kernel for large products of computed factors",
     unlessSharded<onKernel<keepFactors>>},
    {"contract", "Fuse single-use products into sums", onKernel<contract>},
    {"elect-writers", "Let one element write each target of a wide scatter", electWriters},
    {"narrow-scans", "Scan only the bits that are used", narrowScans},
    {"resolve-reshapes", "Turn reshapes into views", onKernel<resolveReshapes>},
    {"unroll-short-axes", "Hold short axes in registers", onKernel<unrollShortAxes>},
    {"merge-axes", "Fold several axes as one", onKernel<mergeAxes>},
    {"sink-views", "Move views down to memory", sinkViews},
    {"nest-reductions", "Loop over the inner of two reductions",
     unlessSharded<thenSinking<nestReductions>>},
    {"pick-from-scans", "Read one element of each line without storing the scan",
     thenSinking<pickFromScans>},
    {"fold-in-bands", "Reduce columns in the pass that folds the rows",
     unlessSharded<onKernel<foldInBands>>},
    {"limit-recomputation", "Keep costly values that several stages need",
     onKernel<limitRecomputation>},
};

ArrayRef<Pass> allPasses() { return Passes; }

static void removeUnusedScalars(Module &Program) {
  SmallPtrSet<const Function *, 32> Used;
  for (const Kernel *K : Program.allKernels())
    for (const Op &O : K->Ops)
      Used.insert(O.Function);
  for (Function &F : make_early_inc_range(*Program.Scalars))
    if (F.use_empty() && !Used.contains(&F))
      F.eraseFromParent();
}

Error runPass(const Pass &P, Module &Program) {
  for (Kernel &K : Program.Kernels)
    for (Kernel &Part : K.parts()) {
      for (Kernel &Copy : Part.Specialised)
        P.Run(Copy, *Program.Scalars);
      P.Run(Part, *Program.Scalars);
    }
  removeUnusedScalars(Program);
  if (Error Broken = verify(Program))
    return createStringError("after " + P.Name + ": " + toString(std::move(Broken)));
  return Error::success();
}

Error optimize(Module &Program) {
  for (const Pass &P : Passes)
    if (Error Broken = runPass(P, Program))
      return Broken;
  return Error::success();
}

} // namespace axlec
