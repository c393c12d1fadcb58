#include "FaultSites.h"

using namespace llvm;

namespace axlec {

void emitFault(IRBuilderBase &B, Kernel &K, format::FaultSite Site, Value *First, Value *Second) {
  // One site for each line and rule, so that equal code stays one function.
  auto Known = find_if(K.Sites, [&](const format::FaultSite &Each) {
    return Each.What == Site.What && Each.Where.Line == Site.Where.Line &&
           Each.Where.File == Site.Where.File;
  });
  unsigned Index = Known - K.Sites.begin();
  if (Known == K.Sites.end())
    K.Sites.push_back(std::move(Site));
  FunctionCallee Report = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      FaultFunction, B.getVoidTy(), B.getInt32Ty(), B.getInt64Ty(), B.getInt64Ty());
  B.CreateCall(Report, {B.getInt32(Index), First, Second});
}

} // namespace axlec
