#include "Folds.h"

using namespace llvm;

namespace axlec {

/// Runs `Step` for the distances 1, 2, 4, ... below `Most`: unrolled, unless that is much code.
static Values forEachDistance(Machine &M, unsigned Most, bool Unrolls, Values Own,
                              function_ref<Values(Int, const Values &)> Step) {
  if (!Unrolls)
    return M.loop(M.i32(0), M.i32(Log2_32_Ceil(Most)), M.i32(1), Own,
                  [&](Int Bit, const Values &Carried) { return Step(M.i32(1) << Bit, Carried); });
  for (unsigned Distance = 1; Distance < Most; Distance *= 2)
    Own = Step(M.i32(Distance), Own);
  return Own;
}

Values Folds::overLoaded(Int First, Int End, unsigned Step, unsigned InFlight,
                         function_ref<Values(Int)> Load) {
  return M.loop(First, End, First.like(InFlight * Step), blank(), [&](Int At, Values Sum) {
    const SmallVector<Values> Loaded(map_range(
        seq(InFlight), [&](unsigned Item) { return Load(min(At + Item * Step, End - 1)); }));
    Sum = append(At != First, Sum, Loaded.front());
    for (unsigned Item : seq(1u, InFlight))
      Sum = M.update(At + Item * Step < End, Sum, [&] { return combine(Sum, Loaded[Item]); });
    return Sum;
  });
}

Values Folds::overWarp(Values Own, Int Valid, unsigned Most) {
  return forEachDistance(M, Most, isSmall(), Own, [&](Int Distance, const Values &Mine) {
    const Values Next = M.shuffleDown(Mine, Distance);
    return M.update(M.lane() + Distance < Valid, Mine, [&] { return combine(Mine, Next); });
  });
}

Values Folds::scanWarp(Values Own, Int Valid, unsigned Most) {
  return forEachDistance(M, Most, isSmall(), Own, [&](Int Distance, const Values &Mine) {
    return append((M.lane() >= Distance) & (M.lane() < Valid), M.shuffleUp(Mine, Distance), Mine);
  });
}

Values Folds::overWarps(const Values &Own, Int Valid) {
  Value *Totals = M.allocateShared(M.warps() * bytes());
  M.when(M.lane() == 0, [&] { store(Own, Totals, M.warp()); });
  M.barrier();
  return M.update(M.warp() == 0, Own,
                  [&] { return overWarp(load(Totals, M.lane() % M.warps()), Valid, M.warps()); });
}

Values Folds::overBlock(const Values &Own, Int Valid) {
  return overWarps(overWarp(Own, min(Valid - M.warp() * WarpSize, WarpSize)),
                   ceilDiv(Valid, WarpSize));
}

void finishReductions(StageCode &Code, const NodeIds &Reductions, Emitter::Producer Reduce) {
  Machine &M = Code.M;
  const Values Nothing = joined(zerosFor(Code.S, Reductions), {M.thread() == 0});
  Values Totals = M.update(Code.count() > 0, Nothing, Reduce);
  M.when(M.wrap(Totals.pop_back_val()), [&] {
    Frame Final;
    for (auto [Id, Total] : zip_equal(Reductions, Totals))
      Final.Known[Id] = Total;
    Code.commit(effectsOf(Code.S, false), Final);
  });
}

} // namespace axlec
