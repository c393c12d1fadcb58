// A map is computed in every stage that needs it. Left alone, step k of an unrolled iteration would
// repeat the k - 1 steps before it.
#include "Cost.h"
#include "Passes.h"
#include "Rewriter.h"

using namespace llvm;

namespace axlec {
namespace {

/// The earliest and latest rounds in which a value is needed. A round is an estimate of a stage.
struct Rounds {
  unsigned First = ~0u, Last = 0;
  bool operator==(const Rounds &) const = default;
};

struct Usage {
  Rounds All;
  bool IsFork = false; // its users are not all needed in the same rounds
  bool FeedsArray = false;
};

} // namespace

static std::vector<Usage> analyzeUsage(ArrayRef<Op> Ops) {
  std::vector<unsigned> Round(Ops.size());
  for (auto [Id, O] : enumerate(Ops))
    for (ValueId Operand : O.Operands) {
      const Op &Source = Ops[Operand];
      const bool Waits = Source.is(op::Fold) || Source.is(op::Indexed) ||
                         (O.is(op::Rearranges) && Source.is(op::Root));
      Round[Id] = std::max(Round[Id], Round[Operand] + Waits);
    }

  std::vector<Usage> Usages(Ops.size());
  for (ValueId Id = Ops.size(); Id-- > 0;) {
    const Op &O = Ops[Id];
    const Rounds Own = O.is(op::Lazy) ? Usages[Id].All : Rounds{Round[Id], Round[Id]};
    for (ValueId Operand : O.Operands) {
      Usage &U = Usages[Operand];
      U.IsFork |= U.All != Rounds{} && U.All != Own;
      U.All = {std::min(U.All.First, Own.First), std::max(U.All.Last, Own.Last)};
      U.FeedsArray |= (O.rank() > 0 && O.Kind != OpKind::Store) || O.is(op::Fold);
    }
  }
  return Usages;
}

void limitRecomputation(Kernel &K) {
  Rewriter New(K);
  const std::vector<Usage> Usages = analyzeUsage(New.Old);
  std::vector<unsigned> Costs(New.Old.size());
  std::vector<bool> FollowsReduction(New.Old.size());
  New.rewriteEach([&](ValueId Id, Op O) {
    const Op &Original = New.Old[Id];
    Costs[Id] = costToCompute(Original, New.Old, Costs);
    FollowsReduction[Id] =
        O.rank() == 0 && (O.Kind == OpKind::Reduce ||
                          (O.Kind == OpKind::Map && any_of(Original.Operands, [&](ValueId Operand) {
                             return FollowsReduction[Operand];
                           })));

    const ValueId Value = New.emit(O);
    // Were a scalar's tail left to the next stage, each of its threads would compute it.
    const bool EndsReduction = FollowsReduction[Id] && Usages[Id].FeedsArray;
    const bool IsCostly = Usages[Id].IsFork && Costs[Id] > RoundTripCost;
    if (O.Kind != OpKind::Map || !(EndsReduction || IsCostly) || !isStorable(O.Type))
      return Value;
    const ValueId Kept = New.materialize(
        Value, EndsReduction ? "" : "several stages need it and it is costly to compute in each");
    Costs[Id] = costToCompute(K[Kept], K.Ops, {});
    FollowsReduction[Id] = false;
    return Kept;
  });
}

} // namespace axlec
