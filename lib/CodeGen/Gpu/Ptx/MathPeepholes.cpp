#include "MathPeepholes.h"

#include "IR/IR.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace axlec {

/// A sum that cancels against a constant is a multiple of the last place of its terms, which even
/// for an unrounded product lies at most 49 bits below the constant.
static bool isNeverSubnormal(Value *X) {
  const APFloat *Constant = nullptr;
  return match(X, m_CombineOr(
                      m_c_FAdd(m_Value(), m_APFloat(Constant)),
                      m_Intrinsic<Intrinsic::fma>(m_Value(), m_Value(), m_APFloat(Constant)))) &&
         abs(*Constant) >= APFloat(0x1p-76f);
}

void simplifyMath(llvm::Module &Code) {
  // As a shift, that of the upper half of a word becomes one `and`. As a conversion it takes two.
  for_each(Code, widenBfloatsByShifts);
  // Scaling a subnormal argument is three of the four instructions of `rsqrt(x + epsilon)`.
  Function *Scaling = Intrinsic::getDeclarationIfExists(&Code, Intrinsic::nvvm_rsqrt_approx_f);
  if (!Scaling)
    return;
  for (User *U : make_early_inc_range(Scaling->users()))
    if (auto *Call = cast<CallInst>(U); isNeverSubnormal(Call->getArgOperand(0)))
      Call->setCalledFunction(
          Intrinsic::getOrInsertDeclaration(&Code, Intrinsic::nvvm_rsqrt_approx_ftz_f));
}

} // namespace axlec
