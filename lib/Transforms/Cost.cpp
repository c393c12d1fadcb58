#include "Cost.h"

using namespace llvm;

namespace axlec {

unsigned costToCompute(const Op &O, ArrayRef<Op> Ops, ArrayRef<unsigned> Costs) {
  constexpr unsigned Saturated = 1 << 20;
  if (O.is(op::HostScalar))
    return 0;
  if (!O.is(op::Lazy))
    return LoadCost;
  unsigned Cost = O.Function ? estimateCost(*O.Function) : 0;
  for (ValueId Operand : O.Operands)
    if (O.Kind == OpKind::Stack)
      Cost = std::max(Cost, Costs[Operand]);
    else if (O.rank() == 0 ||
             Ops[Operand].rank() != 0) // scalars are computed once, outside the loop
      Cost = std::min(Cost + Costs[Operand], Saturated);
  return Cost;
}

} // namespace axlec
