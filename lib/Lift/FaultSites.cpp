#include "FaultSites.h"

using namespace llvm;

namespace axlec {

static CallInst *callWithSite(StringRef Name, IRBuilderBase &B, Kernel &K, format::FaultSite Site,
                              Value *First, Value *Second) {
  // One site for each line and rule, so that equal code stays one function.
  auto Known = find_if(K.Sites, [&](const format::FaultSite &Each) {
    return Each.What == Site.What && Each.Where.Line == Site.Where.Line &&
           Each.Where.File == Site.Where.File;
  });
  unsigned Index = Known - K.Sites.begin();
  if (Known == K.Sites.end())
    K.Sites.push_back(std::move(Site));
  FunctionCallee Report = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      Name, B.getVoidTy(), B.getInt32Ty(), B.getInt64Ty(), B.getInt64Ty());
  return B.CreateCall(Report, {B.getInt32(Index), First, Second});
}

void emitFault(IRBuilderBase &B, Kernel &K, format::FaultSite Site, Value *First, Value *Second) {
  callWithSite(FaultFunction, B, K, std::move(Site), First, Second);
}

void emitBoundsCheck(IRBuilderBase &B, Kernel &K, format::SourceLine Where, Value *Index,
                     Value *Extent) {
  Function *Check = callWithSite(BoundsFunction, B, K,
                                 {format::Fault::element_index, std::move(Where)}, Index, Extent)
                        ->getCalledFunction();
  Check->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
  Check->setDoesNotThrow();
}

} // namespace axlec
